/* Runs the latency probe of cl/partition/probe.cl. */
#include "partition/sides.h"

#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/classify.h"

#include <stdlib.h>
#include <string.h>

static const char probe_source[] = "#include <nearside/partition/probe.cl>";
static const char sides_key;

/* What one launch of the probe needs. Both kernels take the same kinds of argument. */
typedef struct {
    cl_kernel kernel;
    nsd_buffer *by_unit;
    nsd_buffer *results;
} probe;

static nsd_status run_probe(nsd_device *device, const probe *parts, cl_mem memory, cl_uint count,
                            size_t groups_per_unit, void *results)
{
    cl_mem by_unit = nsd_buffer_mem(parts->by_unit), written = nsd_buffer_mem(parts->results);
    NSD_TRY(NSD_SET_ARGS(parts->kernel, NSD_ARG(memory), NSD_ARG(count), NSD_ARG(by_unit),
                         NSD_ARG(written)));
    NSD_TRY(
        nsd_kernel_launch(device, parts->kernel, device->info.compute_units * groups_per_unit, 1));
    return nsd_buffer_read(parts->results, 0, nsd_buffer_size(parts->results), results);
}

static nsd_status end_probe(probe *parts, nsd_status status)
{
    nsd_release_kernel(parts->kernel);
    nsd_buffer_destroy(parts->by_unit);
    nsd_buffer_destroy(parts->results);
    return status;
}

/* Every pair is timed, so nothing is assumed of how addresses map to sides. Spread over all units,
 * that takes milliseconds a GiB. */
static nsd_status sort_by_latency(nsd_device *device, const nsd_sides *sides, cl_mem memory,
                                  size_t pairs, uint8_t *choice)
{
    probe parts = {0};
    nsd_status status = nsd_kernel_build(device, probe_source, NULL, "sort_pairs", &parts.kernel);
    if (status == NSD_OK)
        status = nsd_buffer_create_from(device, NSD_MAX_UNITS, sides->side_of_unit, &parts.by_unit);
    if (status == NSD_OK)
        status = nsd_buffer_create(device, pairs, &parts.results);
    if (status == NSD_OK)
        status = run_probe(device, &parts, memory, (cl_uint)pairs, 2, choice);
    NSD_TRY(end_probe(&parts, status));
    NSD_REQUIRE(choice[0] < 2, NSD_UNSUPPORTED, "the driver did not align a buffer to its chunks");
    return NSD_OK;
}

static nsd_status time_units(nsd_device *device, cl_mem memory, size_t bytes, void *cycles)
{
    probe parts = {0};
    nsd_status status = nsd_kernel_build(device, probe_source, NULL, "time_units", &parts.kernel);
    if (status == NSD_OK)
        status = nsd_buffer_create(device, NSD_MAX_UNITS * sizeof(cl_uint), &parts.by_unit);
    if (status == NSD_OK)
        status = nsd_buffer_create(device, bytes, &parts.results);
    if (status == NSD_OK)
        status = run_probe(device, &parts, memory, NSD_PROBED_CHUNKS, 32, cycles);
    return end_probe(&parts, status);
}

static nsd_status probe_units(nsd_device *device, nsd_sides *sides)
{
    if (!nsd_has_unit_tables(device)) {
        sides->info.reason = "a work-group cannot learn its compute unit here";
        return NSD_OK;
    }
    const unsigned units = device->info.compute_units;
    uint32_t(*cycles)[NSD_PROBED_CHUNKS] = calloc(units, sizeof *cycles);
    NSD_REQUIRE_MEMORY(cycles);
    nsd_buffer *memory;
    nsd_status status = nsd_buffer_create(device, NSD_PAGE_BYTES, &memory);
    if (status == NSD_OK)
        status = time_units(device, nsd_buffer_mem(memory), units * sizeof *cycles, cycles);
    if (status == NSD_OK)
        nsd_classify_sides((const uint32_t(*)[NSD_PROBED_CHUNKS])cycles, units, sides->side_of_unit,
                           &sides->info);
    nsd_buffer_destroy(memory);
    free(cycles);
    return status;
}

nsd_status nsd_sides_assume(nsd_device *device, const nsd_sides *sides)
{
    nsd_sides *kept = malloc(sizeof *kept);
    NSD_REQUIRE_MEMORY(kept);
    *kept = *sides;
    return nsd_device_attach(nsd_device_root(device), &sides_key, kept, free);
}

static nsd_status probe_once(nsd_device *root, nsd_sides **sides)
{
    if (!nsd_device_attached(root, &sides_key)) {
        const double start = nsd_now();
        nsd_sides probed = {.sort_pairs = sort_by_latency};
        NSD_TRY(probe_units(root, &probed));
        probed.info.probe_seconds = nsd_now() - start;
        NSD_TRY(nsd_sides_assume(root, &probed));
    }
    *sides = nsd_device_attached(root, &sides_key);
    return NSD_OK;
}

nsd_status nsd_sides_of(nsd_device *device, const nsd_sides **sides)
{
    nsd_sides *found;
    NSD_TRY(probe_once(nsd_device_root(device), &found));
    *sides = found;
    return NSD_OK;
}

nsd_status nsd_sides_find(nsd_device *device, const nsd_sides_info **info)
{
    NSD_REQUIRE_GIVEN(device && info);
    const nsd_sides *sides;
    *info = NULL;
    NSD_TRY(nsd_sides_of(device, &sides));
    *info = &sides->info;
    return NSD_OK;
}

nsd_status nsd_sides_sort_pairs(nsd_device *device, cl_mem memory, size_t pairs, uint8_t *choice)
{
    nsd_device *root = nsd_device_root(device);
    nsd_sides *sides;
    NSD_TRY(probe_once(root, &sides));
    memset(choice, 0, pairs);
    if (!sides->info.found)
        return NSD_OK;
    const double start = nsd_now();
    NSD_TRY(sides->sort_pairs(root, sides, memory, pairs, choice));
    sides->info.probe_seconds += nsd_now() - start;
    return NSD_OK;
}
