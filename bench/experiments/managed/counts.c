#include "bench/experiments/managed/counts.h"

static const nsd_count_kind first = NSD_COUNT_MANAGED_HOST_FAULTS, last = NSD_COUNT_COMMANDS;

nsd_status count_run(managed_counts *totals, const void *pointer, nsd_status (*run)(void *context),
                     void *context)
{
    uint64_t before[NSD_COUNT_KINDS];
    for (nsd_count_kind i = first; i <= last; i++)
        before[i] = nsd_count_total(i);
    NSD_TRY(run(context));
    for (nsd_count_kind i = first; i <= last; i++)
        totals->counts[i] += nsd_count_total(i) - before[i];
    totals->iterations++;
    totals->kind = nsd_managed_get_info(pointer)->kind;
    return NSD_OK;
}

void set_managed_counts(const managed_counts *totals, json_t *row)
{
    static const char *const kinds[] = {"shared", "separate", "emulated", "paged"};
    double mean[NSD_COUNT_KINDS];
    if (totals->iterations == 0)
        return;
    for (nsd_count_kind i = first; i <= last; i++) {
        mean[i] = (double)totals->counts[i] / (double)totals->iterations;
        json_object_set_new(row, nsd_count_name(i), json_real(mean[i]));
    }
    json_object_set_new(row, "memory", json_string(kinds[totals->kind]));
    json_object_set_new(row, "detail",
                        json_sprintf("%.0f host faults, %.0f waits, %.0f device faults%s",
                                     mean[NSD_COUNT_MANAGED_HOST_FAULTS],
                                     mean[NSD_COUNT_MANAGED_HOST_WAITS],
                                     mean[NSD_COUNT_MANAGED_DEVICE_FAULTS],
                                     totals->kind == NSD_EMULATED_COPIES ? " (emulated)" : ""));
}
