/* The fused vector kernel, with CLBlast as its oracle. */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/vectors.h"
#include "tests/lattice/plain_dslash.h"

#include <math.h>

enum {
    SITES = 6 * 4 * 10 * 6 / 2,
    VECTORS = 4
};

static nsd_sums run(nsd_dslash *dslash, nsd_blas blas, unsigned terms, unsigned out,
                    site_spinor *result)
{
    const double complex factors[] = {0.5 - 2 * I, 1, -0.25 + I};
    nsd_spinor *v[VECTORS];
    nsd_vectors vectors;
    nsd_sums sums;
    for (unsigned i = 0; i < VECTORS; i++) {
        assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &v[i]));
        assert_ok(nsd_spinor_randomize(v[i], i));
    }
    nsd_combination job = {.out = v[out]->field, .sums = true, .other = v[VECTORS - 1]->field};
    for (unsigned i = 0; i < terms; i++)
        job.terms[i] = (nsd_term){factors[i], v[i]->field};
    assert_ok(nsd_vectors_create(dslash->decomposition, dslash->format, dslash->format.precision,
                                 blas, &vectors));
    assert_ok(nsd_combine(&vectors, &job));
    assert_ok(nsd_vectors_sums(&vectors, &sums));
    assert_ok(nsd_spinor_download(v[out], result, NSD_ORDER_ONE_PARITY, NSD_DOUBLE));
    nsd_vectors_release(&vectors);
    for (unsigned i = 0; i < VECTORS; i++)
        nsd_spinor_destroy(v[i]);
    return sums;
}

static void fused_kernels_agree_with_clblast(void **state)
{
    static site_spinor fused[SITES], expected[SITES];
    nsd_gauge *gauge = random_gauge((unsigned[]){6, 4, 10, 6}, 1);
    for (nsd_precision precision = NSD_SINGLE; precision <= widest_precision(); precision++) {
        const nsd_dslash_options options = {.size = sizeof options,
                                            .precision = precision,
                                            .placement = NSD_PLACE_OFF,
                                            .layout = NSD_LAYOUT_TILES};
        const double limit = precision == NSD_DOUBLE ? 1e-14 : 1e-5;
        nsd_dslash *dslash;
        assert_ok(nsd_dslash_create(*state, gauge, &options, &dslash));
        for (unsigned terms = 1; terms <= 3; terms++) {
            const nsd_sums ours = run(dslash, NSD_BLAS_FUSED, terms, 3 - terms, fused);
            const nsd_sums theirs = run(dslash, NSD_BLAS_CLBLAST, terms, 3 - terms, expected);
            assert_below(relative_difference(fused, expected, SITES), limit);
            assert_near(ours.norm2 / theirs.norm2, 1, limit);
            assert_near(ours.other_norm2 / theirs.other_norm2, 1, limit);
            assert_below(cabs(ours.dot / theirs.dot - 1), 10 * limit);
        }
        nsd_dslash_destroy(dslash);
    }
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fused_kernels_agree_with_clblast)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
