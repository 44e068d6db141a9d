/* The race between live and replay, on made-up rates. */
#include "host/paging/mode.h"
#include "tests/support/support.h"

/* Runs 400 rounds of 1000 pages, and returns their time over that of the faster mode alone. */
static double time_lost(nsd_mode_race *race, double live_rate, double replay_rate)
{
    const double rounds = 400, pages = 1000;
    double total = 0;
    for (unsigned round = 0; round < rounds; round++) {
        const double seconds = pages / (nsd_race_picks_live(race) ? live_rate : replay_rate);
        nsd_race_note_round(race, race, pages, seconds);
        total += seconds;
    }
    return total * (live_rate > replay_rate ? live_rate : replay_rate) / (rounds * pages);
}

static void the_faster_mode_wins_from_either_start(void **state)
{
    (void)state;
    static const double gains[] = {1.2, 2, 5};
    for (size_t i = 0; i < 2 * NSD_COUNT_OF(gains); i++) {
        nsd_mode_race live_wins = {.live_leads = i % 2}, replay_wins = live_wins;
        assert_below(time_lost(&live_wins, 5e4 * gains[i / 2], 5e4), 1.12);
        assert_below(time_lost(&replay_wins, 5e4, 5e4 * gains[i / 2]), 1.12);
        assert_true(live_wins.live_leads && !replay_wins.live_leads);
    }
}

static void the_choice_follows_a_machine_that_becomes_busy(void **state)
{
    (void)state;
    nsd_mode_race race = {0};
    time_lost(&race, 1e5, 7e4);
    assert_true(race.live_leads);
    assert_below(time_lost(&race, 2e4, 5e4), 1.3);
    assert_false(race.live_leads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faster_mode_wins_from_either_start),
        cmocka_unit_test(the_choice_follows_a_machine_that_becomes_busy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
