/* The Dslash with each output as the next input. */
#include "bench/experiments/dslash_subject.h"
#include "tests/support/program.h"

#include <math.h>

static void assert_chain_is_sound(nsd_device *device, const nsd_gauge *gauge,
                                  nsd_precision precision)
{
    const nsd_dslash_options options = {sizeof options, precision, .link_reals = 12};
    bench_subject subject = {0};
    assert_ok(bench_dslash_subject(device, gauge, &options, &subject));
    assert_ok(bench_chain_dslash(&subject));
    const dslash_job *job = subject.context;
    double source, norm2;
    assert_ok(nsd_spinor_norm2(job->in, &source));
    /* An odd stride meets every position in the chain. Each application gains at least a factor of
     * 3 on a random source, so a finite norm above the source's rules out overflow and underflow.
     */
    for (size_t applied = 0; applied < 2000; applied += 61) {
        assert_ok(subject.run(subject.context, 61));
        assert_ok(nsd_spinor_norm2(job->out, &norm2));
        assert_that(isfinite(norm2) && norm2 > 9 * source, "%g after %zu", norm2, applied);
    }
    assert_ok(subject.reset(subject.context));
    assert_ok(subject.run(subject.context, 1));
    assert_ok(subject.check(subject.context));

    /* The first output is right here, and the chain that follows from it is out of step. */
    assert_ok(subject.run(subject.context, 1));
    assert_ok(subject.reset(subject.context));
    assert_int_equal(subject.check(subject.context), NSD_BAD_DATA);
    bench_release(&subject, 1);
}

/* The unit field gives D its largest norm. */
static void a_long_chain_stays_in_range_and_its_check_can_fail(void **state)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {8, 8, 8, 16}};
    nsd_gauge *unit, *random;
    assert_ok(nsd_gauge_create_unit(&lattice, &unit));
    assert_ok(nsd_gauge_create_random(&lattice, 3, &random));
    assert_chain_is_sound(*state, unit, NSD_HALF);
    assert_chain_is_sound(*state, random, NSD_HALF);
    nsd_gauge_destroy(unit);
    nsd_gauge_destroy(random);
}

static void the_chained_row_is_the_headline(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench dslash --quick --json --only single-12/");
    const json_t *chained = result_named(run, "dslash/chained/single-12/8x8x8x16");
    const json_t *fixed = result_named(run, "dslash/form/single-12/8x8x8x16");
    assert_true(json_is_true(json_object_get(chained, "verified")));
    assert_true(json_is_true(json_object_get(chained, "headline")));
    assert_null(json_object_get(fixed, "headline"));
    assert_true(number_at(chained, "flops_per_byte") == number_at(fixed, "flops_per_byte"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_chain_stays_in_range_and_its_check_can_fail),
        cmocka_unit_test(the_chained_row_is_the_headline),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
