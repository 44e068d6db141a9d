/* The rows of `bench schedule`. */
#include "bench/experiments/schedule/suite.h"
#include "host/cli/output.h"
#include "host/schedule/setting.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A prediction is right if it is this close to the best candidate. */
static const double close_enough = 1.05;

/* Sets of kernels, by kind. */
enum {
    FITTED = 1 << MICRO_BUILT | 1 << MICRO_ORDINARY,
    HELD_OUT = 1 << MICRO_HELD_OUT,
    ORDINARY = 1 << MICRO_ORDINARY | HELD_OUT,
    EVERY = FITTED | HELD_OUT
};

static bool is_among(const suite_entry *entry, unsigned kinds)
{
    return kinds >> entry->kernel->kind & 1;
}

static nsd_label row_name(const char *first, const char *second)
{
    nsd_label name;
    snprintf(name.chars, sizeof name.chars, "schedule/%.30s%.24s", first, second);
    return name;
}

static json_t *sweep_of(const suite *all, const suite_entry *entry)
{
    json_t *times = json_object();
    for (unsigned i = 0; i < all->setting_count; i++)
        json_set_figure(times, entry->swept[i].name, entry->swept[i].seconds,
                        entry->swept[i].reason);
    return times;
}

static json_t *features_of(const window_trial *trial)
{
    json_t *features = json_object();
    for (nsd_feature i = 0; (unsigned)i < NSD_FEATURES; i++)
        json_set_figure(features, nsd_feature_name(i), trial->features[i],
                        i == NSD_STEP_MISSES ? "PAPI counts no cache misses of this device"
                                             : "the window gave no sample of it");
    return features;
}

/* The first wrong output of any setting, in the sweep or the comparison. */
static const char *failure_of(const suite *all, const suite_entry *entry)
{
    for (unsigned i = 0; i < all->setting_count + VARIANTS; i++) {
        const bench_subject *subject =
            i < VARIANTS ? &entry->variants[i] : &entry->swept[i - VARIANTS];
        if (subject->wrong)
            return subject->reason;
    }
    return NULL;
}

static void add_kernel_row(const suite *all, const suite_entry *entry)
{
    static const char *const kinds[] = {"built", "ordinary", "held-out"};
    const window_trial *trial = &entry->windows[SUITE_DEFAULT_WINDOW];
    const bench_subject *variants = entry->variants;
    json_t *row =
        bench_add_row(all->session, row_name("kernel/", entry->kernel->name).chars,
                      bench_microseconds, &variants[VARIANT_ADAPTIVE], &variants[NSD_PLAIN]);
    json_t *policies = json_object();
    for (unsigned i = 0; i <= VARIANT_ORACLE; i++)
        json_set_figure(policies, i < VARIANT_ORACLE ? nsd_policy_name((nsd_policy)i) : "oracle",
                        suite_baseline(entry, i)->seconds, variants[i].reason);
    json_object_update_new(
        row,
        json_pack("{s:s, s:s, s:I, s:s, s:s, s:s, s:o, s:o, s:o}", "kernel", entry->kernel->name,
                  "kind", kinds[entry->kernel->kind], "tasks", (json_int_t)entry->test.tasks,
                  "predicted", entry->swept[trial->predicted].name, "chosen", entry->chosen.chars,
                  "oracle", suite_baseline(entry, VARIANT_ORACLE)->name, "policy_seconds", policies,
                  "setting_seconds", sweep_of(all, entry), "features", features_of(trial)));
    /* The row's own spread is already that of the ratio. */
    json_object_del(json_object_get(row, "baseline"), "spread");
    if (entry->kernel->kind == MICRO_BUILT)
        bench_set_caveat(row, "this kernel was built to favour a policy");
    json_set_figure(row, "profiles", entry->profiles, NULL);
    const char *failure = failure_of(all, entry);
    if (failure)
        json_object_update_new(row, json_pack("{s:s, s:b}", "failure", failure, "verified", false));
}

static double speedup(const suite_entry *entry, unsigned variant)
{
    return suite_baseline(entry, variant)->seconds / entry->variants[VARIANT_ADAPTIVE].seconds;
}

static bench_row ratio_row(const char *name, const char *baseline_name)
{
    return (bench_row){.name = name,
                       .reason = "none of its kernels was run",
                       .unit = "x",
                       .higher_is_better = true,
                       .baseline_name = baseline_name,
                       .baseline_value = 1,
                       .verified = true};
}

static bench_row mean_speedup(const suite *all, unsigned variant, unsigned kinds)
{
    bench_row row =
        ratio_row(NULL, variant == VARIANT_ORACLE ? "each kernel's best setting"
                                                  : all->entries[0].variants[variant].name);
    double log_sum = 0, squares = 0, count = 0;
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++) {
        if (!is_among(entry, kinds))
            continue;
        const bench_subject *own = &entry->variants[VARIANT_ADAPTIVE];
        const bench_subject *baseline = suite_baseline(entry, variant);
        log_sum += log(speedup(entry, variant));
        squares += baseline->spread * baseline->spread;
        row.verified &= own->verified && baseline->verified;
        count++;
    }
    row.value = count > 0 ? exp(log_sum / count) : NAN;
    row.spread = sqrt(squares) / count;
    return row;
}

static void add_means(const suite *all, const char *prefix, unsigned kinds)
{
    unsigned best = NSD_LRR;
    for (unsigned policy = NSD_GTO; policy <= NSD_TWO_LEVEL; policy++)
        if (mean_speedup(all, policy, kinds).value < mean_speedup(all, best, kinds).value)
            best = policy;
    const struct {
        const char *name;
        unsigned variant;
    } baselines[] = {
        {"lrr", NSD_LRR}, {"plain", NSD_PLAIN}, {"oracle", VARIANT_ORACLE}, {"best-policy", best}};
    for (size_t i = 0; i < NSD_COUNT_OF(baselines); i++) {
        const nsd_label name = row_name(prefix, baselines[i].name);
        bench_row row = mean_speedup(all, baselines[i].variant, kinds);
        row.name = name.chars;
        json_t *result = bench_add_derived(all->session, &row);
        if (kinds == EVERY)
            bench_set_caveat(result, "this mean includes kernels built to favour a policy");
    }
}

static void add_worst_kernel(const suite *all)
{
    const suite_entry *worst = all->entries;
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++)
        if (speedup(entry, NSD_PLAIN) < speedup(worst, NSD_PLAIN))
            worst = entry;
    json_t *row =
        bench_add_speedup(all->session, "schedule/worst-vs-plain",
                          &worst->variants[VARIANT_ADAPTIVE], &worst->variants[NSD_PLAIN]);
    json_object_set_new(row, "kernel", json_string(worst->kernel->name));
}

/* Scores a rule's predictions alone, without the race that follows. A NULL `rule` is the built-in
 * one. */
static json_t *add_prediction(const suite *all, const char *name, const nsd_rule *rule,
                              unsigned window, unsigned kinds)
{
    bench_row row = ratio_row(name, "each kernel's best candidate");
    double log_regret = 0, count = 0, right = 0, cost = 0, share = 0;
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++) {
        const window_trial *trial = &entry->windows[window];
        if (!is_among(entry, kinds))
            continue;
        const unsigned candidate =
            rule ? nsd_predict(rule, all->candidates->plain, trial->features) : trial->predicted;
        log_regret += log(suite_regret(all, entry, candidate));
        right += suite_regret(all, entry, candidate) <= close_enough;
        cost += trial->first_launch_seconds / entry->swept[trial->predicted].seconds - 1;
        share += trial->window_share;
        row.verified &= entry->swept[candidate].verified;
        row.spread = fmax(row.spread, entry->swept[candidate].spread);
        count++;
    }
    row.value = count > 0 ? exp(-log_regret / count) : NAN;
    json_t *result = bench_add_derived(all->session, &row);
    json_object_set_new(result, "window_cycles", json_integer(suite_window_cycles[window]));
    json_set_figure(result, "accuracy", right / count, row.reason);
    json_set_figure(result, "extra_launches", cost / count, row.reason);
    json_set_figure(result, "window_share", share / count, row.reason);
    return result;
}

/* "reuse > 0.5: gto-8@16; else plain". The caller frees it. */
static char *describe_rule(const suite *all, const nsd_rule *rule)
{
    nsd_text text = {0};
    for (const nsd_clause *clause = rule->clauses; clause < rule->clauses + rule->count; clause++)
        nsd_text_printf(&text, "%s %c %.2g: %s; ", nsd_feature_name(clause->feature),
                        clause->above ? '>' : '<', clause->threshold,
                        nsd_schedule_label(&all->candidates->schedules[clause->candidate]).chars);
    nsd_text_printf(&text, "else plain");
    return text.chars;
}

static void add_rule(const suite *all, const char *name, const nsd_rule *rule, unsigned kinds)
{
    char *text = describe_rule(all, rule);
    json_t *row = add_prediction(all, name, rule, SUITE_DEFAULT_WINDOW, kinds);
    json_object_set_new(row, "rule", json_string(text));
    free(text);
}

void suite_add_rows(const suite *all)
{
    for (unsigned i = 0; i < all->count; i++)
        add_kernel_row(all, &all->entries[i]);
    add_means(all, "ordinary-vs-", ORDINARY);
    add_worst_kernel(all);
    add_means(all, "adaptive-vs-", EVERY);

    const nsd_rule refitted = suite_fit_rule(all);
    add_rule(all, "schedule/rule/fitted-kernels", &all->candidates->rule, FITTED);
    add_rule(all, "schedule/rule/held-out", &all->candidates->rule, HELD_OUT);
    add_rule(all, "schedule/refit/fitted-kernels", &refitted, FITTED);
    add_rule(all, "schedule/refit/held-out", &refitted, HELD_OUT);
    for (unsigned window = 0; window < SUITE_WINDOWS; window++) {
        char name[64];
        snprintf(name, sizeof name, "schedule/window/%uk", suite_window_cycles[window] / 1000);
        add_prediction(all, name, NULL, window, EVERY);
    }
}
