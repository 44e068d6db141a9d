/* Makes the configurations in turn. Each follows from the one before, be it new or read back. */
#include "host/cli/generate.h"

#include "host/cli/gauge_source.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdio.h>

enum {
    MAX_HISTORY = 1000
};

typedef struct {
    cli_run *run;
    generate_request request;
    nsd_gauge *field; /* NULL before the first configuration */
    uint64_t step;    /* that led to the field */
    /* Of the configuration in hand. */
    generate_target target;
    bool resumed;
    double seconds;
    json_t *steps, *plaquettes;
} generation;

static void on_step(void *context, uint64_t step, double plaquette)
{
    const generation *job = context;
    const generate_request *request = &job->request;
    const uint64_t last = request->thermalize + (request->count - 1) * request->separation;
    const uint64_t stride = nsd_divide_up(job->target.step - job->step, MAX_HISTORY);
    if ((job->target.step - step) % stride == 0 && isfinite(plaquette)) {
        json_array_append_new(job->steps, json_integer((json_int_t)step));
        json_array_append_new(job->plaquettes, json_real(plaquette));
    }
    char line[96];
    snprintf(line, sizeof line, "step %ju of %ju, plaquette %.6f", (uintmax_t)step, (uintmax_t)last,
             plaquette);
    cli_progress(line, (double)step / (double)last);
}

static nsd_status advance(generation *job)
{
    const generate_request *request = &job->request;
    if (!job->field)
        NSD_TRY(request->hot
                    ? nsd_gauge_create_random(&request->lattice, request->chain.seed, &job->field)
                    : nsd_gauge_create_unit(&request->lattice, &job->field));
    if (job->target.step == job->step)
        return NSD_OK;
    nsd_heat_bath_options options = request->chain;
    options.steps_done = job->step;
    options.steps = (unsigned)(job->target.step - job->step);
    options.progress = on_step;
    options.progress_context = job;
    nsd_gauge *next;
    const double start = nsd_now();
    NSD_TRY(nsd_heat_bath(job->run->device, job->field, &options, &next));
    job->seconds = nsd_now() - start;
    nsd_gauge_destroy(job->field);
    job->field = next;
    return NSD_OK;
}

static nsd_status make_or_read(generation *job)
{
    cli_run *run = job->run;
    job->resumed =
        job->request.resume && nsd_comm_rank(run->comm) == 0 && generate_is_done(&job->target);
    NSD_TRY(nsd_comm_broadcast(run->comm, 0, &job->resumed, sizeof job->resumed));
    if (job->resumed) {
        const nsd_gauge_load_options options = {sizeof options, cli_gauge_progress,
                                                .progress_context = "checking a configuration"};
        nsd_gauge_destroy(job->field);
        return nsd_gauge_load(job->target.path, &job->request.lattice, &options, &job->field);
    }
    const nsd_gauge_save_options options = {sizeof options, cli_gauge_progress,
                                            "writing a configuration", job->request.format,
                                            .label = job->target.label};
    NSD_TRY(advance(job));
    return nsd_gauge_save(job->field, job->target.path, &options);
}

static nsd_status report(const generation *job, unsigned index)
{
    const generate_request *request = &job->request;
    const double plaquette = nsd_gauge_get_info(job->field)->plaquette;
    if (cli_prints_text(job->run)) {
        char seconds[32] = "kept";
        if (!job->resumed)
            snprintf(seconds, sizeof seconds, "%.3g", job->seconds);
        if (index == 0)
            printf("%-7s%-12s%-16s%-10s%s\n", "index", "step", "plaquette", "seconds", "file");
        printf("%-7u%-12ju%-16.10f%-10s%s\n", index, (uintmax_t)job->step, plaquette, seconds,
               job->target.path);
        fflush(stdout);
    }
    json_t *result = json_pack("{s:o, s:f, s:i, s:I, s:b, s:o, s:f, s:s, s:O, s:O}", "file",
                               json_text(job->target.path), "plaquette", plaquette, "index",
                               (int)index, "step", (json_int_t)job->step, "resumed", job->resumed,
                               "lattice", json_extent(request->lattice.extent), "beta",
                               request->chain.beta, "label", job->target.label, "history_steps",
                               job->steps, "history_plaquettes", job->plaquettes);
    json_set_figure(result, "seconds", job->resumed ? NAN : job->seconds, "an earlier run made it");
    return cli_add_result(job->run, result);
}

static nsd_status make_configuration(generation *job, unsigned index)
{
    const nsd_comm *comm = job->run->comm;
    NSD_TRY(nsd_comm_agree(comm, generate_find_target(&job->request, index, &job->target)));
    NSD_TRY(make_or_read(job));
    job->step = job->target.step;
    NSD_TRY(nsd_comm_agree(comm, report(job, index)));
    cli_secure_results(job->run);
    return NSD_OK;
}

static nsd_status declare_plots(cli_run *run)
{
    json_t *plots = json_pack("[{s:s, s:s, s:s, s:s}, {s:s, s:s, s:s, s:s, s:s, s:s, s:s}]",
                              "title", "Plaquette of each configuration", "kind", "lines", "x",
                              "step", "y", "plaquette", "title", "Plaquette after each step",
                              "kind", "lines", "x", "history_steps", "x_label", "step", "y",
                              "history_plaquettes", "y_label", "plaquette", "series", "beta");
    NSD_REQUIRE_MEMORY(json_object_set_new(run->document, "plots", plots) == 0);
    return NSD_OK;
}

static nsd_status run_generate(cli_run *run)
{
    generation job = {.run = run};
    NSD_TRY(nsd_comm_agree(run->comm, generate_read_request(run, &job.request)));
    NSD_TRY(nsd_comm_agree(run->comm, generate_check_files(run, &job.request)));
    NSD_TRY(cli_open_device(run));
    nsd_status status = nsd_comm_agree(run->comm, declare_plots(run));
    for (unsigned index = 0; index < job.request.count && status == NSD_OK; index++) {
        job.steps = json_array();
        job.plaquettes = json_array();
        status = make_configuration(&job, index);
        json_decref(job.steps);
        json_decref(job.plaquettes);
    }
    nsd_gauge_destroy(job.field);
    return status;
}

const cli_command generate_command = {
    .name = "generate",
    .summary = "Make quenched gauge configurations with a heat bath",
    .operands = "",
    .options = generate_options,
    .run = run_generate,
};
