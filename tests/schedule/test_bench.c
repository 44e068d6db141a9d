/* `nearside bench schedule`, as a user runs it, and the fit behind its rule. */
#include "bench/experiments/schedule/suite.h"
#include "tests/support/program.h"

#include <math.h>

static void the_means_follow_from_checked_kernels(void **state)
{
    (void)state;
    static const char *const names[] = {
        "schedule/adaptive-vs-lrr",     "schedule/adaptive-vs-plain",
        "schedule/adaptive-vs-oracle",  "schedule/adaptive-vs-best-policy",
        "schedule/ordinary-vs-plain",   "schedule/worst-vs-plain",
        "schedule/rule/held-out",       "schedule/window/250k",
        "schedule/unmodified-vs-plain",
    };
    const program_run *run = run_shell("\"$nearside\" bench schedule --quick --json");
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        assert_true(number_at(result_named(run, names[i]), "ratio") > 0);
        assert_true(json_is_true(json_object_get(result_named(run, names[i]), "verified")));
    }
    double product = 1, kernels = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(run->document, "results")); i++)
        if (json_object_get(result_of(run, i), "kind")) {
            product *= number_at(result_of(run, i), "ratio");
            kernels++;
        }
    assert_near(number_at(result_named(run, names[1]), "value"), pow(product, 1 / kernels), 1e-6);

    /* The headline leaves out the one kernel of a quick run that was built for the scheduler. */
    const json_t *ordinary = result_named(run, "schedule/ordinary-vs-plain");
    const json_t *built = result_named(run, "schedule/kernel/pointer-chase");
    assert_near(number_at(ordinary, "value"),
                pow(product / number_at(built, "ratio"), 1 / (kernels - 1)), 1e-6);
    assert_true(json_is_true(json_object_get(ordinary, "headline")));
    assert_null(json_object_get(result_named(run, names[1]), "headline"));
    assert_contains(text_at(built, "caveat"), "built to favour");
}

static void add_kernel(suite *all, const microkernel *kernel, double scatter, unsigned best)
{
    suite_entry *entry = &all->entries[all->count++];
    entry->kernel = kernel;
    entry->windows[SUITE_DEFAULT_WINDOW].features[NSD_SCATTER] = scatter;
    for (unsigned candidate = 0; candidate < all->candidates->count; candidate++)
        entry->swept[candidate].seconds = candidate == best ? 1 : 2;
}

static void the_fit_never_sees_held_out_kernels(void **state)
{
    (void)state;
    static suite all;
    all.candidates = nsd_candidate_list_for(NSD_DEVICE_CPU);
    add_kernel(&all, &micro_stencil, 0.2, all.candidates->plain);
    add_kernel(&all, &micro_pointer_chase, 1, 3);
    add_kernel(&all, &micro_hash_probe, 0.4, 2);
    const nsd_rule rule = suite_fit_rule(&all);
    assert_int_equal(rule.count, 1);
    const nsd_clause *clause = &rule.clauses[0];
    assert_true(clause->feature == NSD_SCATTER && clause->above && clause->candidate == 3);
    assert_near(clause->threshold, 0.6, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_means_follow_from_checked_kernels),
        cmocka_unit_test(the_fit_never_sees_held_out_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
