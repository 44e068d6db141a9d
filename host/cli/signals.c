#include "host/cli/command.h"
#include "host/runtime/temporaries.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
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

/* Whoever exchanges it owns it, so the handler never reads one that is being freed. */
static char *_Atomic last_words;

void cli_set_last_words(char *text)
{
    free(atomic_exchange(&last_words, text));
}

static void say_last_words(void)
{
    const char *text = atomic_exchange(&last_words, NULL);
    for (ssize_t written = 0; text && *text && written >= 0; text += written > 0 ? written : 0)
        written = write(STDOUT_FILENO, text, strlen(text));
}

/* The process ends by the signal itself, so that a shell's loop around it stops too. */
static void end_tidily(int number)
{
    static const char message[] = "\nnearside: interrupted; its unfinished files are removed\n";
    if (nsd_temporaries_remove_all())
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    say_last_words();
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
