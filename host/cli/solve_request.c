#include "host/cli/gauge_source.h"
#include "host/cli/parse.h"
#include "host/cli/solve.h"
#include "host/lattice/grid/geometry.h"
#include "host/lattice/multigrid/settings.h"
#include "host/runtime/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const cli_option solve_options[] = {
    {"kappa", "K[,K...]", "the hopping parameters; this or --mass is required"},
    {"mass", "M", "the bare mass: kappa = 1 / (2 (4 + M))"},
    {"csw", "C", "the clover coefficient (default: 0)"},
    {"gauge", "FILE|unit|random[:SEED]",
     "another way to give a configuration (default: a made-up random field)"},
    {"lattice", "XxYxZxT", "the extents (default: the file's, or 8x8x8x16)"},
    {"source", "X,Y,Z,T", "the site of the point source (default: 0,0,0,0)"},
    {"axis", "x|y|z|t", "the direction of the correlator (default: t)"},
    {"tolerance", "R", "the limit on the residual |b - M x| / |b| (default: 1e-12)"},
    {"max-iterations", "N", "the limit for each solve (default: 10000)"},
    {"method", "auto|cg|bicgstab|multigrid",
     "the solver (default: auto: BiCGStab, then multigrid if that is slow, or CG)"},
    {"mg-block", "XxYxZxT", "multigrid's blocks (default: 4^4, or the nearest that fit)"},
    {"mg-block2", "XxYxZxT", "those of a third level (default: 2^4 on a large lattice)"},
    {"mg-levels", "2|3", "multigrid's levels (default: by the lattice's size)"},
    {"mg-vectors", "N", "multigrid's test vectors, a multiple of 4 (default: 24)"},
    {"mg-passes", "N", "of multigrid's set-up (default: 3)"},
    {"mg-smoother", "N", "steps of multigrid's smoother (default: 8)"},
    {"precision", "mixed|double|single|half",
     "of the iterations (default: mixed); results are always in double"},
    {"rhs", "1|2|3|4|6|12", "sources solved together (default: as many as fit the device)"},
    {"blas", "auto|fused|clblast",
     "vector operations by nearside's kernels or by CLBlast (default: auto)"},
    {"save", "FILE|FOLDER", "write the propagator; FILE may hold {name}, {index} and {kappa}"},
    {"save-precision", "double|single", "of the saved propagator (default: double)"},
    {"resume", NULL, "take the results that an earlier run has kept, and solve only the others"},
    {"results", "FOLDER", "where each result is kept for --resume (default: the cache folder)"},
    {"boundary", "antiperiodic|periodic|dirichlet",
     "the quarks' boundary condition in time (default: antiperiodic)"},
    CLI_LATTICE_OPTIONS,
    {0},
};

static nsd_status read_real(const cli_run *run, const char *option, double *real)
{
    return parse_reals(option, cli_value(run, option), 1, real);
}

static nsd_status read_choice(const cli_run *run, const char *option, const char *choices,
                              unsigned *index)
{
    return parse_choice(option, cli_value(run, option), choices, index);
}

static bool is_whole(double number, double min, double max)
{
    return number >= min && number <= max && number == floor(number);
}

static nsd_status read_kappas(const char *text, solve_request *request)
{
    request->kappa_count = 1;
    for (const char *c = text; *c; c++)
        request->kappa_count += *c == ',';
    NSD_REQUIRE(request->kappa_count <= SOLVE_MAX_KAPPAS, NSD_BAD_ARGUMENT,
                "--kappa takes at most %d values", SOLVE_MAX_KAPPAS);
    NSD_TRY(parse_reals("kappa", text, request->kappa_count, request->kappas));
    for (unsigned i = 0; i < request->kappa_count; i++) {
        NSD_REQUIRE(request->kappas[i] > 0, NSD_BAD_ARGUMENT,
                    "--kappa '%s': give a number above 0, or several with commas between them",
                    text);
        for (unsigned j = 0; j < i; j++)
            NSD_REQUIRE(request->kappas[j] != request->kappas[i], NSD_BAD_ARGUMENT,
                        "--kappa '%s' has %.15g twice", text, request->kappas[i]);
    }
    return NSD_OK;
}

static nsd_status read_mass(const char *text, solve_request *request)
{
    double mass = 0;
    NSD_TRY(parse_reals("mass", text, 1, &mass));
    NSD_REQUIRE(mass > -4, NSD_BAD_ARGUMENT, "--mass '%s': give a number above -4", text);
    request->kappas[request->kappa_count++] = nsd_kappa_from_mass(mass);
    return NSD_OK;
}

static nsd_status read_action(const cli_run *run, solve_request *request)
{
    const char *kappa = cli_value(run, "kappa"), *mass = cli_value(run, "mass");
    NSD_REQUIRE(kappa || mass, NSD_BAD_ARGUMENT,
                "solve needs --kappa or --mass, such as --kappa 0.125");
    NSD_REQUIRE(!kappa || !mass, NSD_BAD_ARGUMENT, "give --kappa or --mass, not both");
    NSD_TRY(kappa ? read_kappas(kappa, request) : read_mass(mass, request));
    return read_real(run, "csw", &request->solver.csw);
}

static nsd_status read_limits(const cli_run *run, nsd_solver_options *solver)
{
    double iterations = 10000;
    solver->tolerance = 1e-12;
    NSD_TRY(read_real(run, "tolerance", &solver->tolerance));
    NSD_REQUIRE(solver->tolerance > 0 && solver->tolerance < 1, NSD_BAD_ARGUMENT,
                "--tolerance '%s': give a number between 0 and 1, such as 1e-10",
                cli_value(run, "tolerance"));
    NSD_REQUIRE(read_real(run, "max-iterations", &iterations) == NSD_OK &&
                    is_whole(iterations, 1, INT_MAX),
                NSD_BAD_ARGUMENT, "--max-iterations '%s': give a whole number from 1 to %d",
                cli_value(run, "max-iterations"), INT_MAX);
    solver->max_iterations = (unsigned)iterations;
    return NSD_OK;
}

static nsd_status read_algorithm(const cli_run *run, nsd_solver_options *solver)
{
    unsigned method = NSD_METHOD_AUTO, precision = NSD_ITERATE_MIXED, blas = NSD_BLAS_AUTO;
    NSD_TRY(read_choice(run, "method", "auto|cg|bicgstab|multigrid", &method));
    NSD_TRY(read_choice(run, "precision", "mixed|double|single|half", &precision));
    NSD_TRY(read_choice(run, "blas", "auto|fused|clblast", &blas));
    NSD_REQUIRE(precision != NSD_ITERATE_HALF || blas != NSD_BLAS_CLBLAST, NSD_BAD_ARGUMENT,
                "--blas clblast cannot work in --precision half");
    solver->method = (nsd_method)method;
    solver->precision = (nsd_iteration_precision)precision;
    solver->blas = (nsd_blas)blas;
    return read_limits(run, solver);
}

static nsd_status read_setting(const cli_run *run, const char *option, unsigned *setting)
{
    uint64_t count = 0;
    NSD_TRY(parse_count(option, cli_value(run, option), 1, INT_MAX, &count));
    *setting = (unsigned)count;
    return NSD_OK;
}

static nsd_status read_multigrid(const cli_run *run, solve_request *request)
{
    nsd_multigrid_options *options = &request->multigrid;
    const nsd_method method = request->solver.method;
    for (const cli_option *option = solve_options; option->name; option++)
        NSD_REQUIRE(method == NSD_METHOD_AUTO || method == NSD_METHOD_MULTIGRID ||
                        strncmp(option->name, "mg-", 3) != 0 || !cli_value(run, option->name),
                    NSD_BAD_ARGUMENT, "--%s needs --method multigrid or auto", option->name);
    options->size = sizeof *options;
    NSD_TRY(parse_extent("mg-block", cli_value(run, "mg-block"), options->block[0]));
    NSD_TRY(parse_extent("mg-block2", cli_value(run, "mg-block2"), options->block[1]));
    NSD_TRY(read_setting(run, "mg-levels", &options->levels));
    NSD_TRY(read_setting(run, "mg-vectors", &options->vectors));
    NSD_TRY(read_setting(run, "mg-passes", &options->setup_passes));
    NSD_TRY(read_setting(run, "mg-smoother", &options->smoother_steps));
    return nsd_check_multigrid_options(options);
}

static nsd_status read_rhs(const cli_run *run, unsigned *rhs)
{
    static const unsigned counts[] = {1, 2, 3, 4, 6, 12, 0};
    unsigned choice = NSD_COUNT_OF(counts) - 1;
    NSD_TRY(read_choice(run, "rhs", "1|2|3|4|6|12", &choice));
    *rhs = counts[choice];
    return NSD_OK;
}

static nsd_status read_source(const cli_run *run, solve_request *request)
{
    const char *text = cli_value(run, "source");
    double at[NSD_AXES] = {0};
    NSD_TRY(parse_reals("source", text, NSD_AXES, at));
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        NSD_REQUIRE(is_whole(at[axis], 0, NSD_MAX_EXTENT), NSD_BAD_ARGUMENT,
                    "--source '%s': give a site's four coordinates, which count from 0", text);
        request->source[axis] = (unsigned)at[axis];
    }
    request->axis = NSD_T;
    return read_choice(run, "axis", "x|y|z|t", &request->axis);
}

static nsd_status read_saving(const cli_run *run, solve_request *request)
{
    unsigned single = 0;
    request->save = cli_value(run, "save");
    NSD_TRY(read_choice(run, "save-precision", "double|single", &single));
    NSD_REQUIRE(request->save || !cli_value(run, "save-precision"), NSD_BAD_ARGUMENT,
                "--save-precision describes the file to write: add --save FILE");
    request->save_single = single;
    return NSD_OK;
}

nsd_status solve_check_source(const solve_request *request, const unsigned extent[4])
{
    const unsigned *at = request->source;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        NSD_REQUIRE(at[axis] < extent[axis], NSD_BAD_ARGUMENT,
                    "--source %u,%u,%u,%u is outside the %s lattice: coordinates count from 0",
                    at[NSD_X], at[NSD_Y], at[NSD_Z], at[NSD_T], nsd_extent_label(extent).chars);
    return NSD_OK;
}

nsd_lattice solve_lattice_for(const solve_request *request, unsigned index)
{
    static const unsigned small[NSD_AXES] = {8, 8, 8, 16};
    nsd_lattice lattice = request->shared.lattice;
    if (!lattice.extent[NSD_X] && !cli_gauge_is_file(request->configurations[index]))
        memcpy(lattice.extent, small, sizeof small);
    return lattice;
}

/* Makes the checks that need no file to be opened. */
static nsd_status check_configuration(const solve_request *request, unsigned index)
{
    const nsd_lattice lattice = solve_lattice_for(request, index);
    nsd_box box;
    NSD_TRY(cli_check_gauge_source(request->configurations[index]));
    if (!lattice.extent[NSD_X])
        return NSD_OK;
    NSD_TRY(nsd_lattice_local_box(&lattice, &box));
    return solve_check_source(request, lattice.extent);
}

nsd_status solve_read_request(const cli_run *run, solve_request *request)
{
    static char *const by_default[] = {"random"};
    *request = (solve_request){
        .configurations = run->operand_count ? run->operands : by_default,
        .configuration_count = run->operand_count ? (unsigned)run->operand_count : 1,
        .made_up = run->operand_count == 0,
        .no_verify = cli_value(run, "no-verify") != NULL,
        .resume = cli_value(run, "resume") != NULL,
        .solver = NSD_SOLVER_OPTIONS_INIT,
    };
    NSD_TRY(read_action(run, request));
    NSD_TRY(read_algorithm(run, &request->solver));
    NSD_TRY(read_multigrid(run, request));
    NSD_TRY(cli_read_lattice_options(run, NSD_ANTIPERIODIC, &request->shared));
    NSD_TRY(read_rhs(run, &request->shared.dslash.rhs));
    NSD_TRY(read_source(run, request));
    NSD_TRY(read_saving(run, request));
    for (unsigned index = 0; index < request->configuration_count; index++)
        NSD_TRY(check_configuration(request, index));
    return NSD_OK;
}

const char *solve_boundary_name(const solve_request *request)
{
    static const char *const names[] = {[NSD_PERIODIC] = "periodic",
                                        [NSD_ANTIPERIODIC] = "antiperiodic",
                                        [NSD_DIRICHLET] = "dirichlet"};
    return names[request->shared.dslash.time_boundary];
}

solve_label solve_operator_label(const solve_request *request)
{
    const double *angle = request->shared.dslash.twist;
    char twist[128] = "";
    if (cli_is_twisted(&request->shared.dslash))
        snprintf(twist, sizeof twist, ", twist %.12g,%.12g,%.12g,%.12g pi", angle[NSD_X] / M_PI,
                 angle[NSD_Y] / M_PI, angle[NSD_Z] / M_PI, angle[NSD_T] / M_PI);
    solve_label label;
    snprintf(label.chars, sizeof label.chars, "kappa %.15g, csw %.15g, %s in t%s",
             request->solver.kappa, request->solver.csw, solve_boundary_name(request), twist);
    return label;
}
