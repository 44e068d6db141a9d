#include "host/cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const cli_option common_options[] = {
    {"device", "gpu|cpu|INDEX|NAME", "the device (default: NEARSIDE_DEVICE, else the best GPU)"},
    {"json", NULL, "print one JSON document instead of a table"},
    {"trace", "FILE", "write a timeline of the run, in Chrome's trace format"},
    {0},
};

static const cli_option help_option[] = {{"help", NULL, "show this help"}, {0}};

/* getopt_long() returns an option's index plus this, which is above its other return values. */
enum {
    FIRST_OPTION = 256,
    OPERAND = 1 /* returned for a word that is no option */
};

static void add_options(cli_run *run, const cli_option *options)
{
    for (; options && options->name && run->option_count < CLI_MAX_OPTIONS; options++)
        run->options[run->option_count++] = options;
}

static nsd_status refuse_option(const cli_run *run, int answer, const char *word)
{
    if (optopt >= FIRST_OPTION) {
        const cli_option *option = run->options[optopt - FIRST_OPTION];
        NSD_REQUIRE(answer == ':', NSD_BAD_ARGUMENT, "--%s takes no value", option->name);
        return NSD_FAIL(NSD_BAD_ARGUMENT, "--%s needs a value: %s", option->name, option->value);
    }
    const char letter[] = {'-', (char)optopt, '\0'};
    return NSD_FAIL(NSD_BAD_ARGUMENT, "unknown option '%s': see 'nearside %s --help'",
                    optopt ? letter : word, run->command->name);
}

static nsd_status check_operands(const cli_run *run)
{
    const cli_command *command = run->command;
    NSD_REQUIRE(run->operand_count >= command->min_operands, NSD_BAD_ARGUMENT,
                "%s needs %s: see 'nearside %s --help'", command->name, command->operands,
                command->name);
    NSD_REQUIRE(run->operand_count <= command->max_operands, NSD_BAD_ARGUMENT,
                "unexpected argument '%s': see 'nearside %s --help'",
                run->operands[command->max_operands], command->name);
    return NSD_OK;
}

static bool is_operand(const cli_run *run, int answer)
{
    const char *repeatable = run->command->operand_option;
    return answer == OPERAND || (answer >= FIRST_OPTION && repeatable &&
                                 !strcmp(run->options[answer - FIRST_OPTION]->name, repeatable));
}

static void set_value(cli_run *run, int index, const char *value)
{
    run->repeated[index] |= run->values[index] && strcmp(run->values[index], value) != 0;
    run->values[index] = value;
}

nsd_status cli_read_arguments(cli_run *run, int argc, char **argv)
{
    add_options(run, run->command->options);
    add_options(run, run->command->supervise ? NULL : common_options);
    add_options(run, help_option);
    struct option known[CLI_MAX_OPTIONS + 1] = {0};
    for (size_t i = 0; i < run->option_count; i++)
        known[i] = (struct option){run->options[i]->name, run->options[i]->value != NULL, NULL,
                                   FIRST_OPTION + (int)i};
    const int help = FIRST_OPTION + (int)run->option_count - 1;

    /* The operands are moved to the front of argv, over words that have already been read. */
    run->operands = argv;
    optind = 0;
    /* Another program's command line begins at the first operand. */
    const char *letters = run->command->supervise ? "+:h" : "-:h";
    for (int answer; (answer = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (answer == 'h')
            answer = help;
        if (is_operand(run, answer))
            run->operands[run->operand_count++] = optarg;
        else if (answer >= FIRST_OPTION)
            set_value(run, answer - FIRST_OPTION, optarg ? optarg : "");
        else
            return refuse_option(run, answer, argv[optind - 1]);
    }
    while (optind < argc)
        run->operands[run->operand_count++] = argv[optind++];
    run->operands[run->operand_count] = NULL;
    return cli_value(run, "help") ? NSD_OK : check_operands(run);
}

const char *cli_value(const cli_run *run, const char *name)
{
    for (size_t i = 0; i < run->option_count; i++)
        if (strcmp(run->options[i]->name, name) == 0)
            return run->values[i];
    return NULL;
}

void cli_print_help(const cli_run *run)
{
    enum {
        HELP_COLUMN = 32
    };
    const cli_command *command = run->command;
    if (command->supervise)
        printf("Usage: nearside %s [options] -- %s\n", command->name, command->operands);
    else
        printf("Usage: nearside %s%s%s [options]\n", command->name, *command->operands ? " " : "",
               command->operands);
    printf("%s.\n\n", command->summary);
    for (size_t i = 0; i < run->option_count; i++) {
        const cli_option *option = run->options[i];
        int used = printf("  --%s %s", option->name, option->value ? option->value : "");
        if (used >= HELP_COLUMN) {
            putchar('\n');
            used = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - used, "", option->help);
    }
}
