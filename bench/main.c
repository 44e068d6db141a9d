#include "bench/commands/command.h"

#include <stdio.h>
#include <string.h>

static const cli_command *const commands[] = {
    &devices_command, &gauge_command, &dslash_command, &solve_command,
    &graph_command,   &bench_command, &report_command,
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

static nsd_status answer_without_command(const char *word, bool prints)
{
    const bool help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    NSD_REQUIRE(help || !strcmp(word, "--version"), NSD_BAD_ARGUMENT,
                "unknown command '%s': see 'nearside --help'", word);
    if (prints && help)
        print_overview();
    else if (prints)
        printf("nearside %s\n", nsd_version());
    return NSD_OK;
}

static nsd_status dispatch(cli_run *run, int argc, char **argv)
{
    const bool prints = nsd_comm_rank(run->comm) == 0;
    NSD_REQUIRE(argc > 1, NSD_BAD_ARGUMENT, "no command given: see 'nearside --help'");
    run->command = find_command(argv[1]);
    if (!run->command)
        return answer_without_command(argv[1], prints);
    NSD_TRY(nsd_comm_agree(run->comm, cli_read_arguments(run, argc - 1, argv + 1)));
    if (!cli_value(run, "help"))
        return cli_execute(run);
    if (prints)
        cli_print_help(run);
    return NSD_OK;
}

int main(int argc, char **argv)
{
    cli_run run = {0};
    nsd_status status = cli_join_world(&run.comm);
    if (status == NSD_OK)
        status = nsd_comm_agree(run.comm, dispatch(&run, argc, argv));
    if (status != NSD_OK)
        cli_note(&run, "%s", nsd_last_error());
    cli_leave_world(run.comm);
    return status == NSD_OK ? 0 : status == NSD_BAD_ARGUMENT ? 2 : 1;
}
