#include "bench/experiments/managed/tally.h"

#include "host/runtime/counters.h"

nsd_status tally_run(managed_tally *tally, const void *pointer, nsd_status (*run)(void *context),
                     void *context)
{
    uint64_t before[NSD_COUNT_OF(tally->counts)], after;
    for (nsd_managed_counter i = 0; i < NSD_COUNT_OF(before); i++)
        NSD_TRY(nsd_managed_count(pointer, i, &before[i]));
    NSD_TRY(run(context));
    for (nsd_managed_counter i = 0; i < NSD_COUNT_OF(before); i++) {
        NSD_TRY(nsd_managed_count(pointer, i, &after));
        tally->counts[i] += after - before[i];
    }
    tally->iterations++;
    tally->kind = nsd_managed_get_info(pointer)->kind;
    return NSD_OK;
}

void tally_describe(const managed_tally *tally, json_t *row)
{
    static const char *const kinds[] = {"shared", "separate", "emulated", "paged"};
    double mean[NSD_COUNT_OF(tally->counts)];
    if (tally->iterations == 0)
        return;
    for (size_t i = 0; i < NSD_COUNT_OF(mean); i++) {
        mean[i] = (double)tally->counts[i] / (double)tally->iterations;
        json_object_set_new(row,
                            nsd_count_name((nsd_count_kind)(NSD_COUNT_MANAGED_HOST_FAULTS + i)),
                            json_real(mean[i]));
    }
    json_object_set_new(row, "memory", json_string(kinds[tally->kind]));
    json_object_set_new(row, "detail",
                        json_sprintf("%.0f host faults, %.0f waits, %.0f device faults%s",
                                     mean[NSD_MANAGED_HOST_FAULTS], mean[NSD_MANAGED_HOST_WAITS],
                                     mean[NSD_MANAGED_DEVICE_FAULTS],
                                     tally->kind == NSD_EMULATED_COPIES ? " (emulated)" : ""));
}
