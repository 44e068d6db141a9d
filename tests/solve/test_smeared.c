/* Smearing, against a plain reference and in Chroma's regression test seqsource-derivmeson, alone
 * and under mpiexec. A failed assertion ends the process. */
#include "host/cli/command.h"
#include "tests/solve/correlators.h"

#include <nearside/partition.h>
#include <nearside/smear.h>
#include <nearside/solve.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const unsigned extent[4] = {4, 4, 4, 8};

enum {
    SLICE = 4 * 4 * 4,
    SITES = 8 * SLICE,
    SOURCE_SITE = 6 * SLICE
};

static nsd_comm *comm;

/* psi becomes (1 + 0.2 L) psi, where L is the spatial covariant Laplacian. */
static void smear(site_spinor *psi, site_links *links)
{
    static site_spinor before[SITES];
    memcpy(before, psi, sizeof before);
    for (size_t site = 0; site < SITES; site++) {
        for (int mu = 0; mu < 3; mu++) {
            const size_t ahead = plain_neighbour(extent, site, mu, +1);
            const size_t behind = plain_neighbour(extent, site, mu, -1);
            for (int i = 0; i < 36; i++) {
                const int s = i / 9, a = i / 3 % 3, b = i % 3;
                psi[site][s][a] += 0.2 * (links[site][mu][a][b] * before[ahead][s][b] +
                                          conj(links[behind][mu][b][a]) * before[behind][s][b] -
                                          2 * (a == b) * before[site][s][b]);
            }
        }
    }
}

static const nsd_smear_options five_steps = {sizeof five_steps, .width = 2, .steps = 5};

/* Five fields make a whole batch and a part of one. Some of their spins and slices are zero. */
static void assert_matches_reference(const nsd_lattice *lattice, site_links *links)
{
    nsd_smear_options options = five_steps;
    options.fields = 5;
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_random(lattice, 3, &gauge));
    const size_t sites = plain_volume(nsd_gauge_get_info(gauge)->local.extent);
    site_spinor *whole = random_spinors((size_t)options.fields * SITES, 4);
    site_spinor *found = calloc(options.fields * sites, sizeof *found);
    site_spinor *expected = calloc(options.fields * sites, sizeof *expected);
    for (size_t field = 0; field < options.fields; field++) {
        site_spinor *psi = whole + field * SITES;
        for (size_t site = 0; site < SITES; site++)
            if (site / SLICE != 1 && site != 6 * SLICE + 63)
                memset(psi[site], 0, sizeof psi[site][0] * (field == 2 ? 4 : field % 3));
        for (int pass = 0; pass < 2; pass++) {
            site_spinor *part = box_of(gauge, psi);
            memcpy((pass ? expected : found) + field * sites, part, sites * sizeof *part);
            free(part);
            for (unsigned step = 0; step < options.steps; step++)
                smear(psi, links);
        }
    }
    assert_ok(nsd_smear(gauge, found, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &options));
    assert_below(relative_difference(found, expected, options.fields * sites), 1e-14);
    free(whole);
    free(found);
    free(expected);
    nsd_gauge_destroy(gauge);
}

static void it_matches_the_reference_on_every_grid(void **state)
{
    (void)state;
    nsd_gauge *whole = random_gauge(extent, 3);
    site_links *links = links_of(whole);
    for (int axis = 0; axis < 4; axis++) {
        nsd_lattice lattice = {sizeof lattice, {4, 4, 4, 8}, {1, 1, 1, 1}, comm};
        lattice.grid[axis] = nsd_comm_size(comm);
        assert_matches_reference(&lattice, links);
    }
    free(links);
    nsd_gauge_destroy(whole);
}

/* Each step adds width^2 / (2 steps) to the variance along an axis. In this order the site
 * x = 0 to 31 of the first row has the place x / 2 within its parity. */
static void a_free_point_gets_its_width(void **state)
{
    (void)state;
    static float complex psi[2][32 * 8 / 2][12];
    const nsd_lattice lattice = {sizeof lattice, .extent = {32, 2, 2, 2}};
    nsd_smear_options options = {sizeof options, .width = 2.5};
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    psi[0][8][7] = 1;
    assert_ok(nsd_smear(gauge, psi, NSD_ORDER_QDP, NSD_SINGLE, &options));
    double variance = 0;
    for (int site = 0; site < 32 * 4; site++) {
        const int x = site % 32, parity = (x + site / 32 + site / 64) % 2;
        variance += (x - 16) * (x - 16) * creal(psi[parity][site / 2][7]);
    }
    assert_near(variance, 2.5 * 2.5 / 2, 1e-6);

    psi[1][3][0] = NAN;
    assert_fails(nsd_smear(gauge, psi, NSD_ORDER_QDP, NSD_SINGLE, &options), NSD_BAD_DATA, "NaN");
    assert_fails(nsd_smear(gauge, psi, NSD_ORDER_ONE_PARITY, NSD_SINGLE, &options),
                 NSD_BAD_ARGUMENT, "both parities");
    assert_fails(nsd_smear(gauge, psi, NSD_ORDER_QDP, NSD_SINGLE, NULL), NSD_BAD_ARGUMENT, "width");
    nsd_gauge_destroy(gauge);
}

static site_spinor *smeared_source(const nsd_gauge *gauge, int column)
{
    static site_spinor whole[SITES];
    memset(whole, 0, sizeof whole);
    whole[SOURCE_SITE][column / 3][column % 3] = 1;
    site_spinor *psi = box_of(gauge, whole);
    assert_ok(nsd_smear(gauge, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &five_steps));
    return psi;
}

static correlator solve_all_columns(nsd_solver *solver, const nsd_gauge *gauge)
{
    correlator sums = {.count = extent[3]};
    for (int column = 0; column < 12; column++) {
        site_spinor *psi = smeared_source(gauge, column);
        assert_ok(nsd_solve(solver, psi, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        add_slices(&sums, psi, &nsd_gauge_get_info(gauge)->local, 3);
        free(psi);
    }
    assert_ok(nsd_comm_sum(comm, sums.at, sums.count));
    return sums;
}

static void chromas_smeared_source_with_dirichlet_time(void **state)
{
    (void)state;
    skip_unless(getenv("NEARSIDE_SAMPLES"), "NEARSIDE_SAMPLES is not set");
    static const correlator chroma = {8,
                                      {1.71809638534064e-4, 4.20969105594192e-4,
                                       1.03332200151086e-3, 2.5387939070557e-3, 6.26143806225583e-3,
                                       1.651517863739e-2, 0.195116545587354, 1.65409060130105e-2}};
    const test_path path = sample_path("gauge/pyquda_weak_field.ildg");
    const nsd_lattice lattice = {.size = sizeof lattice, .comm = comm};
    const nsd_dslash_options dirichlet = {.size = sizeof dirichlet, .time_boundary = NSD_DIRICHLET};
    const nsd_solver_options options = {
        .size = sizeof options, .kappa = 0.11, .dslash = &dirichlet};
    nsd_device *device;
    nsd_gauge *gauge;
    nsd_solver *solver;
    assert_ok(nsd_device_open_for_rank(comm, NULL, &device));
    assert_ok(nsd_gauge_load(path.chars, &lattice, NULL, &gauge));
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    assert_reproduces("Chroma seqsource-derivmeson", solve_all_columns(solver, gauge), 0.22 * 0.22,
                      chroma);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_matches_the_reference_on_every_grid),
        cmocka_unit_test(a_free_point_gets_its_width),
        cmocka_unit_test(chromas_smeared_source_with_dirichlet_time),
    };
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(cli_join_world(&comm));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cli_leave_world(comm);
    return failures;
}
