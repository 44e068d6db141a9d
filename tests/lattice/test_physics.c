/* Identities that the true operator obeys, whatever any reference says. */
#include "tests/lattice/plain_dslash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES = 6 * 4 * 10 * 6
};

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {6, 4, 10, 6}};

static site_spinor *apply(nsd_device *device, const nsd_gauge *gauge, nsd_boundary boundary,
                          site_spinor *in, bool dagger)
{
    const nsd_dslash_options options = {
        .size = sizeof options, .precision = widest_precision(), .time_boundary = boundary};
    nsd_dslash *dslash;
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    site_spinor *out = library_dslash(dslash, in, SITES, dagger);
    nsd_dslash_destroy(dslash);
    return out;
}

static void assert_same_and_free(site_spinor *one, site_spinor *other)
{
    assert_below(relative_difference(one, other, SITES), has_fp64() ? 1e-13 : 1e-6);
    free(one);
    free(other);
}

/* psi(x) becomes G(x) psi(x), where G is the x link of `rotations`. */
static void rotate_spinors(site_spinor *psi, site_links *rotations)
{
    for (size_t site = 0; site < SITES; site++) {
        site_spinor rotated = {0};
        for (int i = 0; i < 36; i++)
            rotated[i / 9][i / 3 % 3] +=
                rotations[site][0][i / 3 % 3][i % 3] * psi[site][i / 9][i % 3];
        memcpy(psi[site], rotated, sizeof rotated);
    }
}

static nsd_gauge *rotated_gauge(const nsd_gauge *gauge, site_links *rotations)
{
    site_links *links = links_of(gauge);
    for (size_t site = 0; site < SITES; site++) {
        site_links rotated = {0};
        for (int i = 0; i < 4 * 81; i++) {
            const int mu = i / 81, a = i / 27 % 3, b = i / 9 % 3, c = i / 3 % 3, d = i % 3;
            const size_t ahead = plain_neighbour(lattice.extent, site, mu, +1);
            rotated[mu][a][d] +=
                rotations[site][0][a][b] * links[site][mu][b][c] * conj(rotations[ahead][0][d][c]);
        }
        memcpy(links[site], rotated, sizeof rotated);
    }
    nsd_gauge *result;
    assert_ok(nsd_gauge_create_from(&lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &result));
    free(links);
    return result;
}

static void gauge_covariance(void **state)
{
    nsd_gauge *gauge = random_gauge(lattice.extent, 1), *other = random_gauge(lattice.extent, 2);
    site_links *rotations = links_of(other);
    nsd_gauge *rotated = rotated_gauge(gauge, rotations);
    site_spinor *psi = random_spinors(SITES, 1);
    site_spinor *expected = apply(*state, gauge, NSD_ANTIPERIODIC, psi, false);
    rotate_spinors(expected, rotations);
    rotate_spinors(psi, rotations);
    assert_same_and_free(apply(*state, rotated, NSD_ANTIPERIODIC, psi, false), expected);
    free(psi);
    free(rotations);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(other);
    nsd_gauge_destroy(rotated);
}

static void multiply_by_gamma5(site_spinor *psi)
{
    for (size_t i = 0; i < (size_t)6 * SITES; i++)
        psi[i / 6][2 + i / 3 % 2][i % 3] *= -1;
}

static double complex dot(site_spinor *a, site_spinor *b)
{
    double complex sum = 0;
    for (size_t i = 0; i < (size_t)12 * SITES; i++)
        sum += conj(a[i / 12][i / 3 % 4][i % 3]) * b[i / 12][i / 3 % 4][i % 3];
    return sum;
}

static void the_adjoint_is_gamma5_d_gamma5(void **state)
{
    nsd_gauge *gauge = random_gauge(lattice.extent, 4);
    for (nsd_boundary boundary = NSD_PERIODIC; boundary <= NSD_DIRICHLET; boundary++) {
        site_spinor *psi = random_spinors(SITES, 1), *chi = random_spinors(SITES, 2);
        site_spinor *adjoint_psi = apply(*state, gauge, boundary, psi, true);
        site_spinor *d_chi = apply(*state, gauge, boundary, chi, false);
        assert_below(cabs(dot(psi, d_chi) - dot(adjoint_psi, chi)),
                     (has_fp64() ? 1e-12 : 1e-5) * cabs(dot(psi, d_chi)));
        multiply_by_gamma5(psi);
        multiply_by_gamma5(adjoint_psi);
        assert_same_and_free(apply(*state, gauge, boundary, psi, false), adjoint_psi);
        free(psi);
        free(chi);
        free(d_chi);
    }
    nsd_gauge_destroy(gauge);
}

/* On the unit field, D e^(ipx) u = e^(ipx) sum over mu of (2 cos p_mu - 2 i gamma_mu sin p_mu) u.
 */
static void assert_plane_wave(nsd_device *device, const nsd_gauge *unit, nsd_boundary boundary,
                              const double waves[4])
{
    site_spinor *u = random_spinors(1, 9), image = {0};
    double p[4];
    for (int mu = 0; mu < 4; mu++) {
        p[mu] = 2 * M_PI * waves[mu] / lattice.extent[mu];
        for (int i = 0; i < 48; i++) {
            const int s = i / 12, r = i / 3 % 4;
            image[s][i % 3] += 2 *
                               ((s == r) * cos(p[mu]) - I * plain_gammas[mu][s][r] * sin(p[mu])) *
                               u[0][r][i % 3];
        }
    }
    site_spinor *wave = random_spinors(SITES, 0), *expected = random_spinors(SITES, 0);
    for (size_t site = 0; site < SITES; site++) {
        unsigned at[4];
        plain_coordinates(lattice.extent, site, at);
        const double complex phase =
            cexp(I * (p[0] * at[0] + p[1] * at[1] + p[2] * at[2] + p[3] * at[3]));
        for (int i = 0; i < 12; i++) {
            wave[site][i / 3][i % 3] = phase * u[0][i / 3][i % 3];
            expected[site][i / 3][i % 3] = phase * image[i / 3][i % 3];
        }
    }
    assert_same_and_free(apply(device, unit, boundary, wave, false), expected);
    free(wave);
    free(u);
}

static void free_plane_waves(void **state)
{
    nsd_gauge *unit;
    assert_ok(nsd_gauge_create_unit(&lattice, &unit));
    assert_plane_wave(*state, unit, NSD_PERIODIC, (double[]){0, 0, 0, 0});
    assert_plane_wave(*state, unit, NSD_PERIODIC, (double[]){1, -1, 3, 2});
    assert_plane_wave(*state, unit, NSD_ANTIPERIODIC, (double[]){2, 1, -2, 0.5});
    nsd_gauge_destroy(unit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gauge_covariance),
        cmocka_unit_test(the_adjoint_is_gamma5_d_gamma5),
        cmocka_unit_test(free_plane_waves),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
