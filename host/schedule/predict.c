/* `nearside bench schedule` fits each rule afresh, as its row schedule/rule, and scores this one.
 */
#include "host/schedule/predict.h"

#define RUNG(policy, slots, active, warps)                                                         \
    {                                                                                              \
        sizeof(nsd_schedule), policy, slots, active, warps, 0, 0                                   \
    }
#define PLAIN                                                                                      \
    {                                                                                              \
        sizeof(nsd_schedule), NSD_PLAIN, 1, 1, 0, 0, 1                                             \
    }

static const nsd_ladder gpu_ladder = {
    .count = 8,
    .plain = 4,
    .steady = true,
    .rungs = {RUNG(NSD_GTO, 1, 1, 4), RUNG(NSD_GTO, 1, 1, 8), RUNG(NSD_GTO, 1, 1, 16),
              RUNG(NSD_GTO, 1, 1, 32), PLAIN, RUNG(NSD_GTO, 8, 1, 0), RUNG(NSD_TWO_LEVEL, 8, 2, 0),
              RUNG(NSD_LRR, 4, 4, 0)},
    .rule = {3,
             {{NSD_SPREAD, true, 0.27, 4},
              {NSD_STALL_SHARE, true, 0.1, 3},
              {NSD_REUSE, true, 0.66, 2}}}};

static const nsd_ladder cpu_ladder = {
    .count = 6,
    .plain = 1,
    .rungs = {RUNG(NSD_GTO, 8, 1, 0), PLAIN, RUNG(NSD_TWO_LEVEL, 8, 2, 0),
              RUNG(NSD_TWO_LEVEL, 8, 4, 0), RUNG(NSD_LRR, 8, 8, 0), RUNG(NSD_LRR, 16, 16, 0)},
    .rule = {2, {{NSD_SHARING, true, 0.56, 3}, {NSD_SCATTER, true, 0.16, 4}}}};

const nsd_ladder *nsd_ladder_for(nsd_device_type type)
{
    return type == NSD_DEVICE_CPU ? &cpu_ladder : &gpu_ladder;
}

bool nsd_clause_is_met(const nsd_clause *clause, const double *features)
{
    const double value = features[clause->feature];
    return clause->above ? value > clause->threshold : value < clause->threshold;
}

unsigned nsd_predict(const nsd_rule *rule, unsigned plain, const double *features)
{
    for (unsigned i = 0; i < rule->count; i++)
        if (nsd_clause_is_met(&rule->clauses[i], features))
            return rule->clauses[i].rung;
    return plain;
}
