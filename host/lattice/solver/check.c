#include "host/lattice/solver/check.h"

#include "host/lattice/solver/solver.h"
#include "host/runtime/self_check.h"

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 4}};

nsd_status nsd_check_dslash(nsd_device *device, nsd_precision precision)
{
    const nsd_dslash_options options = {.size = sizeof options, .precision = precision};
    nsd_gauge *gauge;
    nsd_dslash *dslash;
    NSD_TRY(nsd_gauge_create_random(&lattice, 1, &gauge));
    const nsd_status status = nsd_dslash_create(device, gauge, &options, &dslash);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
    return status;
}

static nsd_status solve_tiny(nsd_device *device, nsd_method method)
{
    const nsd_multigrid_options few = {.size = sizeof few, .vectors = 4, .setup_passes = 1};
    const nsd_solver_options options = {
        .size = sizeof options, .kappa = 0.1, .csw = 1, .method = method, .multigrid = &few};
    double field[4 * 4 * 4 * 4 * NSD_SPINOR_REALS] = {1};
    nsd_gauge *gauge;
    nsd_solver *solver;
    NSD_TRY(nsd_gauge_create_random(&lattice, 1, &gauge));
    nsd_status status = nsd_solver_create(device, gauge, &options, &solver);
    if (status == NSD_OK)
        status = nsd_solve(solver, field, field, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
    if (status == NSD_OK && method == NSD_METHOD_MULTIGRID)
        status = nsd_self_check_record(device, "multigrid", "",
                                       nsd_multigrid_check(solver->gcr.multigrid));
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    return status;
}

/* The self-checks vouch for the true residual, so convergence vouches for the other kernels. */
nsd_status nsd_check_solver(nsd_device *device)
{
    return solve_tiny(device, NSD_METHOD_AUTO);
}

nsd_status nsd_check_multigrid(nsd_device *device)
{
    return solve_tiny(device, NSD_METHOD_MULTIGRID);
}
