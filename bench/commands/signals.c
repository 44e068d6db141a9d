#include "bench/commands/command.h"
#include "host/runtime/temporaries.h"

#include <signal.h>
#include <unistd.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU};
static bool ignored[NSD_COUNT_OF(endings)]; /* from the start, as under nohup */

static void note_ignored_signals(void)
{
    struct sigaction inherited;
    for (size_t i = 0; i < NSD_COUNT_OF(endings); i++)
        ignored[i] =
            sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

/* Before any library starts: UCX, which comes with MPI, takes SIGHUP as it is loaded. */
__attribute__((section(".preinit_array"),
               used)) static void (*const at_start)(void) = note_ignored_signals;

/* The process ends by the signal itself, so that a shell's loop around it stops too. */
static void end_tidily(int number)
{
    static const char message[] = "\nnearside: interrupted; its unfinished files are removed\n";
    if (nsd_temporaries_remove_all())
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    signal(number, SIG_DFL);
    raise(number);
}

void cli_handle_signals(void)
{
    for (size_t i = 0; i < NSD_COUNT_OF(endings); i++) {
        struct sigaction action = {.sa_handler = ignored[i] ? SIG_IGN : end_tidily};
        sigfillset(&action.sa_mask);
        sigaction(endings[i], &action, NULL);
    }
    /* A limit on file sizes then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}
