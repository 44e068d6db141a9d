/* Fits the predictor: clause by clause, the one that most lowers the geometric mean of regret. */
#include "bench/experiments/schedule/suite.h"

#include <math.h>

/* In sums of logarithms over the suite: the gain that a clause needs to be added, and to replace
 * one that was tried before it. Smaller gains would only fit noise. */
static const double min_log_gain = 0.1, log_tie = 0.02;

double suite_regret(const suite *all, const suite_entry *entry, unsigned candidate)
{
    double best = INFINITY;
    for (unsigned i = 0; i < all->candidates->count; i++)
        best = fmin(best, entry->swept[i].seconds);
    return entry->swept[candidate].seconds / best;
}

static const double *features_of(const suite_entry *entry)
{
    return entry->windows[SUITE_DEFAULT_WINDOW].features;
}

static bool trains(const suite_entry *entry)
{
    return entry->kernel->kind != MICRO_HELD_OUT;
}

static double loss_of(const suite *all, const nsd_rule *rule)
{
    double loss = 0;
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++)
        if (trains(entry))
            loss += log(suite_regret(
                all, entry, nsd_predict(rule, all->candidates->plain, features_of(entry))));
    return loss;
}

/* Halfway from `value` to the next that a training kernel shows; NaN if that is too near to tell
 * the two apart. */
static double threshold_above(const suite *all, nsd_feature feature, double value)
{
    double next = INFINITY;
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++)
        if (trains(entry) && features_of(entry)[feature] > value)
            next = fmin(next, features_of(entry)[feature]);
    const bool is_share = feature < NSD_STEP_CYCLES;
    const bool apart = is_share ? next - value >= 0.1 : next >= 2 * value;
    return apart && isfinite(next) ? (value + next) / 2 : NAN;
}

typedef struct {
    nsd_rule rule;
    double loss;
} scored_rule;

/* Tries the condition in both directions, with every candidate, at every position in `base`. */
static void try_test(const suite *all, const nsd_rule *base, nsd_clause test, scored_rule *best)
{
    for (unsigned place = 0; place <= base->count; place++) {
        nsd_rule rule = {.count = base->count + 1};
        for (unsigned i = 0; i < base->count; i++)
            rule.clauses[i + (i >= place)] = base->clauses[i];
        for (unsigned outcome = 0; outcome < 2 * all->candidates->count; outcome++) {
            test.above = outcome % 2;
            test.candidate = outcome / 2;
            rule.clauses[place] = test;
            const double loss = loss_of(all, &rule);
            if (loss < best->loss - log_tie)
                *best = (scored_rule){rule, loss};
        }
    }
}

nsd_rule suite_fit_rule(const suite *all)
{
    nsd_rule rule = {0};
    for (unsigned clauses = 0; clauses < NSD_MAX_CLAUSES; clauses++) {
        scored_rule best = {rule, loss_of(all, &rule) - min_log_gain};
        for (nsd_feature feature = 0; (unsigned)feature < NSD_FEATURES; feature++) {
            for (unsigned k = 0; k < all->count; k++) {
                const suite_entry *entry = &all->entries[k];
                const double threshold = threshold_above(all, feature, features_of(entry)[feature]);
                if (trains(entry) && !isnan(threshold))
                    try_test(all, &rule, (nsd_clause){feature, .threshold = threshold}, &best);
            }
        }
        rule = best.rule;
    }
    return rule;
}
