/* The search for an ordinary kernel's setting, on a made-up GPU whose times come from a formula. */
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/candidates.h"
#include "host/schedule/ordinary/contest.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static nsd_device gpu = {
    .info = {.compute_units = 132, .max_group_size = 1024},
    .traits = {
        .simd_width = 32, .resident_groups = 32, .resident_items = 2048, .extras = NSD_EXTRAS_PTX}};
static nsd_code code = {.max_group_size = 256};
static const nsd_arguments no_arguments;

static const nsd_ndrange square = {2, {0}, {4096, 4096, 1}, {32, 8, 1}};

typedef double (*time_model)(const nsd_launch_setting *setting, uint64_t launch);

static nsd_ordinary_launch launch_of(nsd_ndrange range, const char *body)
{
    code.features = nsd_read_features(body, "k");
    return (nsd_ordinary_launch){&gpu, &code, .arguments = &no_arguments, .range = range};
}

static void assert_setting(const nsd_ndrange *range, nsd_launch_setting setting, const char *label)
{
    assert_string_equal(nsd_setting_label(range->dimensions, range->group, &setting).chars, label);
}

/* Plays one process, and returns its kernel's time. */
static double play_run(uint64_t key, uint64_t launches, time_model model, nsd_launch_setting *last)
{
    const nsd_ordinary_launch launch = launch_of(square, "");
    nsd_contest contest = {.key = {{key}}};
    nsd_contest_begin(&contest, &launch);
    double total = 0;
    for (uint64_t i = 0; i < launches; i++) {
        nsd_launch_setting setting;
        const nsd_role role = nsd_contest_next(&contest, &launch, &setting);
        const double seconds = model(&setting, i);
        total += isinf(seconds) ? 0 : seconds;
        if (role)
            nsd_contest_record(&contest, role, seconds, 1);
    }
    nsd_contest_save(&contest);
    *last = contest.champion;
    return total;
}

static double widening_helps(const nsd_launch_setting *setting, uint64_t launch)
{
    const double x = setting->group[0] ? (double)setting->group[0] : 32;
    const double size = setting->group[0] ? x * (double)setting->group[1] : 256;
    return 1e-3 * (1 + 0.1 * fabs(log2(x / 128))) * (256 / size) *
           (setting->resident || setting->rows ? 1.1 : 1) * (1 + 0.003 * nsd_random_at(1, launch));
}

static double fewer_groups_help(const nsd_launch_setting *setting, uint64_t launch)
{
    (void)launch;
    return (setting->resident == 4 ? 1e-3 : 2e-3) * (setting->rows == 8 ? 0.9 : 1) *
           (setting->group[0] ? 1.2 : 1);
}

/* Any change costs 2%, and each launch has 4% less work than the one before. */
static double shrinking_work(const nsd_launch_setting *setting, uint64_t launch)
{
    const bool changed = setting->group[0] || setting->resident || setting->rows;
    return pow(0.96, (double)(launch % 50)) * (changed ? 1.02 : 1);
}

static double any_change_hurts(const nsd_launch_setting *setting, uint64_t launch)
{
    (void)launch;
    return setting->group[0] ? 1.5 : setting->resident || setting->rows ? INFINITY : 1;
}

static void a_repeated_kernel_learns_within_a_run(void **state)
{
    (void)state;
    nsd_launch_setting best;
    play_run(1, 300, widening_helps, &best);
    assert_setting(&square, best, "128x2");
    assert_near(play_run(1, 1, widening_helps, &best), 1e-3, 1e-5);
    play_run(2, 2000, fewer_groups_help, &best);
    assert_setting(&square, best, "32x8@4, 8 rows");
}

static void a_kernel_launched_once_learns_across_runs(void **state)
{
    (void)state;
    nsd_launch_setting best;
    for (int run = 0; run < 16; run++)
        assert_below(play_run(3, 1, widening_helps, &best), 1.21e-3);
    assert_setting(&square, best, "128x2");
    assert_near(play_run(3, 1, widening_helps, &best), 1e-3, 1e-5);
}

static void drifting_work_makes_no_false_champion(void **state)
{
    (void)state;
    nsd_launch_setting best;
    play_run(4, 1000, shrinking_work, &best);
    assert_setting(&square, best, "32x8, as given");
}

static void trials_cost_little(void **state)
{
    (void)state;
    nsd_launch_setting best;
    for (uint64_t launches = 20; launches < 3000; launches *= 2) {
        assert_below(play_run(launches, launches, any_change_hurts, &best),
                     1.03 * (double)launches);
        assert_setting(&square, best, "32x8, as given");
    }
}

static void assert_prediction(nsd_ndrange range, const char *body, const char *label)
{
    const nsd_ordinary_launch launch = launch_of(range, body);
    assert_setting(&range, nsd_predict_setting(&launch), label);
}

static void the_rule_reads_the_range_and_the_text(void **state)
{
    (void)state;
    static const char rows[] =
        "k(int n); k(int n) { int r = get_global_id(0); for (;;) a[r * n]; }";
    static const char columns[] =
        "k(int n) { int c = get_global_id(0); a[c * n]; while (1) a[i * n + c * 2]; }";
    const nsd_ndrange few = {1, {0}, {8192, 1, 1}, {256, 1, 1}};
    assert_prediction(square, rows, "8x16");
    assert_prediction(square, columns, "32x8, as given");
    assert_prediction((nsd_ndrange){2, {0}, {4096, 4104, 1}, {32, 8, 1}}, rows, "32x8, as given");
    assert_prediction(few, columns, "8");
    assert_prediction(few, "k() { a[get_global_id(0)]; } other() { for (;;); }", "256, as given");
    assert_prediction((nsd_ndrange){1, {0}, {1 << 20, 1, 1}, {256, 1, 1}}, rows, "256, as given");
}

static void a_group_never_grows_on_a_cpu(void **state)
{
    (void)state;
    nsd_device cpu = {.info.max_group_size = 4096, .traits.on_host = true};
    nsd_ordinary_launch launch = launch_of((nsd_ndrange){1, {0}, {4096, 1, 1}, {64, 1, 1}}, "");
    const nsd_launch_setting larger = {.group = {128, 1, 1}}, smaller = {.group = {32, 1, 1}};
    assert_true(nsd_setting_fits(&launch, &larger));
    launch.device = &cpu;
    assert_false(nsd_setting_fits(&launch, &larger));
    assert_true(nsd_setting_fits(&launch, &smaller));
}

int main(void)
{
    setenv("NEARSIDE_CACHE", scratch_path("cache").chars, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_kernel_learns_within_a_run),
        cmocka_unit_test(a_kernel_launched_once_learns_across_runs),
        cmocka_unit_test(drifting_work_makes_no_false_champion),
        cmocka_unit_test(trials_cost_little),
        cmocka_unit_test(a_group_never_grows_on_a_cpu),
        cmocka_unit_test(the_rule_reads_the_range_and_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
