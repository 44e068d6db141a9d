#include "host/cli/command.h"

#include <stdio.h>
#include <string.h>

static const cli_command *const commands[] = {
    &devices_command, &run_command,   &gauge_command, &generate_command, &dslash_command,
    &solve_command,   &graph_command, &bench_command, &report_command,
};

static void print_overview(void)
{
    puts("Usage: nearside COMMAND [options]\n"
         "Keeps data near the compute that uses it, on any OpenCL device.\n");
    for (size_t i = 0; i < NSD_COUNT_OF(commands); i++)
        printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
    puts(
        "\n'nearside COMMAND --help' lists a command's options; 'nearside --version' the version.");
}

static const cli_command *find_command(const char *name)
{
    for (size_t i = 0; i < NSD_COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static bool asks_for_overview(const char *word)
{
    return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

/* Leaves the command NULL where the overview or the version is asked for. */
static nsd_status read_command_line(cli_run *run, int argc, char **argv)
{
    NSD_REQUIRE(argc > 1, NSD_BAD_ARGUMENT, "no command given: see 'nearside --help'");
    static char help[] = "--help";
    if (argc == 3 && asks_for_overview(argv[1]) && find_command(argv[2])) {
        argv[1] = argv[2];
        argv[2] = help;
    }
    run->command = find_command(argv[1]);
    if (run->command)
        return cli_read_arguments(run, argc - 1, argv + 1);
    NSD_REQUIRE(asks_for_overview(argv[1]) || !strcmp(argv[1], "--version"), NSD_BAD_ARGUMENT,
                "unknown command '%s': see 'nearside --help'", argv[1]);
    return NSD_OK;
}

static void print_answer(const cli_run *run, const char *word)
{
    if (run->command)
        cli_print_help(run);
    else if (asks_for_overview(word))
        print_overview();
    else
        printf("nearside %s\n", nsd_version());
}

/* The ranks are joined even after wrong usage, so that only rank 0 reports it. */
static nsd_status run_in_world(cli_run *run, nsd_status usage)
{
    const nsd_status ready = usage == NSD_OK ? cli_begin_document(run) : usage;
    cli_handle_signals();
    NSD_TRY(cli_join_world(&run->comm));
    NSD_TRY(nsd_comm_agree(run->comm, ready));
    cli_delay_signal_exit(nsd_comm_rank(run->comm) != 0 && cli_value(run, "json"));
    return nsd_comm_agree(run->comm, cli_execute(run));
}

/* MPI and the signals are left to the program that the command starts. */
static nsd_status run_alone(cli_run *run, nsd_status usage, int *exit_status)
{
    NSD_TRY(usage);
    NSD_TRY(cli_begin_document(run));
    cli_note_repeated_options(run);
    return run->command->supervise(run, exit_status);
}

int main(int argc, char **argv)
{
    cli_run run = {0};
    nsd_status status = read_command_line(&run, argc, argv);
    if (status == NSD_OK && (!run.command || cli_value(&run, "help"))) {
        if (cli_is_first_rank())
            print_answer(&run, argv[1]);
        return 0;
    }
    int exit_status = 0;
    status = run.command && run.command->supervise ? run_alone(&run, status, &exit_status)
                                                   : run_in_world(&run, status);
    if (status != NSD_OK)
        cli_note(&run, "%s", nsd_last_error());
    json_decref(run.document);
    cli_leave_world(run.comm);
    if (exit_status != 0)
        return exit_status;
    return status == NSD_OK ? 0 : status == NSD_BAD_ARGUMENT ? 2 : 1;
}
