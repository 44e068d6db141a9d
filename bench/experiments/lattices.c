#include "bench/experiments/lattices.h"

#include "host/lattice/grid/geometry.h"
#include "host/runtime/device.h"

#include <string.h>

static const struct {
    unsigned extent[4];
    unsigned lengths[BENCH_MAX_LENGTHS];
} sizes[] = {
    {{32, 32, 32, 64}, {8, 16, 24, 32, 48}},
    {{24, 24, 24, 32}, {8, 16, 24}},
    {{16, 16, 16, 32}, {8, 16}},
    {{8, 8, 8, 16}, {8}},
};

static size_t size_class(const bench_session *session)
{
    /* The host's field in double precision, the device's, and the copy kernel's arrays. */
    const uint64_t bytes_per_site = 4096;
    const size_t smallest = NSD_COUNT_OF(sizes) - 1;
    const nsd_device_info *info = &nsd_device_root(session->run->device)->info;
    size_t choice = info->type == NSD_DEVICE_GPU && !info->shares_host_memory ? 0 : 1;
    while (
        choice < smallest &&
        (session->quick || nsd_volume(sizes[choice].extent) * bytes_per_site > info->memory_bytes))
        choice++;
    double agreed = (double)choice;
    return nsd_comm_max(session->run->comm, &agreed, 1) == NSD_OK ? (size_t)agreed : smallest;
}

void bench_suitable_lattice(const bench_session *session, unsigned extent[4])
{
    memcpy(extent, sizes[size_class(session)].extent, sizeof sizes[0].extent);
}

size_t bench_spatial_lengths(const bench_session *session, unsigned lengths[BENCH_MAX_LENGTHS])
{
    memcpy(lengths, sizes[size_class(session)].lengths, sizeof sizes[0].lengths);
    size_t count = 0;
    while (count < BENCH_MAX_LENGTHS && lengths[count])
        count++;
    return count;
}

nsd_status bench_random_gauge(const nsd_comm *comm, const unsigned extent[4], nsd_gauge **gauge)
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    if (*gauge && memcmp(nsd_gauge_get_info(*gauge)->extent, extent, sizeof lattice.extent) == 0)
        return NSD_OK;
    nsd_gauge_destroy(*gauge);
    memcpy(lattice.extent, extent, sizeof lattice.extent);
    lattice.comm = comm;
    const nsd_status status = nsd_gauge_create_random(&lattice, 1, gauge);
    return status == NSD_BAD_ARGUMENT ? NSD_UNSUPPORTED : status;
}

nsd_status bench_require_two_units(const bench_session *session, bool needed)
{
    nsd_status status = NSD_OK;
    if (needed && nsd_device_get_info(session->run->device)->compute_units < 2)
        status = NSD_FAIL(NSD_UNSUPPORTED, "a device of one compute unit cannot be split");
    return nsd_comm_agree(session->run->comm, status);
}
