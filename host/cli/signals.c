#include "host/cli/command.h"
#include "host/runtime/temporaries.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From terminals, from limits, and from batch systems before and at a job's time limit. */
static const int signals[] = {SIGINT,  SIGQUIT, SIGHUP,  SIGPIPE, SIGTERM,
                              SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
static bool ignored[NSIG]; /* from the start, as under nohup */

static void note_ignored_signals(void)
{
    struct sigaction inherited;
    for (int number = 1; number < NSIG; number++)
        ignored[number] =
            sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

/* Before any library starts: UCX, which comes with MPI, takes SIGHUP as it is loaded. */
__attribute__((section(".preinit_array"),
               used)) static void (*const at_start)(void) = note_ignored_signals;

/* Whoever exchanges it owns it, so the handler never reads one that is being freed. */
static char *_Atomic signal_output;
static atomic_bool delays_exit;

/* A positive state is the number of a signal that came while they were held. */
enum {
    RUNNING = 0,
    HOLDING = -1,
    EXITING = -2
};

static atomic_int state;

void cli_set_signal_output(char *text)
{
    free(atomic_exchange(&signal_output, text));
}

void cli_delay_signal_exit(bool delay)
{
    delays_exit = delay;
}

static void print_signal_output(void)
{
    const char *text = atomic_exchange(&signal_output, NULL);
    for (ssize_t written = 0; text && *text && written >= 0; text += written > 0 ? written : 0)
        written = write(STDOUT_FILENO, text, strlen(text));
}

/* The process ends by the signal itself, so that a shell's loop around it stops too. */
static void clean_up_and_exit(int number)
{
    static const char message[] = "\nnearside: interrupted; its unfinished files are removed\n";
    if (nsd_temporaries_remove_all())
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    print_signal_output();
    if (delays_exit)
        sleep(1);
    /* Another thread may have begun a file meanwhile. */
    nsd_temporaries_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

/* Any thread may run this, and two may at once. Only the first signal counts. */
static void on_signal(int number)
{
    int seen = RUNNING;
    while (!atomic_compare_exchange_strong(&state, &seen, seen == RUNNING ? EXITING : number))
        if (seen != RUNNING && seen != HOLDING)
            return;
    if (seen == RUNNING)
        clean_up_and_exit(number);
}

void cli_hold_signals(void)
{
    /* If another thread is ending the process, it prints the document. */
    for (int seen = RUNNING; !atomic_compare_exchange_strong(&state, &seen, HOLDING);
         seen = RUNNING)
        pause();
}

void cli_release_signals(void)
{
    const int held = atomic_exchange(&state, RUNNING);
    if (held > 0)
        on_signal(held);
}

void cli_restore_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, ignored[number] ? SIG_IGN : SIG_DFL);
}

void cli_handle_signals(void)
{
    for (size_t i = 0; i < NSD_COUNT_OF(signals); i++) {
        struct sigaction action = {.sa_handler = ignored[signals[i]] ? SIG_IGN : on_signal,
                                   .sa_flags = SA_RESTART};
        sigfillset(&action.sa_mask);
        sigaction(signals[i], &action, NULL);
    }
    /* A limit on file sizes then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}
