#include "host/lattice/field/reduction.h"

#include "host/runtime/commands.h"

void nsd_task_sums_release(nsd_task_sums *sums)
{
    nsd_release_event(&sums->fetched);
    nsd_buffer_destroy(sums->on_device);
    nsd_pinned_destroy(&sums->on_host);
    *sums = (nsd_task_sums){0};
}

nsd_status nsd_task_sums_prepare(nsd_task_sums *sums, nsd_device *device, size_t tasks,
                                 size_t per_task)
{
    const size_t bytes = tasks * per_task * sizeof(double);
    if (!sums->on_device || nsd_buffer_size(sums->on_device) < bytes) {
        nsd_task_sums_release(sums);
        NSD_TRY(nsd_pinned_create(device, bytes, &sums->on_host));
        NSD_TRY(nsd_buffer_create(device, bytes, &sums->on_device));
    }
    sums->tasks = tasks;
    sums->per_task = per_task;
    sums->in_floats = !nsd_device_get_info(device)->fp64;
    return NSD_OK;
}

nsd_status nsd_task_sums_fetch(nsd_task_sums *sums)
{
    nsd_device *device = nsd_buffer_device(sums->on_device);
    nsd_release_event(&sums->fetched);
    NSD_TRY(nsd_enqueue_read(device, nsd_buffer_mem(sums->on_device), 0,
                             sums->tasks * sums->per_task *
                                 (sums->in_floats ? sizeof(float) : sizeof(double)),
                             sums->on_host.host, &(nsd_ordering){.done = &sums->fetched}));
    return nsd_opencl(clFlush(nsd_device_queue(device)), "start the device's work");
}

/* Total k receives every `count`th sum from k on. */
static void add_up(const nsd_task_sums *sums, size_t count, double *totals)
{
    const double *doubles = sums->on_host.host;
    const float *floats = sums->on_host.host;
    for (size_t which = 0; which < count; which++) {
        double total = 0;
        for (size_t i = which; i < sums->tasks * sums->per_task; i += count)
            total += sums->in_floats ? floats[i] : doubles[i];
        totals[which] += total;
    }
}

nsd_status nsd_task_sums_total(nsd_decomposition *decomposition, nsd_task_sums *by_domain,
                               unsigned rhs, unsigned width, double *totals)
{
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        NSD_TRY(nsd_defer_failure(decomposition, nsd_await_event(&by_domain[i].fetched)));
        if (decomposition->failure.status == NSD_OK)
            add_up(&by_domain[i], rhs * by_domain[i].per_task, totals);
    }
    double *failed_ranks = &totals[rhs * width];
    *failed_ranks = decomposition->failure.status != NSD_OK;
    NSD_TRY(nsd_comm_sum(decomposition->geometry.comm, totals, rhs * width + 1));
    return *failed_ranks > 0 ? nsd_decomposition_finish(decomposition) : NSD_OK;
}
