#include "tests/shim/jobs.h"

enum {
    SITES = 4 * 4 * 4 * 8,
    SITE_REALS = 24,
    SEED = 7
};

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 8}};

typedef struct {
    nsd_gauge *gauge;
    nsd_dslash *dslash;
    nsd_spinor *in, *out;
} application;

static nsd_status apply(nsd_device *device, nsd_dslash_options options, application *work)
{
    options.size = sizeof options;
    double error;
    NSD_TRY(nsd_gauge_create_random(&lattice, SEED, &work->gauge));
    NSD_TRY(nsd_dslash_create(device, work->gauge, &options, &work->dslash));
    NSD_TRY(nsd_spinor_create(work->dslash, NSD_ODD, &work->in));
    NSD_TRY(nsd_spinor_create(work->dslash, NSD_EVEN, &work->out));
    NSD_TRY(nsd_spinor_randomize(work->in, SEED));
    NSD_TRY(nsd_dslash_apply(work->dslash, work->out, work->in, false));
    NSD_TRY(nsd_dslash_check(work->out, work->gauge, SEED, &error, NULL));
    assert_below(error, options.precision == NSD_HALF ? 1e-3 : 1e-6);
    return NSD_OK;
}

nsd_status apply_the_dslash_as(nsd_device *device, nsd_dslash_options options)
{
    application work = {0};
    const nsd_status status = apply(device, options, &work);
    nsd_spinor_destroy(work.in);
    nsd_spinor_destroy(work.out);
    nsd_dslash_destroy(work.dslash);
    nsd_gauge_destroy(work.gauge);
    return status;
}

nsd_status apply_the_dslash(nsd_device *device)
{
    return apply_the_dslash_as(device, (nsd_dslash_options){0});
}

nsd_status apply_the_dslash_on_partitions(nsd_device *device)
{
    return apply_the_dslash_as(device, (nsd_dslash_options){.placement = NSD_PLACE_PARTITIONS});
}

/* On the unit field a constant b gives x = b / (1 - 8 kappa). */
nsd_status solve_a_system_as(nsd_device *device, nsd_solver_options options)
{
    options.size = sizeof options;
    options.kappa = 0.1;
    static double b[SITES][SITE_REALS], x[SITES][SITE_REALS];
    for (size_t site = 0; site < SITES; site++) {
        b[site][0] = 1;
        x[site][0] = 0;
    }
    nsd_gauge *gauge;
    nsd_solver *solver;
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    nsd_status status = nsd_solver_create(device, gauge, &options, &solver);
    if (status == NSD_OK)
        status = nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    for (size_t site = 0; status == NSD_OK && site < SITES; site++)
        assert_near(x[site][0], 5, 1e-9);
    return status;
}

nsd_status solve_a_system(nsd_device *device)
{
    return solve_a_system_as(device, (nsd_solver_options){0});
}
