#include "tests/multigrid/problems.h"

#include "host/lattice/solver/solver.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void assert_finds_x(nsd_solver *solver, const nsd_gauge *gauge, const nsd_gauge *whole,
                    const nsd_solver_options *options)
{
    const size_t sites = plain_volume(nsd_gauge_get_info(gauge)->local.extent);
    const unsigned rhs = nsd_solver_get_dslash_info(solver)->rhs;
    site_spinor *x = random_spinors(plain_volume(nsd_gauge_get_info(whole)->extent), 1);
    site_spinor *b = plain_wilson(whole, options, x);
    site_spinor *expected = box_of(gauge, x), *source = box_of(gauge, b);
    site_spinor *got = calloc(rhs * sites, sizeof *got);
    /* The second source stays zero. */
    for (unsigned j = 0; j < rhs; j += j ? 1 : 2)
        memcpy(got + j * sites, source, sites * sizeof *got);
    assert_ok(nsd_solve(solver, got, got, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    for (unsigned j = 0; j < rhs; j += j ? 1 : 2)
        assert_below(relative_difference(got + j * sites, expected, sites), 1e-10);
    assert_true(rhs == 1 || nsd_solver_get_rhs_info(solver, 1)->iterations == 0);
    free(x);
    free(b);
    free(expected);
    free(source);
    free(got);
}

/* A wrong coarse solve would only slow the outer one. This starts from what the last one left. */
static void assert_coarse_gcr_knows_its_residual(const nsd_tier *tier)
{
    const nsd_space *space = &tier->level->space;
    nsd_dense x = nsd_whole_field(tier->coarse, 0), b = nsd_whole_field(tier->coarse, 1);
    double complex first[NSD_MAX_RHS], last[NSD_MAX_RHS], minus_one[NSD_MAX_RHS];
    double r2[NSD_MAX_RHS];
    void *r = tier->residual;
    assert_ok(NSD_IN(space, assign, &b, r));
    assert_ok(NSD_IN(space, assign, &x, NULL));
    assert_ok(NSD_IN(space, dot, r, &r, 1, first));
    for (unsigned j = 0; j < space->rhs; j++) {
        r2[j] = creal(first[j]);
        minus_one[j] = -1;
    }
    while (tier->basis->count < 3) {
        assert_ok(NSD_IN(space, assign, tier->basis->z[tier->basis->count], r));
        assert_ok(nsd_gcr_step(tier->basis, r, 0, r2));
    }
    assert_ok(nsd_gcr_flush(tier->basis, &x));
    assert_ok(NSD_IN(space, apply, r, &x));
    assert_ok(NSD_IN(space, update, &b, &r, 1, minus_one));
    assert_ok(NSD_IN(space, dot, &b, (void *[]){&b}, 1, last));
    assert_below(creal(last[0]), 0.01 * creal(first[0]));
    for (unsigned j = 0; j < space->rhs; j++)
        assert_true(fabs(creal(last[j]) - r2[j]) <= 1e-5 * creal(first[j]));
}

nsd_multigrid_options assert_random_problem(nsd_device *device, random_problem problem)
{
    problem.lattice.size = sizeof problem.lattice;
    problem.dslash.size = sizeof problem.dslash;
    problem.multigrid.size = sizeof problem.multigrid;
    problem.multigrid.vectors = problem.multigrid.vectors ? problem.multigrid.vectors : 4;
    problem.multigrid.setup_passes = 1;
    const nsd_solver_options options = {.size = sizeof options,
                                        .kappa = 0.13,
                                        .csw = problem.csw,
                                        .dslash = &problem.dslash,
                                        .method = NSD_METHOD_MULTIGRID,
                                        .precision = problem.precision,
                                        .max_iterations = 20,
                                        .multigrid = &problem.multigrid};
    nsd_gauge *gauge, *whole = random_gauge(problem.lattice.extent, 3);
    nsd_solver *solver;
    assert_ok(nsd_gauge_create_random(&problem.lattice, 3, &gauge));
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    assert_finds_x(solver, gauge, whole, &options);
    const bool is_half = nsd_solver_get_dslash_info(solver)->precision == NSD_HALF;
    assert_levels_hold(solver, whole, &options, is_half ? 1e-4 : 1e-5);
    assert_coarse_gcr_knows_its_residual(&solver->gcr.multigrid->tiers[1]);
    const nsd_multigrid_options used = *nsd_solver_get_multigrid(solver);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(whole);
    return used;
}

enum {
    SOURCES = 12,
    SLICES = 16
};

static void read_expected(nsd_solver_options *options, double correlator[SLICES])
{
    char line[1024], *next = line;
    FILE *table = fopen(sample_path("light/EXPECTED.tsv").chars, "r");
    assert_true(table && fgets(line, sizeof line, table) && fgets(line, sizeof line, table));
    fclose(table);
    assert_true(strtod(strchr(line, '\t'), &next) > 0);
    options->kappa = strtod(next, &next);
    options->csw = strtod(next, &next);
    for (int t = 0; t < SLICES; t++)
        correlator[t] = strtod(next, &next);
}

void assert_light_sample(nsd_device *device, const nsd_comm *comm,
                         nsd_iteration_precision precision)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .comm = comm};
    const nsd_dslash_options dslash = {
        .size = sizeof dslash, .time_boundary = NSD_ANTIPERIODIC, .rhs = SOURCES};
    nsd_solver_options options = {.size = sizeof options,
                                  .dslash = &dslash,
                                  .method = NSD_METHOD_MULTIGRID,
                                  .precision = precision,
                                  .max_iterations = 40};
    double expected[SLICES], correlator[SLICES] = {0};
    nsd_gauge *gauge;
    nsd_solver *solver;
    read_expected(&options, expected);
    assert_ok(
        nsd_gauge_load(sample_path("light/b57_exceptional.nersc").chars, &lattice, NULL, &gauge));
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));

    const nsd_box *box = &nsd_gauge_get_info(gauge)->local;
    const size_t numbers = 12 * plain_volume(box->extent), slice = numbers / box->extent[3];
    double complex *field = calloc(SOURCES * numbers, sizeof *field);
    for (size_t j = 0; j < SOURCES && nsd_comm_rank(comm) == 0; j++)
        field[j * numbers + j] = 1;
    assert_ok(nsd_solve(solver, field, field, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    for (size_t i = 0; i < SOURCES * numbers; i++)
        correlator[box->origin[3] + i % numbers / slice] += creal(field[i] * conj(field[i]));
    assert_ok(nsd_comm_sum(comm, correlator, SLICES));
    for (int t = 0; t < SLICES; t++)
        assert_near(correlator[t] / expected[t], 1, 1e-7);
    print_message("%u iterations\n", nsd_solver_get_info(solver)->iterations);
    free(field);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}
