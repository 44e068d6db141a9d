/* Ordinary kernels on partitions, through the public nsd_confined calls. */
#include "bench/experiments/unmodified/kernels.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "host/cli/output.h"

#include <nearside/partition.h>

#include <stdio.h>
#include <stdlib.h>

static const char mean_name[] = "partition/confined/mean",
                  worst_name[] = "partition/confined/worst";

typedef struct {
    unmodified_case test;
    nsd_confined *confined;
} tenant;

static nsd_status run_confined(void *context, size_t launches)
{
    const tenant *own = context;
    const nsd_ndrange *range = &own->test.range;
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(nsd_confined_launch(own->confined, range->dimensions, NULL, range->items,
                                    own->test.group));
    return nsd_device_finish(own->test.test.device);
}

static void destroy_tenant(void *context)
{
    tenant *own = context;
    nsd_confined_destroy(own->confined);
    unmodified_destroy(&own->test);
    free(own);
}

static nsd_status set_up_tenant(const bench_session *session, nsd_device *part,
                                const unmodified_kernel *kernel, bench_subject *subject)
{
    tenant *own = calloc(1, sizeof *own);
    NSD_REQUIRE_MEMORY(own);
    *subject = unmodified_subject(session, own);
    subject->run = run_confined;
    subject->destroy = destroy_tenant;
    NSD_TRY(unmodified_create(session, part, kernel, &own->test));
    NSD_TRY(nsd_confined_create(part, own->test.kernel, &own->confined));
    const nsd_arg *arguments = own->test.arguments;
    for (unsigned i = 0; i < own->test.argument_count; i++)
        NSD_TRY(nsd_confined_set_arg(own->confined, i, arguments[i].size, arguments[i].value));
    return NSD_OK;
}

nsd_status bench_confined_subject(const bench_session *session, nsd_device *part,
                                  bench_subject *subject)
{
    NSD_TRY(set_up_tenant(session, part, &unmodified_tiled_matmul, subject));
    subject->iterations = 0;
    return NSD_OK;
}

static nsd_label row_name(const unmodified_kernel *kernel)
{
    nsd_label name;
    snprintf(name.chars, sizeof name.chars, "partition/confined/kernel/%s", kernel->data.name);
    return name;
}

/* A partition in software does not hold back a plain launch, so its queue serves both subjects. */
static nsd_status compare(bench_session *session, nsd_device *part, const unmodified_kernel *kernel,
                          json_t **row)
{
    const nsd_label name = row_name(kernel);
    bench_subject pair[2] = {0};
    nsd_status status = bench_admit(session, &pair[0], set_up_tenant(session, part, kernel, pair));
    pair[1] = unmodified_subject(session, pair[0].context);
    pair[1].skipped = pair[0].skipped;
    if (status == NSD_OK)
        status = bench_measure(session, name.chars, pair, 2);
    if (status == NSD_OK) {
        *row = bench_add_speedup(session, name.chars, &pair[0], &pair[1]);
        json_object_update_new(*row,
                               json_pack("{s:s, s:s}", "kernel", kernel->data.name, "isolation",
                                         nsd_partition_get_info(part)->guarantee));
        json_set_figure(*row, "seconds", pair[0].seconds, pair[0].reason);
        json_set_figure(*row, "given_seconds", pair[1].seconds, pair[0].reason);
    }
    bench_release(pair, 2);
    return status;
}

static nsd_status open_all_units(nsd_device *device, nsd_device **part)
{
    NSD_REQUIRE(!nsd_device_get_info(device)->sub_devices &&
                    nsd_partition_get_info(device)->isolation != NSD_SUB_DEVICE,
                NSD_UNSUPPORTED, "the driver has sub-devices, on which kernels run unchanged");
    return nsd_partition_equally(device, 1, part);
}

static bool wants_kernel(const bench_session *session, const unmodified_kernel *kernel)
{
    return bench_wants(session, mean_name) || bench_wants(session, worst_name) ||
           bench_wants(session, row_name(kernel).chars);
}

nsd_status bench_confined_kernels(bench_session *session)
{
    json_t *rows[UNMODIFIED_KERNELS] = {0};
    nsd_device *part = NULL;
    bench_subject opened = {.name = "the launch as given"};
    nsd_status status = bench_admit(session, &opened, open_all_units(session->run->device, &part));
    if (opened.skipped && bench_wants(session, mean_name))
        bench_add_speedup(session, mean_name, &opened, &opened);
    for (unsigned i = 0; i < UNMODIFIED_KERNELS && status == NSD_OK && !opened.skipped; i++)
        if (wants_kernel(session, unmodified_kernels[i]))
            status = compare(session, part, unmodified_kernels[i], &rows[i]);
    nsd_device_close(part);
    if (status != NSD_OK || opened.skipped)
        return status;
    unmodified_add_mean(session, mean_name, rows);
    unmodified_add_worst(session, worst_name, rows);
    return NSD_OK;
}
