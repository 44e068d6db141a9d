#include "bench/experiments/copy.h"
#include "bench/experiments/dslash_subject.h"
#include "host/cli/gauge_source.h"
#include "host/cli/lattice_options.h"
#include "host/cli/output.h"
#include "host/cli/parse.h"
#include "host/cli/progress.h"
#include "host/cli/table.h"

#include <math.h>
#include <string.h>

static const cli_option dslash_options[] = {
    {"gauge", "FILE|unit|random[:SEED]", "the gauge field (default: random)"},
    {"lattice", "XxYxZxT", "the extents (default: the file's, or a size that suits the device)"},
    {"precision", "double|single|half", "of the links and spinors (default: single)"},
    {"rhs", "N", "right-hand sides in each application (default: 1)"},
    {"boundary", "periodic|antiperiodic|dirichlet",
     "the quarks' boundary condition in time (default: periodic)"},
    CLI_LATTICE_OPTIONS,
    {"self-exchange", "AXES", "cut these of xyzt, even where a rank then sends to itself by MPI"},
    BENCH_COUNTERS_OPTION,
    {"quick", NULL, "time briefly: for checking the result rather than the speed"},
    {0},
};

enum {
    DSLASH,
    COPY,
    SUBJECTS
};

/* NaN for a figure that is null. */
static double figure(const json_t *result, const char *key)
{
    const json_t *value = json_object_get(result, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text(const json_t *result, const char *key)
{
    return json_string_value(json_object_get(result, key));
}

static void add_set_up(cli_table *table, const cli_run *run, const dslash_job *job,
                       const json_t *result)
{
    const nsd_gauge_info *gauge = nsd_gauge_get_info(job->gauge);
    const nsd_dslash_info *info = nsd_dslash_get_info(job->dslash);
    table_row(table, "device\t%s", nsd_device_get_info(run->device)->name);
    table_row(table, "gauge field\t%s, %s, plaquette %.6g", text(result, "gauge"),
              nsd_extent_label(gauge->extent).chars, gauge->plaquette);
    table_row(table, "operator\t%s precision, %u real numbers stored per link",
              text(result, "precision"), info->link_reals);
    cli_add_placement_row(table, info->placement);
    if (info->rhs > 1)
        table_row(table, "right-hand sides\t%u per application", info->rhs);
    if (info->halo_bytes)
        table_row(table, "grid\t%s, %s of halo per rank", nsd_extent_label(info->grid).chars,
                  nsd_bytes_label(info->halo_bytes).chars);
}

static void print_result(const cli_run *run, const bench_subject *dslash, const json_t *result)
{
    const dslash_job *job = dslash->context;
    cli_table table = {0};
    add_set_up(&table, run, job, result);
    table_row(&table, "time\t%.1f us per application (timings vary by %.1f%%)",
              1e6 * dslash->seconds, 100 * dslash->spread);
    table_row(&table, "speed\t%.1f GFLOP/s", figure(result, "gflops"));
    if (isnan(figure(result, "roofline")))
        table_row(&table, "efficiency\tnot measured: %s", text(result, "roofline_reason"));
    else
        table_row(
            &table,
            "efficiency\t%.0f%% of the memory-bandwidth limit (a plain copy reaches %.1f GB/s)",
            100 * figure(result, "roofline"), figure(result, "copy_gigabytes_per_second"));
    if (!isnan(figure(result, "joules_per_site")))
        table_row(&table, "in a long run\t%.1f us per application, and %.1f nJ per site",
                  1e6 * dslash->sustained_seconds, 1e9 * figure(result, "joules_per_site"));
    table_row(&table, "error\t%.1e relative to a reference computed on the host, on %ju sites",
              job->error, (uintmax_t)job->sites_checked);
    table_row(&table, "|result|^2\t%.15g", job->norm2);
    bench_tabulate_counters(&table, run, result, "");
    table_print(&table, stdout);
}

static const char *gauge_source(const cli_run *run)
{
    const char *source = cli_value(run, "gauge");
    return source ? source : "random";
}

static nsd_status report(cli_run *run, const char *source, const bench_subject subjects[SUBJECTS],
                         uint64_t device_bytes)
{
    const bench_subject *dslash = &subjects[DSLASH];
    const dslash_job *job = dslash->context;
    json_t *result =
        json_pack("{s:o, s:f, s:f, s:b, s:I, s:I}", "gauge", json_text(source), "plaquette",
                  nsd_gauge_get_info(job->gauge)->plaquette, "spread", dslash->spread, "verified",
                  dslash->verified, "sites_checked", (json_int_t)job->sites_checked, "device_bytes",
                  (json_int_t)device_bytes);
    bench_set_dslash_figures(result, dslash, &subjects[COPY]);
    bench_set_figures(result, dslash);
    NSD_TRY(cli_add_result(run, result));
    if (cli_prints_text(run))
        print_result(run, dslash, result);
    for (int i = 0; i < SUBJECTS; i++)
        NSD_REQUIRE(!subjects[i].wrong, NSD_BAD_DATA, "%s", subjects[i].reason);
    return NSD_OK;
}

static nsd_status measure(const bench_session *session, const cli_lattice_options *options,
                          const nsd_gauge *gauge, bench_subject subjects[SUBJECTS])
{
    cli_run *run = session->run;
    cli_progress("preparing the operator", -1);
    NSD_TRY(bench_dslash_subject(run->device, gauge, &options->dslash, &subjects[DSLASH]));
    const uint64_t device_bytes = nsd_device_peak_bytes(run->device);
    const dslash_job *job = subjects[DSLASH].context;
    cli_note_fallbacks(run, &options->dslash, nsd_dslash_get_info(job->dslash),
                       nsd_gauge_get_info(gauge));
    subjects[DSLASH].wants_energy = true;
    NSD_TRY(bench_copy_subject(session, &subjects[COPY]));
    NSD_TRY(bench_measure(session, "timing the Dslash", subjects, SUBJECTS));
    return report(run, gauge_source(run), subjects, device_bytes);
}

static nsd_status read_self_exchange(cli_run *run, cli_lattice_options *options)
{
    static const char letters[] = "xyzt";
    const char *axes = cli_value(run, "self-exchange");
    if (!axes)
        return NSD_OK;
    NSD_REQUIRE(*axes && strspn(axes, letters) == strlen(axes), NSD_BAD_ARGUMENT,
                "--self-exchange takes letters of '%s', not '%s'", letters, axes);
    for (; *axes; axes++)
        options->dslash.self_exchange |= 1U << (strchr(letters, *axes) - letters);
    if (!run->comm)
        NSD_TRY(cli_join_self(&run->comm));
    options->lattice.comm = run->comm;
    return NSD_OK;
}

static nsd_status run_dslash(cli_run *run)
{
    const bench_session session = {.run = run, .quick = cli_value(run, "quick") != NULL};
    cli_lattice_options options;
    static const nsd_precision precisions[] = {NSD_DOUBLE, NSD_SINGLE, NSD_HALF};
    unsigned precision = 1;
    uint64_t rhs = 1;
    NSD_TRY(cli_read_lattice_options(run, NSD_PERIODIC, &options));
    NSD_TRY(
        parse_choice("precision", cli_value(run, "precision"), "double|single|half", &precision));
    NSD_TRY(parse_count("rhs", cli_value(run, "rhs"), 1, NSD_MAX_RHS, &rhs));
    options.dslash.precision = precisions[precision];
    options.dslash.rhs = (unsigned)rhs;
    NSD_TRY(read_self_exchange(run, &options));
    NSD_TRY(cli_open_device(run));
    if (!cli_value(run, "lattice") && !cli_gauge_is_file(gauge_source(run)))
        bench_suitable_lattice(&session, options.lattice.extent);

    nsd_gauge *gauge;
    bench_subject subjects[SUBJECTS] = {0};
    NSD_TRY(cli_load_gauge(run, gauge_source(run), &options.lattice, &gauge));
    const nsd_status status = measure(&session, &options, gauge, subjects);
    bench_release(subjects, SUBJECTS);
    nsd_gauge_destroy(gauge);
    return status;
}

const cli_command dslash_command = {
    .name = "dslash",
    .summary = "Time the Wilson Dslash on a gauge field, and check its result",
    .operands = "",
    .options = dslash_options,
    .run = run_dslash,
};
