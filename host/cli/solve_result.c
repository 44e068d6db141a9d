#include "bench/experiments/dslash_subject.h"
#include "host/cli/output.h"
#include "host/cli/solve.h"
#include "host/cli/table.h"
#include "host/lattice/grid/geometry.h"

#include <math.h>

static const char axis_names[] = "xyzt";

typedef struct {
    const double *values; /* from the source's slice on, around the lattice */
    unsigned count;
    /* With a Dirichlet or open boundary, how many come before it. The others lie behind the
     * source. Otherwise 0. */
    unsigned before_boundary;
} correlator;

static correlator correlator_of(const solve_request *request, const solve_outcome *outcome)
{
    const nsd_gauge_info *gauge = &outcome->gauge;
    const unsigned count = gauge->extent[request->axis];
    const bool dirichlet =
        request->axis == NSD_T && request->shared.dslash.time_boundary == NSD_DIRICHLET;
    /* Of several boundaries any one serves, since the correlator is zero between them. */
    const unsigned boundary = dirichlet ? count : gauge->open_boundary[request->axis];
    const unsigned before = (boundary + count - 1 - request->source[request->axis]) % count + 1;
    return (correlator){outcome->correlator, count, boundary ? before : 0};
}

static const char *why_undefined(const correlator *c)
{
    return c->before_boundary
               ? "undefined beside the boundary, and where the correlator is zero"
               : "undefined at the source, and where C(n-1) + C(n+1) < 2 C(n) or C(n) is zero";
}

/* Totals over the twelve solves, with the worst residual. */
static nsd_solve_info total_of(const solve_outcome *outcome)
{
    nsd_solve_info total = {0};
    for (const nsd_solve_info *one = outcome->solves;
         one < outcome->solves + NSD_PROPAGATOR_COLUMNS; one++) {
        total.true_residual = fmax(total.true_residual, one->true_residual);
        total.seconds += one->seconds;
        total.setup_seconds += one->setup_seconds;
        total.iterations += one->iterations;
        total.reliable_updates += one->reliable_updates;
    }
    return total;
}

/* Names each method that finished a solve. */
static const char *method_name(const solve_outcome *outcome)
{
    static const char *const names[] = {"cg",
                                        "bicgstab",
                                        "bicgstab and cg",
                                        "multigrid",
                                        "cg and multigrid",
                                        "bicgstab and multigrid",
                                        "bicgstab, cg and multigrid"};
    unsigned used = 0;
    for (unsigned column = 0; column < NSD_PROPAGATOR_COLUMNS; column++)
        used |= 1U << (outcome->solves[column].method - NSD_METHOD_CG);
    return names[used - 1];
}

static const char *precision_name(const solve_request *request)
{
    return request->solver.precision == NSD_ITERATE_DOUBLE ? "double" : "mixed";
}

static bool append_figure(json_t *array, double value)
{
    return json_array_append_new(array, isfinite(value) ? json_real(value) : json_null()) == 0;
}

static bool set_correlator(json_t *result, const correlator *c)
{
    json_t *values = json_array(), *masses = json_array();
    bool complete = true;
    for (unsigned i = 0; i < c->count; i++)
        complete &=
            append_figure(values, c->values[i]) &&
            append_figure(masses, nsd_effective_mass(c->values, c->count, c->before_boundary, i));
    return json_object_update_new(
               result,
               json_pack("{s:o, s:o, s:s, s:s, s:i}", "correlator", values, "effective_mass",
                         masses, "effective_mass_form", c->before_boundary ? "log" : "cosh",
                         "effective_mass_reason", why_undefined(c), "slices_before_boundary",
                         (int)c->before_boundary)) == 0 &&
           complete;
}

static bool set_solves(json_t *result, const solve_outcome *outcome)
{
    const nsd_solve_info total = total_of(outcome);
    const solve_history *history = &outcome->history;
    json_t *lengths = json_array(), *iterations = json_array(), *residuals = json_array();
    bool complete = true;
    for (unsigned column = 0; column < NSD_PROPAGATOR_COLUMNS; column++)
        complete &=
            !json_array_append_new(lengths, json_integer(outcome->solves[column].iterations));
    for (unsigned i = 0; i < history->count; i++)
        complete &= !json_array_append_new(iterations, json_integer(history->iteration[i])) &&
                    append_figure(residuals, history->residual[i]);
    json_t *figures = json_pack(
        "{s:I, s:f, s:f, s:f, s:f, s:f, s:s, s:I, s:o, s:o, s:o}", "iterations",
        (json_int_t)total.iterations, "true_residual", total.true_residual, "seconds",
        total.seconds, "setup_seconds", total.setup_seconds, "load_seconds", outcome->load_seconds,
        "operator_seconds", outcome->operator_seconds, "method", method_name(outcome),
        "reliable_updates", (json_int_t)total.reliable_updates, "iterations_per_solve", lengths,
        "history_iterations", iterations, "history_residuals", residuals);
    return json_object_update_new(result, figures) == 0 && complete;
}

static bool set_request(json_t *result, const solve_request *request)
{
    const double *twist = request->shared.dslash.twist;
    json_t *asked = json_pack(
        "{s:f, s:f, s:s, s:[f, f, f, f], s:o, s:s#, s:f, s:s}", "kappa", request->solver.kappa,
        "csw", request->solver.csw, "boundary", solve_boundary_name(request), "twist",
        twist[NSD_X] / M_PI, twist[NSD_Y] / M_PI, twist[NSD_Z] / M_PI, twist[NSD_T] / M_PI,
        "source", json_extent(request->source), "axis", &axis_names[request->axis], 1, "tolerance",
        request->solver.tolerance, "precision", precision_name(request));
    return json_object_update_new(result, asked) == 0;
}

static json_t *describe_multigrid(const nsd_multigrid_options *used)
{
    return json_pack("{s:[o, o*], s:i, s:i, s:i}", "blocks", json_extent(used->block[0]),
                     used->levels > 2 ? json_extent(used->block[1]) : NULL, "vectors",
                     (int)used->vectors, "setup_passes", (int)used->setup_passes, "smoother_steps",
                     (int)used->smoother_steps);
}

static bool set_fields(json_t *result, const solve_outcome *outcome)
{
    const solve_saving *saving = &outcome->saving;
    if (saving->failure.status != NSD_OK)
        json_set_figure(result, "saved", NAN, saving->failure.message);
    else if (*saving->path)
        json_object_set_new(result, "saved", json_text(saving->path));
    if (outcome->multigrid.levels)
        json_object_set_new(result, "multigrid", describe_multigrid(&outcome->multigrid));
    json_t *used = json_pack(
        "{s:o, s:f, s:s, s:o, s:i, s:i, s:s}", "lattice", json_extent(outcome->gauge.extent),
        "plaquette", outcome->gauge.plaquette, "placement",
        bench_placement_names[outcome->dslash.placement], "grid", json_extent(outcome->dslash.grid),
        "links", (int)outcome->dslash.link_reals, "rhs", (int)outcome->dslash.rhs,
        "iteration_precision", bench_precision_names[outcome->dslash.precision]);
    return json_object_update_new(result, used) == 0;
}

/* The label tells the result's lines from the others' in a plot. */
static json_t *begin_result(const solve_request *request, unsigned index, bool converged)
{
    json_t *gauge = json_text(request->configurations[index]);
    char kappa[48] = "";
    if (request->kappa_count > 1)
        snprintf(kappa, sizeof kappa, ", kappa %.15g", request->solver.kappa);
    return json_pack("{s:o, s:s+, s:b, s:b, s:b}", "gauge", gauge, "label",
                     json_string_value(gauge), kappa, "gauge_made_up", request->made_up,
                     "converged", converged, "resumed", false);
}

static nsd_status end_result(cli_run *run, json_t *result, bool complete)
{
    if (complete)
        return cli_add_result(run, result);
    json_decref(result);
    return NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
}

static void print_summary(const solve_request *request, const solve_outcome *outcome)
{
    const nsd_solve_info total = total_of(outcome);
    const unsigned *at = request->source;
    cli_table table = {0};
    table_row(&table, "gauge field\t%s%s, %s, plaquette %.6g",
              request->configurations[outcome->index],
              request->made_up ? " (MADE UP, as none was given)" : "",
              nsd_extent_label(outcome->gauge.extent).chars, outcome->gauge.plaquette);
    table_row(&table, "operator\t%s; bare mass %.6g", solve_operator_label(request).chars,
              1 / (2 * request->solver.kappa) - 4);
    table_row(&table, "source\ta point at %u,%u,%u,%u", at[NSD_X], at[NSD_Y], at[NSD_Z], at[NSD_T]);
    table_row(&table, "solver\t%s, iterating in %s precision, %u source%s at a time",
              method_name(outcome), bench_precision_names[outcome->dslash.precision],
              outcome->dslash.rhs, outcome->dslash.rhs == 1 ? "" : "s");
    cli_add_placement_row(&table, outcome->dslash.placement);
    if (outcome->dslash.halo_bytes)
        table_row(&table, "grid\t%s", nsd_extent_label(outcome->dslash.grid).chars);
    if (outcome->multigrid.levels)
        table_row(&table, "multigrid\t%u levels, blocks of %s, %u vectors; set up in %.3g s",
                  outcome->multigrid.levels, nsd_extent_label(outcome->multigrid.block[0]).chars,
                  outcome->multigrid.vectors, total.setup_seconds);
    table_row(&table, "%d solves\t%u iterations in %.3g s", NSD_PROPAGATOR_COLUMNS,
              total.iterations, total.seconds);
    table_row(&table, "true residual\t%.1e at worst", total.true_residual);
    if (outcome->saving.failure.status != NSD_OK)
        table_row(&table, "NOT saved\t%s", outcome->saving.failure.message);
    else if (*outcome->saving.path)
        table_row(&table, "saved\t%s", outcome->saving.path);
    table_print(&table, stdout);
}

static void print_correlator(const solve_request *request, const json_t *result)
{
    const json_t *values = json_object_get(result, "correlator");
    const size_t slices = json_array_size(values);
    cli_table table = {0};
    table_row(&table, "n\t%c\tpion correlator\teffective mass (%s)", axis_names[request->axis],
              json_string_value(json_object_get(result, "effective_mass_form")));
    for (size_t n = 0; n < slices; n++) {
        const json_t *mass = json_array_get(json_object_get(result, "effective_mass"), n);
        char mass_text[32] = "-";
        if (json_is_number(mass))
            snprintf(mass_text, sizeof mass_text, "%.8f", json_number_value(mass));
        table_row(&table, "%zu\t%zu\t%.14e\t%s", n, (request->source[request->axis] + n) % slices,
                  json_number_value(json_array_get(values, n)), mass_text);
    }
    putchar('\n');
    table_print(&table, stdout);
    printf("n = 0 is the source's slice. The mass is %s.\n",
           json_string_value(json_object_get(result, "effective_mass_reason")));
    /* A long job that is cut short keeps what it has finished. */
    fflush(stdout);
}

static bool begin_text(const cli_run *run, const solve_request *request, unsigned index)
{
    const bool prints = cli_prints_text(run);
    if (prints && (index > 0 || request->kappa_index > 0))
        putchar('\n');
    return prints;
}

nsd_status solve_report(cli_run *run, const solve_request *request, const solve_outcome *outcome)
{
    const correlator c = correlator_of(request, outcome);
    json_t *result = begin_result(request, outcome->index, true);
    const bool complete = set_correlator(result, &c) && set_solves(result, outcome) &&
                          set_request(result, request) && set_fields(result, outcome);
    if (complete && begin_text(run, request, outcome->index)) {
        print_summary(request, outcome);
        print_correlator(request, result);
    }
    return end_result(run, result, complete);
}

nsd_status solve_report_kept(cli_run *run, const solve_request *request, unsigned index,
                             json_t *result)
{
    if (begin_text(run, request, index)) {
        cli_table table = {0};
        table_row(&table, "gauge field\t%s", request->configurations[index]);
        table_row(&table, "operator\t%s", solve_operator_label(request).chars);
        table_row(&table, "resumed\tan earlier run solved this, to a true residual of %.1e",
                  json_number_value(json_object_get(result, "true_residual")));
        table_print(&table, stdout);
        print_correlator(request, result);
    }
    return end_result(run, result,
                      json_object_update_new(result, begin_result(request, index, true)) == 0 &&
                          json_object_set_new(result, "resumed", json_true()) == 0);
}

nsd_status solve_report_failure(cli_run *run, const solve_request *request, unsigned index,
                                const char *reason)
{
    static const char *const figures[] = {"correlator",    "effective_mass", "iterations",
                                          "true_residual", "seconds",        "history_residuals"};
    json_t *result = begin_result(request, index, false);
    json_object_set_new(result, "reason", json_text(reason));
    for (size_t i = 0; i < NSD_COUNT_OF(figures); i++)
        json_set_figure(result, figures[i], NAN, reason);
    return end_result(run, result, set_request(result, request));
}

static json_t *plot(const char *title, const char *x, const char *x_label, const char *y,
                    const char *y_label, bool log_y)
{
    return json_pack("{s:s, s:s, s:s*, s:s, s:s, s:s, s:s, s:b}", "title", title, "kind", "lines",
                     "x", x, "x_label", x_label, "y", y, "y_label", y_label, "series", "label",
                     "log_y", log_y);
}

nsd_status solve_declare_plots(cli_run *run, const solve_request *request)
{
    char slices[48];
    snprintf(slices, sizeof slices, "slices from the source along %c", axis_names[request->axis]);
    json_t *plots = json_pack(
        "[o, o, o]", plot("Pion correlator", NULL, slices, "correlator", "correlator", true),
        plot("Effective mass", NULL, slices, "effective_mass", "mass in lattice units", false),
        plot("Residual of the longest solve", "history_iterations", "iteration",
             "history_residuals", "relative residual", true));
    NSD_REQUIRE_MEMORY(json_object_set_new(run->document, "plots", plots) == 0);
    return NSD_OK;
}
