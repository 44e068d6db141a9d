/* The rules are fitted by `nearside bench schedule`, which prints a fresh fit beside them. */
#include "host/schedule/predict.h"

/* Schedules with all defaults filled in, as by nsd_take_schedule(). */
#define PLAIN sizeof(nsd_schedule), NSD_PLAIN, 1, 1, .batch = 1
#define GTO(slots) sizeof(nsd_schedule), NSD_GTO, slots, .active = 1
#define TWO_LEVEL(team) sizeof(nsd_schedule), NSD_TWO_LEVEL, 8, .active = (team)
#define LRR(slots) sizeof(nsd_schedule), NSD_LRR, slots, .active = (slots)

static const nsd_candidate_list gpu_candidates = {
    .count = 8,
    .plain = 4,
    .steady = true,
    .schedules = {[0] = {GTO(1), .warps = 4},
                  [1] = {GTO(1), .warps = 8},
                  [2] = {GTO(1), .warps = 16},
                  [3] = {GTO(1), .warps = 32},
                  [4] = {PLAIN},
                  [5] = {GTO(8)},
                  [6] = {TWO_LEVEL(2)},
                  [7] = {LRR(4)}},
    .rule.count = 3,
    .rule.clauses = {{NSD_REUSE, .above = false, 0.61, .candidate = 5},
                     {NSD_REUSE, .above = true, 0.9, .candidate = 1},
                     {NSD_SPREAD, .above = false, 0.27, .candidate = 3}},
};

static const nsd_candidate_list cpu_candidates = {
    .count = 6,
    .plain = 1,
    .schedules = {[0] = {GTO(8)},
                  [1] = {PLAIN},
                  [2] = {TWO_LEVEL(2)},
                  [3] = {TWO_LEVEL(4)},
                  [4] = {LRR(8)},
                  [5] = {LRR(16)}},
    .rule.count = 3,
    .rule.clauses = {{NSD_SCATTER, .above = true, 0.81, .candidate = 5},
                     {NSD_SHARING, .above = true, 0.55, .candidate = 3},
                     {NSD_SCATTER, .above = true, 0.16, .candidate = 4}},
};

const nsd_candidate_list *nsd_candidate_list_for(nsd_device_type type)
{
    static const nsd_candidate_list *const by_type[] = {[NSD_DEVICE_CPU] = &cpu_candidates,
                                                        [NSD_DEVICE_GPU] = &gpu_candidates,
                                                        [NSD_DEVICE_OTHER] = &gpu_candidates};
    return by_type[type];
}

static bool is_met(const nsd_clause *clause, const double *features)
{
    const double value = features[clause->feature];
    return clause->above ? value > clause->threshold : value < clause->threshold;
}

unsigned nsd_predict(const nsd_rule *rule, unsigned plain, const double *features)
{
    for (unsigned i = 0; i < rule->count; i++)
        if (is_met(&rule->clauses[i], features))
            return rule->clauses[i].candidate;
    return plain;
}
