#include "host/cli/solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A failure to load a file names it already. */
static nsd_status naming(const char *configuration, nsd_status status)
{
    const size_t length = strlen(configuration);
    const char *message = nsd_last_error();
    if (status == NSD_OK || (!strncmp(message, configuration, length) && message[length] == ':'))
        return status;
    return NSD_FAIL(status, "%.512s: %s", configuration, message);
}

static nsd_status solve_and_report(cli_run *run, const solve_request *request, unsigned index)
{
    solve_outcome outcome = {.index = index};
    nsd_status status = solve_configuration(run, request, &outcome);
    if (status == NSD_OK)
        status = nsd_comm_agree(run->comm, solve_report(run, request, &outcome));
    free(outcome.correlator);
    return naming(request->configurations[index], status);
}

static nsd_status record_failure(cli_run *run, const solve_request *request, unsigned index)
{
    return nsd_comm_agree(run->comm, solve_report_failure(run, request, index, nsd_last_error()));
}

static nsd_status solve_one(cli_run *run, const solve_request *request)
{
    const nsd_status status = solve_and_report(run, request, 0);
    if (status != NSD_OK && status != NSD_BAD_ARGUMENT)
        NSD_TRY(record_failure(run, request, 0));
    return status;
}

/* Among many, even a configuration that does not suit the options costs only its own result. */
static nsd_status solve_many(cli_run *run, const solve_request *request)
{
    unsigned failures = 0;
    for (unsigned index = 0; index < request->configuration_count; index++) {
        if (solve_and_report(run, request, index) != NSD_OK) {
            failures++;
            cli_note(run, "%s", nsd_last_error());
            NSD_TRY(record_failure(run, request, index));
        }
        cli_secure_results(run);
    }
    NSD_REQUIRE(failures == 0, NSD_BAD_DATA, "%u of %u configurations gave no result", failures,
                request->configuration_count);
    return NSD_OK;
}

static nsd_status run_solve(cli_run *run)
{
    solve_request request;
    NSD_TRY(nsd_comm_agree(run->comm, solve_read_request(run, &request)));
    const bool checks_paths = request.save && nsd_comm_rank(run->comm) == 0;
    NSD_TRY(nsd_comm_agree(run->comm, checks_paths ? solve_check_save_paths(&request) : NSD_OK));
    NSD_TRY(cli_open_device(run));
    NSD_TRY(nsd_comm_agree(run->comm, solve_declare_plots(run, &request)));
    return request.configuration_count == 1 ? solve_one(run, &request) : solve_many(run, &request);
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
