/* Fields of any site format on one decomposition, and algebra over many of them. */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/field/vectors.h"
#include "host/runtime/system.h"
#include "tests/lattice/plain_dslash.h"
#include "tests/support/made_up_sides.h"

#include <math.h>

enum {
    SITES = 8 * 4 * 10 * 6 / 2,
    RHS = 3,
    OTHERS = 6
};

static const unsigned extent[4] = {8, 4, 10, 6};

static nsd_decomposition *decompose(nsd_device *device, nsd_decomposition_options options)
{
    const nsd_lattice lattice = {sizeof lattice, .extent = {8, 4, 10, 6}};
    nsd_geometry geometry;
    nsd_decomposition *decomposition;
    assert_ok(nsd_geometry_from(&lattice, &geometry));
    assert_ok(nsd_decomposition_create(device, &geometry, options, &decomposition));
    return decomposition;
}

typedef struct {
    size_t reals;
    double worst[NSD_MAX_WORKERS];
    _Atomic size_t visits;
} round_trip;

static double number_at(const nsd_visit *site, size_t real)
{
    return nsd_random_at(nsd_site_index(extent, site->at) * RHS + site->rhs, real);
}

static void give(void *context, const nsd_visit *site, double *reals)
{
    for (size_t i = 0; i < ((round_trip *)context)->reals; i++)
        reals[i] = number_at(site, i);
}

static void compare(void *context, const nsd_visit *site, double *reals)
{
    round_trip *trip = context;
    for (size_t i = 0; i < trip->reals; i++) {
        const double error = fabs(reals[i] - number_at(site, i));
        trip->worst[site->worker] = fmax(trip->worst[site->worker], isnan(error) ? 1 : error);
    }
    trip->visits++;
}

static void assert_round_trip(nsd_decomposition *decomposition, nsd_site_format format)
{
    const double limits[] = {[NSD_DOUBLE] = 1e-300, [NSD_SINGLE] = 1e-7, [NSD_HALF] = 1e-4};
    round_trip trip = {.reals = (size_t)format.records * format.reals};
    nsd_field *field;
    assert_ok(nsd_field_create(decomposition, format, NSD_ODD, "a test", &field));
    assert_ok(nsd_field_transfer(field, NSD_TO_DEVICE, give, &trip));
    assert_ok(nsd_field_transfer(field, NSD_FROM_DEVICE, compare, &trip));
    assert_int_equal(trip.visits, SITES * format.rhs);
    for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
        assert_below(trip.worst[worker], limits[format.precision]);
    nsd_field_destroy(field);
}

static void any_site_format_comes_back(void **state)
{
    (void)state;
    const nsd_decomposition_options kinds[] = {{NSD_PLACE_OFF, .tiled = false},
                                               {NSD_PLACE_OFF, .tiled = true},
                                               {NSD_PLACE_SIDES, .tiled = true}};
    const unsigned sizes[] = {2, 8, 18, 24, 96};
    nsd_device *device = open_device_with_made_up_sides();
    for (size_t kind = 0; kind < NSD_COUNT_OF(kinds); kind++) {
        nsd_decomposition *decomposition = decompose(device, kinds[kind]);
        for (uint64_t i = 0; i < 3 * NSD_COUNT_OF(sizes); i++)
            if (i % 3 != NSD_DOUBLE || has_fp64())
                assert_round_trip(decomposition,
                                  (nsd_site_format){i % 3, 1 + (unsigned)(nsd_mix(i) % 5),
                                                    sizes[i / 3],
                                                    1 + (unsigned)(nsd_mix(~i) % RHS)});
        nsd_decomposition_release(decomposition);
    }
    nsd_device_close(device);
}

typedef double complex host_vector[RHS][SITES * 12];

static void download(const nsd_field *field, host_vector *to)
{
    assert_ok(nsd_copy_spinors(field, NSD_FROM_DEVICE,
                               (nsd_host_array){to, NSD_ORDER_ONE_PARITY, NSD_DOUBLE, NULL}));
}

static void many_vectors_agree_with_the_host(void **state)
{
    static host_vector x_host[OTHERS + 1], updated;
    const nsd_precision widest = widest_precision();
    const bool tiled = nsd_device_get_info(*state)->type != NSD_DEVICE_CPU;
    nsd_decomposition *decomposition =
        decompose(*state, (nsd_decomposition_options){NSD_PLACE_OFF, tiled, .precision = widest});
    nsd_vectors vectors;
    nsd_field *x[OTHERS + 1];
    assert_ok(nsd_vectors_create(decomposition, nsd_spinor_format(widest, RHS), widest,
                                 NSD_BLAS_FUSED, &vectors));
    for (unsigned k = 0; k <= OTHERS; k++) {
        assert_ok(nsd_vectors_new_field(&vectors, NSD_EVEN, &x[k]));
        assert_ok(nsd_randomize_spinors(x[k], (uint64_t)k * RHS));
        download(x[k], &x_host[k]);
    }
    double complex dots[OTHERS][RHS];
    assert_ok(nsd_multi_dot(&vectors, x[OTHERS], x, OTHERS, *dots));
    assert_ok(nsd_multi_update(&vectors, x[OTHERS], x, OTHERS, *dots));
    download(x[OTHERS], &updated);
    for (unsigned j = 0; j < RHS; j++) {
        double complex expected[OTHERS] = {0};
        for (size_t i = 0; i < (size_t)SITES * 12; i++) {
            double complex sum = x_host[OTHERS][j][i];
            for (unsigned k = 0; k < OTHERS; k++) {
                expected[k] += conj(x_host[k][j][i]) * x_host[OTHERS][j][i];
                sum += dots[k][j] * x_host[k][j][i];
            }
            assert_below(cabs(updated[j][i] - sum), has_fp64() ? 1e-11 : 1e-3);
        }
        for (unsigned k = 0; k < OTHERS; k++)
            assert_below(cabs(dots[k][j] - expected[k]), has_fp64() ? 1e-10 : 1e-3);
    }
    for (unsigned k = 0; k <= OTHERS; k++)
        nsd_field_destroy(x[k]);
    nsd_vectors_release(&vectors);
    nsd_decomposition_release(decomposition);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_site_format_comes_back),
                                       cmocka_unit_test(many_vectors_agree_with_the_host)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
