/* The rules for verdicts, and where the report withholds them. */
#include "bench/report/verdict.h"
#include "host/runtime/system.h"
#include "tests/report/fixtures.h"

#include <math.h>

static void a_ratio_wins_exactly_when_its_reciprocal_loses(void **state)
{
    (void)state;
    static const outcome mirrored[OUTCOME_COUNT] = {
        [WON] = LOST, [LOST] = WON, [TIED] = TIED, [NOISY] = NOISY};
    size_t seen[OUTCOME_COUNT] = {0};
    for (uint64_t i = 0; i < 20000; i++) {
        const double ratio = exp(3 * pow(nsd_random_at(1, i), 3));
        const double spread = 0.03 * exp(6 * nsd_random_at(2, i));
        const outcome result = judge(ratio, spread, false);
        seen[result]++;
        assert_int_equal(judge(1 / ratio, spread, false), mirrored[result]);
        if (result == WON) {
            assert_true(ratio > 1 + spread);
            assert_int_equal(judge(1.5 * ratio, spread / 2, false), WON);
        }
    }
    assert_true(seen[WON] > 1000 && seen[LOST] > 1000 && seen[TIED] > 1000 && seen[NOISY] > 1000);
}

static void wide_and_tiny_spreads_are_judged_fairly(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': 'e/up', 'value': 1, 'ratio': 4, 'spread': 1},"
                  "{'name': 'e/down', 'value': 1, 'ratio': 0.25, 'spread': 1},"
                  "{'name': 'e/wild', 'value': 1, 'ratio': 1.02, 'spread': 1},"
                  "{'name': 'e/same', 'value': 1, 'ratio': 0.9998, 'spread': 0.0001},"
                  "{'name': 'e/base', 'value': 1, 'ratio': 1.2, 'baseline': {'spread': 0.5}},"
                  "{'name': 'e/peak', 'value': 1, 'ratio': 37, 'spread': 1.1, 'yardstick': true,"
                  " 'headline': true}",
                  "");
    const char *page = page_of("a.json");
    assert_contains(page, "4.00× won");
    assert_contains(page, "0.25× lost");
    assert_contains(page, "1.02× noisy");
    assert_contains(page, "1.000× tied");
    assert_contains(page, "1.20× noisy");
    assert_contains(page, "37× noisy");
    assert_contains(page, "e/peak</b> reaches 37× of its baseline, with a spread of ±110%");
}

static void a_quick_run_gets_no_verdicts(void **state)
{
    (void)state;
    const char *rows = "{'name': 'e/a', 'value': 9, 'ratio': 3, 'headline': true, 'baseline': "
                       "{'value': 3}, 'higher_is_better': true}, {'name': 'e/b', 'value': 1, "
                       "'ratio': 0.2}, {'name': 'e/c', 'value': 1, 'ratio': 1, 'spread': 2}";
    write_results("quick.json", "'quick': true", rows, "");
    write_results("full.json", "", "{'name': 'e/a', 'value': 1, 'higher_is_better': true}", "");
    const char *page = page_of("full.json quick.json");
    assert_contains(page, "e/a</b> reaches <strong>3.00×");
    assert_int_equal(occurrences(page, " won") + occurrences(page, " lost") +
                         occurrences(page, " tied") + occurrences(page, " noisy<") +
                         occurrences(page, "beats"),
                     0);
    write_results("text.json", "'quick': 'true'", rows, "");
    assert_refused(run_there("$nearside report text.json --csv -"), 1, "\"quick\" must be true");
}

static void a_busy_machine_is_flagged(void **state)
{
    (void)state;
    write_results("busy.json", "'load_average': 0, 'other_load': 1.5, 'host_cores': 2", "", "");
    write_results("idle.json", "'load_average': 9, 'other_load': 0.2, 'host_cores': 16", "", "");
    write_results("average.json", "'load_average': 9, 'other_load': null, 'host_cores': 16", "",
                  "");
    assert_contains(page_of("busy.json"), "was busy, so these times are unreliable.</span> Other "
                                          "programs used 1.5 of the host's 2 cores");
    assert_contains(page_of("idle.json"), "used 0.2 of the host's 16 cores");
    assert_int_equal(occurrences(page_of("idle.json"), "busy"), 0);
    assert_contains(page_of("average.json"), "was busy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ratio_wins_exactly_when_its_reciprocal_loses),
        cmocka_unit_test(wide_and_tiny_spreads_are_judged_fairly),
        cmocka_unit_test(a_quick_run_gets_no_verdicts),
        cmocka_unit_test(a_busy_machine_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
