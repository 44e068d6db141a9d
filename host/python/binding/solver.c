/* The Dslash and the solver. */
#include "host/python/binding/binding.h"

DEFINE_KIND(dslash_kind, nsd_dslash_destroy);
DEFINE_KIND(spinor_kind, nsd_spinor_destroy);
DEFINE_KIND(solver_kind, nsd_solver_destroy);

static const char *const precisions[] = {
    [NSD_SINGLE] = "single", [NSD_DOUBLE] = "double", [NSD_HALF] = "half"};
static const char *const methods[] = {[NSD_METHOD_AUTO] = "auto",
                                      [NSD_METHOD_CG] = "cg",
                                      [NSD_METHOD_BICGSTAB] = "bicgstab",
                                      [NSD_METHOD_MULTIGRID] = "multigrid"};

/* The options that the Dslash and the solver share come as one tuple. */
static bool take_dslash_options(PyObject *args, nsd_dslash_options *given)
{
    static const char *const boundaries[] = {[NSD_PERIODIC] = "periodic",
                                             [NSD_ANTIPERIODIC] = "antiperiodic",
                                             [NSD_DIRICHLET] = "dirichlet"};
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    nsd_boundary boundary;
    if (!TAKE(CHOICE(boundary, boundaries), ARG(options.twist), ARG(options.link_reals),
              ARG(options.rhs)))
        return false;
    options.time_boundary = boundary;
    *given = options;
    return true;
}

static bool take_multigrid_options(PyObject *args, nsd_multigrid_options *given)
{
    nsd_multigrid_options options = NSD_MULTIGRID_OPTIONS_INIT;
    const bool succeeded =
        TAKE(ARG(options.levels), ARG(options.block[0]), ARG(options.block[1]),
             ARG(options.vectors), ARG(options.setup_passes), ARG(options.smoother_steps));
    *given = options;
    return succeeded;
}

FUNCTION(dslash_create)
{
    nsd_device *device;
    nsd_gauge *gauge;
    PyObject *comm, *shared;
    nsd_precision precision;
    nsd_dslash_options options;
    nsd_dslash *dslash;
    if (!TAKE(HANDLE(device), HANDLE(gauge), ARG(comm), ARG(shared),
              CHOICE(precision, precisions)) ||
        !take_dslash_options(shared, &options))
        return NULL;
    options.precision = precision;
    if (!CALL(nsd_dslash_create(device, gauge, &options, &dslash)))
        return NULL;
    return new_handle(&dslash_kind, dslash, PyTuple_GetItem(args, 0), comm);
}

FUNCTION(spinor_create)
{
    nsd_dslash *dslash;
    bool is_odd;
    nsd_spinor *spinor;
    if (!TAKE(HANDLE(dslash), ARG(is_odd)) ||
        !CALL(nsd_spinor_create(dslash, is_odd ? NSD_ODD : NSD_EVEN, &spinor)))
        return NULL;
    return new_handle(&spinor_kind, spinor, PyTuple_GetItem(args, 0), NULL);
}

static nsd_status hop(nsd_dslash *dslash, nsd_spinor *to, nsd_spinor *from, output_field out,
                      input_field psi, bool dagger)
{
    nsd_status status = nsd_spinor_upload(from, psi.data, NSD_ORDER_LEXICOGRAPHIC, psi.precision);
    if (status == NSD_OK)
        status = nsd_dslash_apply(dslash, to, from, dagger);
    if (status == NSD_OK)
        status = nsd_spinor_download(to, out.data, NSD_ORDER_LEXICOGRAPHIC, out.precision);
    return status;
}

/* Fills the sites of `out` that have the parity of `to`. */
FUNCTION(dslash_apply)
{
    nsd_dslash *dslash;
    nsd_spinor *to, *from;
    output_field out;
    input_field psi;
    bool dagger;
    return none_if(
        TAKE(HANDLE(dslash), HANDLE(to), HANDLE(from), ARG(out), ARG(psi), ARG(dagger)) &&
        CALL(hop(dslash, to, from, out, psi, dagger)));
}

FUNCTION(solver_create)
{
    static const char *const iterations[] = {[NSD_ITERATE_MIXED] = "mixed",
                                             [NSD_ITERATE_DOUBLE] = "double",
                                             [NSD_ITERATE_SINGLE] = "single",
                                             [NSD_ITERATE_HALF] = "half"};
    nsd_device *device;
    nsd_gauge *gauge;
    PyObject *comm, *shared, *levels;
    nsd_dslash_options dslash;
    nsd_multigrid_options multigrid;
    nsd_solver_options options = {sizeof options, .dslash = &dslash, .multigrid = &multigrid};
    nsd_solver *solver;
    if (!TAKE(HANDLE(device), HANDLE(gauge), ARG(comm), ARG(shared), ARG(levels),
              ARG(options.kappa), ARG(options.csw), CHOICE(options.method, methods),
              CHOICE(options.precision, iterations), ARG(options.tolerance),
              ARG(options.max_iterations)) ||
        !take_dslash_options(shared, &dslash) || !take_multigrid_options(levels, &multigrid) ||
        !CALL(nsd_solver_create(device, gauge, &options, &solver)))
        return NULL;
    return new_handle(&solver_kind, solver, PyTuple_GetItem(args, 0), comm);
}

FUNCTION(solver_set_kappa)
{
    nsd_solver *solver;
    double kappa;
    return none_if(TAKE(HANDLE(solver), ARG(kappa)) && CALL(nsd_solver_set_kappa(solver, kappa)));
}

FUNCTION(solver_set_gauge)
{
    nsd_solver *solver;
    nsd_gauge *gauge;
    return none_if(TAKE(HANDLE(solver), HANDLE(gauge)) &&
                   CALL(nsd_solver_set_gauge(solver, gauge)));
}

/* The three arrays have one precision. */
FUNCTION(solve)
{
    nsd_solver *solver;
    output_field x;
    input_field b, guess;
    nsd_solve_options options = NSD_SOLVE_OPTIONS_INIT;
    if (!TAKE(HANDLE(solver), ARG(x), ARG(b), ARG(guess), ARG(options.tolerance)))
        return NULL;
    options.guess = guess.data;
    return none_if(CALL(
        nsd_solve_with(solver, x.data, b.data, NSD_ORDER_LEXICOGRAPHIC, x.precision, &options)));
}

FUNCTION(solver_apply)
{
    nsd_solver *solver;
    output_field out;
    input_field psi;
    bool dagger;
    return none_if(TAKE(HANDLE(solver), ARG(out), ARG(psi), ARG(dagger)) &&
                   CALL(nsd_solver_apply(solver, out.data, psi.data, NSD_ORDER_LEXICOGRAPHIC,
                                         out.precision, dagger)));
}

FUNCTION(solve_info)
{
    nsd_solver *solver;
    unsigned rhs;
    if (!TAKE(HANDLE(solver), ARG(rhs)))
        return NULL;
    const nsd_solve_info *info = nsd_solver_get_rhs_info(solver, rhs);
    if (!info)
        return PyErr_Format(PyExc_IndexError, "there is no right-hand side %u", rhs);
    return RECORD(MEMBER(info, true_residual), MEMBER(info, iterations), MEMBER(info, seconds),
                  MEMBER(info, setup_seconds), NAMED(info, method, methods),
                  NAMED(info, precision, precisions));
}

FUNCTION(pion_correlator)
{
    nsd_solver *solver;
    output_bytes correlator;
    nsd_correlator_options options = NSD_CORRELATOR_OPTIONS_INIT;
    return none_if(TAKE(HANDLE(solver), ARG(correlator), ARG(options.source)) &&
                   CALL(nsd_pion_correlator(solver, &options, correlator.data,
                                            correlator.bytes / sizeof(double))));
}

PyMethodDef solver_functions[] = {LISTED(dslash_create),
                                  LISTED(spinor_create),
                                  LISTED(dslash_apply),
                                  LISTED(solver_create),
                                  LISTED(solver_set_kappa),
                                  LISTED(solver_set_gauge),
                                  LISTED(solve),
                                  LISTED(solver_apply),
                                  LISTED(solve_info),
                                  LISTED(pion_correlator),
                                  {0}};
