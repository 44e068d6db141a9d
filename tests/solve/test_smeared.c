/* Chroma's regression test seqsource-derivmeson through the C API, alone and under mpiexec. A
 * failed assertion ends the process. */
#include "host/cli/command.h"
#include "tests/solve/correlators.h"

#include <nearside/partition.h>
#include <nearside/solve.h>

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

static site_spinor *smeared_source(site_links *links, int column, const nsd_box *box)
{
    static site_spinor whole[SITES];
    memset(whole, 0, sizeof whole);
    whole[SOURCE_SITE][column / 3][column % 3] = 1;
    for (int step = 0; step < 5; step++)
        smear(whole, links);
    return part_in_box(whole, extent, box);
}

static correlator solve_all_columns(nsd_solver *solver, site_links *links, const nsd_box *box)
{
    correlator sums = {.count = extent[3]};
    for (int column = 0; column < 12; column++) {
        site_spinor *psi = smeared_source(links, column, box);
        assert_ok(nsd_solve(solver, psi, psi, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        add_slices(&sums, psi, box, 3);
        free(psi);
    }
    assert_ok(nsd_comm_sum(comm, sums.at, sums.count));
    return sums;
}

static void chromas_smeared_source_with_dirichlet_time(void **state)
{
    (void)state;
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
    nsd_gauge *gauge, *whole;
    nsd_solver *solver;
    assert_ok(nsd_device_open_for_rank(comm, NULL, &device));
    assert_ok(nsd_gauge_load(path.chars, &lattice, NULL, &gauge));
    assert_ok(nsd_gauge_load(path.chars, NULL, NULL, &whole));
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    site_links *links = links_of(whole);
    assert_reproduces("Chroma seqsource-derivmeson",
                      solve_all_columns(solver, links, &nsd_gauge_get_info(gauge)->local),
                      0.22 * 0.22, chroma);
    free(links);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(whole);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chromas_smeared_source_with_dirichlet_time),
    };
    require_samples();
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(cli_join_world(&comm));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cli_leave_world(comm);
    return failures;
}
