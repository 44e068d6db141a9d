#include "host/cli/solve.h"

#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A task is one configuration at one kappa. */
typedef struct {
    solve_request request;
    solve_session session;
    unsigned failures, unsaved;
} task_list;

static unsigned task_count(const solve_request *request)
{
    return request->configuration_count * request->kappa_count;
}

/* Puts the task's name before an error message, unless it is there already. */
static nsd_status name_in_error(const solve_request *request, unsigned index, nsd_status status)
{
    const char *configuration = request->configurations[index];
    const size_t length = strlen(configuration);
    const char *message = nsd_last_error();
    if (status == NSD_OK || (!strncmp(message, configuration, length) && message[length] == ':'))
        return status;
    if (request->kappa_count > 1)
        return NSD_FAIL(status, "%.512s, kappa %.15g: %s", configuration, request->solver.kappa,
                        message);
    return NSD_FAIL(status, "%.512s: %s", configuration, message);
}

/* A failure to save is no failure here: it goes to `unsaved`. */
static nsd_status solve_and_report(task_list *tasks, json_t *gauge, unsigned index,
                                   nsd_failure *unsaved)
{
    cli_run *run = tasks->session.run;
    solve_outcome outcome = {.index = index};
    nsd_status status = solve_configuration(&tasks->session, &outcome);
    if (status == NSD_OK)
        status = nsd_comm_agree(run->comm, solve_report(run, &tasks->request, &outcome));
    const json_t *results = json_object_get(run->document, "results");
    if (status == NSD_OK)
        solve_keep(run, &tasks->request, gauge, &outcome,
                   json_array_get(results, json_array_size(results) - 1));
    free(outcome.correlator);
    *unsaved = outcome.saving.failure;
    return name_in_error(&tasks->request, index, status);
}

static nsd_status resume(cli_run *run, const solve_request *request, json_t *gauge, unsigned index,
                         bool *resumed)
{
    json_t *kept = solve_find_kept(request, gauge, index);
    *resumed = kept != NULL;
    NSD_TRY(
        nsd_comm_agree(run->comm, kept ? solve_report_kept(run, request, index, kept) : NSD_OK));
    return nsd_comm_broadcast(run->comm, 0, resumed, sizeof *resumed);
}

/* Among several, a task that fails, even by not fitting the options, does not stop the others. */
static nsd_status run_task(task_list *tasks, json_t *gauge, unsigned index)
{
    cli_run *run = tasks->session.run;
    const solve_request *request = &tasks->request;
    const bool is_alone = task_count(request) == 1;
    bool resumed = false;
    if (request->resume)
        NSD_TRY(resume(run, request, gauge, index, &resumed));
    nsd_failure unsaved = {0};
    const nsd_status status = resumed ? NSD_OK : solve_and_report(tasks, gauge, index, &unsaved);
    if (status != NSD_OK && !(is_alone && status == NSD_BAD_ARGUMENT))
        NSD_TRY(
            nsd_comm_agree(run->comm, solve_report_failure(run, request, index, nsd_last_error())));
    if (is_alone) {
        NSD_TRY(status);
        NSD_REQUIRE(unsaved.status == NSD_OK, NSD_IO_ERROR,
                    "the correlator is complete, but the propagator is not saved: %s",
                    unsaved.message);
        return NSD_OK;
    }
    if (status != NSD_OK || unsaved.status != NSD_OK)
        cli_note(run, "%s", status != NSD_OK ? nsd_last_error() : unsaved.message);
    tasks->failures += status != NSD_OK;
    tasks->unsaved += unsaved.status != NSD_OK;
    cli_secure_results(run);
    return NSD_OK;
}

static nsd_status run_tasks(task_list *tasks)
{
    solve_request *request = &tasks->request;
    for (unsigned index = 0; index < request->configuration_count; index++) {
        json_t *gauge = solve_identify_gauge(request, index);
        nsd_status status = NSD_OK;
        for (unsigned k = 0; k < request->kappa_count && status == NSD_OK; k++) {
            solve_choose_kappa(request, k);
            status = run_task(tasks, gauge, index);
        }
        json_decref(gauge);
        NSD_TRY(status);
    }
    NSD_REQUIRE(tasks->failures == 0, NSD_BAD_DATA, "%u of %u %s gave no result", tasks->failures,
                task_count(request),
                request->kappa_count > 1 ? "pairs of a configuration and a kappa"
                                         : "configurations");
    NSD_REQUIRE(tasks->unsaved == 0, NSD_IO_ERROR,
                "the correlators are complete, but %u of %u propagators are not saved",
                tasks->unsaved, task_count(request));
    return NSD_OK;
}

static nsd_status run_solve(cli_run *run)
{
    task_list tasks = {.session = {.run = run, .request = &tasks.request}};
    solve_request *request = &tasks.request;
    NSD_TRY(nsd_comm_agree(run->comm, solve_read_request(run, request)));
    NSD_TRY(nsd_comm_agree(run->comm, solve_check_save_paths(run, request)));
    NSD_TRY(nsd_comm_agree(run->comm, solve_choose_results_folder(run, request)));
    NSD_TRY(cli_open_device(run));
    NSD_TRY(nsd_comm_agree(run->comm, solve_declare_plots(run, request)));
    if (request->made_up)
        cli_note(run,
                 "WARNING: no gauge field was given, so a random one is made up, and the result "
                 "has no physical meaning; name a FILE, or write 'random' to ask for this");
    const nsd_status status = run_tasks(&tasks);
    nsd_solver_destroy(tasks.session.solver);
    solve_forget_unused(run, request);
    return status;
}

const cli_command solve_command = {
    .name = "solve",
    .summary = "Solve for a point-source propagator, and print the pion correlator",
    .operands = "[FILE...]",
    .max_operands = INT_MAX,
    .operand_option = "gauge",
    .options = solve_options,
    .run = run_solve,
};
