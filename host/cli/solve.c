#include "host/cli/solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Puts the configuration's name before an error message, unless it is there already. */
static nsd_status name_in_error(const char *configuration, nsd_status status)
{
    const size_t length = strlen(configuration);
    const char *message = nsd_last_error();
    if (status == NSD_OK || (!strncmp(message, configuration, length) && message[length] == ':'))
        return status;
    return NSD_FAIL(status, "%.512s: %s", configuration, message);
}

/* A failure to save is no failure here: it goes to `unsaved`. */
static nsd_status solve_and_report(cli_run *run, const solve_request *request, unsigned index,
                                   nsd_failure *unsaved)
{
    solve_outcome outcome = {.index = index};
    nsd_status status = solve_configuration(run, request, &outcome);
    if (status == NSD_OK)
        status = nsd_comm_agree(run->comm, solve_report(run, request, &outcome));
    free(outcome.correlator);
    *unsaved = outcome.saving.failure;
    return name_in_error(request->configurations[index], status);
}

static nsd_status record_failure(cli_run *run, const solve_request *request, unsigned index)
{
    return nsd_comm_agree(run->comm, solve_report_failure(run, request, index, nsd_last_error()));
}

static nsd_status solve_one(cli_run *run, const solve_request *request)
{
    nsd_failure unsaved;
    const nsd_status status = solve_and_report(run, request, 0, &unsaved);
    if (status != NSD_OK && status != NSD_BAD_ARGUMENT)
        NSD_TRY(record_failure(run, request, 0));
    NSD_TRY(status);
    NSD_REQUIRE(unsaved.status == NSD_OK, NSD_IO_ERROR,
                "the correlator is complete, but the propagator is not saved: %s", unsaved.message);
    return NSD_OK;
}

/* A configuration that fails, even by not fitting the options, does not stop the others. */
static nsd_status solve_many(cli_run *run, const solve_request *request)
{
    const unsigned count = request->configuration_count;
    unsigned failures = 0, unsaved_count = 0;
    for (unsigned index = 0; index < count; index++) {
        nsd_failure unsaved;
        if (solve_and_report(run, request, index, &unsaved) != NSD_OK) {
            failures++;
            cli_note(run, "%s", nsd_last_error());
            NSD_TRY(record_failure(run, request, index));
        } else if (unsaved.status != NSD_OK) {
            unsaved_count++;
            cli_note(run, "%s", unsaved.message);
        }
        cli_secure_results(run);
    }
    NSD_REQUIRE(failures == 0, NSD_BAD_DATA, "%u of %u configurations gave no result", failures,
                count);
    NSD_REQUIRE(unsaved_count == 0, NSD_IO_ERROR,
                "the correlators are complete, but %u of %u propagators are not saved",
                unsaved_count, count);
    return NSD_OK;
}

static nsd_status run_solve(cli_run *run)
{
    solve_request request;
    NSD_TRY(nsd_comm_agree(run->comm, solve_read_request(run, &request)));
    NSD_TRY(nsd_comm_agree(run->comm, solve_check_save_paths(run, &request)));
    NSD_TRY(cli_open_device(run));
    NSD_TRY(nsd_comm_agree(run->comm, solve_declare_plots(run, &request)));
    if (request.made_up)
        cli_note(run,
                 "WARNING: no gauge field was given, so a random one is made up, and the result "
                 "has no physical meaning; name a FILE, or write 'random' to ask for this");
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
