#include "bench/experiments/managed/counts.h"

#include "host/runtime/counters.h"

nsd_status count_run(managed_counts *totals, const void *pointer, nsd_status (*run)(void *context),
                     void *context)
{
    uint64_t before[NSD_COUNT_OF(totals->counts)], after;
    for (nsd_managed_counter i = 0; i < NSD_COUNT_OF(before); i++)
        NSD_TRY(nsd_managed_count(pointer, i, &before[i]));
    NSD_TRY(run(context));
    for (nsd_managed_counter i = 0; i < NSD_COUNT_OF(before); i++) {
        NSD_TRY(nsd_managed_count(pointer, i, &after));
        totals->counts[i] += after - before[i];
    }
    totals->iterations++;
    totals->kind = nsd_managed_get_info(pointer)->kind;
    return NSD_OK;
}

void set_managed_counts(const managed_counts *totals, json_t *row)
{
    static const char *const kinds[] = {"shared", "separate", "emulated", "paged"};
    double mean[NSD_COUNT_OF(totals->counts)];
    if (totals->iterations == 0)
        return;
    for (size_t i = 0; i < NSD_COUNT_OF(mean); i++) {
        mean[i] = (double)totals->counts[i] / (double)totals->iterations;
        json_object_set_new(row,
                            nsd_count_name((nsd_count_kind)(NSD_COUNT_MANAGED_HOST_FAULTS + i)),
                            json_real(mean[i]));
    }
    json_object_set_new(row, "memory", json_string(kinds[totals->kind]));
    json_object_set_new(row, "detail",
                        json_sprintf("%.0f host faults, %.0f waits, %.0f device faults%s",
                                     mean[NSD_MANAGED_HOST_FAULTS], mean[NSD_MANAGED_HOST_WAITS],
                                     mean[NSD_MANAGED_DEVICE_FAULTS],
                                     totals->kind == NSD_EMULATED_COPIES ? " (emulated)" : ""));
}
