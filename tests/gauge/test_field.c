/* Generated fields, callers' arrays, the measured figures and the SU(3) check. */
#include "tests/gauge/plain_field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const unsigned extent[4] = {6, 4, 10, 2};

static nsd_status create(const plain_field *field, nsd_gauge **gauge)
{
    const nsd_lattice lattice = lattice_of(field->extent);
    return nsd_gauge_create_from(&lattice, field->links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE,
                                 gauge);
}

static void the_unit_field_measures_one(void **state)
{
    (void)state;
    const nsd_lattice lattice = lattice_of(extent);
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    const nsd_gauge_info *info = nsd_gauge_get_info(gauge);
    assert_true(info->plaquette == 1 && info->link_trace == 1 && info->third_row_error == 0);
    assert_int_equal(info->format, NSD_FORMAT_NONE);
    nsd_gauge_destroy(gauge);
}

static void figures_match_plain_arithmetic(void **state)
{
    (void)state;
    plain_field field = plain_random((const unsigned[4]){10, 8, 6, 12}, 3);
    field.links[777].at[2][1] += 3e-7 * I;
    nsd_gauge *gauge;
    assert_ok(create(&field, &gauge));
    assert_near(nsd_gauge_get_info(gauge)->plaquette, plain_plaquette(&field), 1e-15);
    assert_near(nsd_gauge_get_info(gauge)->link_trace, plain_link_trace(&field), 1e-15);
    assert_near(nsd_gauge_get_info(gauge)->third_row_error, 3e-7, 1e-15);
    assert_true(distance_from(&field, gauge) == 0);
    nsd_gauge_destroy(gauge);
    free(field.links);
}

/* Over SU(3), tr U has mean 0, and |tr U|^2, (tr U)^3 and |tr U|^4 have means 1, 1 and 2. Each
 * element has a fourth moment of 1/6. The limits are five standard errors. */
static void random_links_have_the_moments_of_the_haar_measure(void **state)
{
    (void)state;
    const plain_field field = plain_random((const unsigned[4]){16, 16, 16, 16}, 1);
    const double weight = 0.25 / (double)field.sites;
    double complex first = 0, cube = 0;
    double second = 0, fourth = 0, elements[9] = {0};
    for (const plain_link *link = field.links; link < field.links + 4 * field.sites; link++) {
        const double complex trace = link->at[0][0] + link->at[1][1] + link->at[2][2];
        first += weight * trace;
        cube += weight * trace * trace * trace;
        second += weight * pow(cabs(trace), 2);
        fourth += weight * pow(cabs(trace), 4);
        for (int i = 0; i < 9; i++)
            elements[i] += weight * pow(cabs(link->at[i / 3][i % 3]), 4);
    }
    assert_below(cabs(first), 0.01);
    assert_below(cabs(cube - 1), 0.025);
    assert_near(second, 1, 0.01);
    assert_near(fourth, 2, 0.045);
    for (int i = 0; i < 9; i++)
        assert_near(elements[i], 1.0 / 6, 0.002);
    free(field.links);
}

static void the_seed_decides_the_field(void **state)
{
    (void)state;
    const plain_field field = plain_random(extent, 1);
    const nsd_lattice lattice = lattice_of(extent);
    for (uint64_t seed = 0; seed < 3; seed++) {
        nsd_gauge *gauge;
        assert_ok(nsd_gauge_create_random(&lattice, seed, &gauge));
        assert_true(seed == 1 ? distance_from(&field, gauge) == 0
                              : distance_from(&field, gauge) > 1);
        nsd_gauge_destroy(gauge);
    }
    /* Users' recorded results depend on the field never changing. */
    assert_near(plain_plaquette(&field), 0.00467752209222708, 1e-15);
    free(field.links);
}

static size_t place_in(nsd_order order, size_t link, size_t sites)
{
    const size_t site = link / 4, mu = link % 4, half = sites / 2;
    const size_t parity = (site % 6 + site / 6 % 4 + site / 24 % 10 + site / 240) % 2;
    if (order == NSD_ORDER_QDP)
        return (mu * 2 + parity) * half + site / 2;
    return order == NSD_ORDER_MILC ? (parity * half + site / 2) * 4 + mu : link;
}

static void check_order(const plain_field *field, nsd_order order, nsd_precision precision)
{
    const size_t reals = 72 * field->sites;
    void *array = calloc(reals, sizeof(double)), *copy = calloc(reals, sizeof(double));
    assert_that(array && copy, "out of memory");
    for (size_t i = 0; i < reals; i++) {
        const size_t place = 18 * place_in(order, i / 18, field->sites) + i % 18;
        if (precision == NSD_DOUBLE)
            ((double *)array)[place] = ((const double *)field->links)[i];
        else
            ((float *)array)[place] = (float)((const double *)field->links)[i];
    }
    const nsd_lattice lattice = lattice_of(extent);
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_from(&lattice, array, order, precision, &gauge));
    assert_below(distance_from(field, gauge), precision == NSD_DOUBLE ? 0 : 0x1p-25);
    assert_ok(nsd_gauge_copy_to(gauge, copy, order, precision));
    assert_memory_equal(copy, array, reals * sizeof(double));
    nsd_gauge_destroy(gauge);
    free(array);
    free(copy);
}

static void arrays_go_in_and_out_in_every_order(void **state)
{
    (void)state;
    const plain_field field = plain_random(extent, 2);
    for (nsd_order order = NSD_ORDER_LEXICOGRAPHIC; order <= NSD_ORDER_MILC; order++) {
        check_order(&field, order, NSD_SINGLE);
        check_order(&field, order, NSD_DOUBLE);
    }
    free(field.links);
}

static void links_outside_su3_are_refused_by_site(void **state)
{
    (void)state;
    const plain_field field = plain_random(extent, 4);
    plain_link *link = plain_link_at(&field, (const int[4]){5, 2, 7, 1}, 2);
    const plain_link good = *link;
    nsd_gauge *gauge;
    for (int i = 0; i < 18; i++) {
        ((double *)link)[i] = NAN;
        assert_fails(create(&field, &gauge), NSD_BAD_DATA, "not finite");
        ((double *)link)[i] = ((const double *)&good)[i] + 1e-3;
        assert_fails(create(&field, &gauge), NSD_BAD_DATA, "z link at site (5,2,7,1)");
        assert_null(gauge);
        *link = good;
    }
    for (int i = 0; i < 9; i++)
        link->at[i / 3][i % 3] *= -1;
    assert_fails(create(&field, &gauge), NSD_BAD_DATA, "determinant");

    memset(link, 0, sizeof *link);
    assert_fails(create(&field, &gauge), NSD_BAD_DATA, "z link at site (5,2,7,1) is zero");
    zero_slice(&field, 2, 7, 1 << 2);
    assert_ok(create(&field, &gauge));
    assert_near(nsd_gauge_get_info(gauge)->plaquette, plain_plaquette(&field), 1e-15);
    assert_int_equal(nsd_gauge_get_info(gauge)->zero_links, 6 * 4 * 2);
    nsd_gauge_destroy(gauge);
    link->at[0][0] = 1e-9;
    assert_fails(create(&field, &gauge), NSD_BAD_DATA, "not unitary");
    free(field.links);
}

static void impossible_requests_are_refused(void **state)
{
    (void)state;
    const nsd_lattice good = lattice_of(extent), odd = lattice_of((const unsigned[4]){4, 4, 3, 4});
    const nsd_lattice huge = lattice_of((const unsigned[4]){1024, 1024, 1024, 1024});
    nsd_gauge *gauge;
    assert_fails(nsd_gauge_create_unit(&odd, &gauge), NSD_BAD_ARGUMENT, "even");
    assert_fails(nsd_gauge_create_unit(NULL, &gauge), NSD_BAD_ARGUMENT, "NULL");
    assert_null(gauge);
    assert_fails(nsd_gauge_create_random(&huge, 1, &gauge), NSD_OUT_OF_MEMORY, "TiB");
    assert_fails(nsd_gauge_create_from(&good, NULL, NSD_ORDER_QDP, NSD_DOUBLE, &gauge),
                 NSD_BAD_ARGUMENT, "NULL");
    assert_fails(nsd_gauge_create_from(&good, "", NSD_ORDER_ONE_PARITY, NSD_DOUBLE, &gauge),
                 NSD_BAD_ARGUMENT, "order");
    assert_null(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_unit_field_measures_one),
        cmocka_unit_test(figures_match_plain_arithmetic),
        cmocka_unit_test(random_links_have_the_moments_of_the_haar_measure),
        cmocka_unit_test(the_seed_decides_the_field),
        cmocka_unit_test(arrays_go_in_and_out_in_every_order),
        cmocka_unit_test(links_outside_su3_are_refused_by_site),
        cmocka_unit_test(impossible_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
