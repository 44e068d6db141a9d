/* On a terminal, Ctrl-C and a hang-up reach the program once. This file is also that program. */
#include "tests/support/support.h"

#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *self;

/* Counts interrupts until SIGTERM, which the test sends by way of nearside, behind any copies. */
static int count_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    dprintf(STDOUT_FILENO, "ready\n");
    int interrupts = 0;
    for (int number = 0; number != SIGTERM;) {
        number = sigwaitinfo(&signals, NULL);
        if (number == SIGHUP)
            return 20;
        if (number == SIGINT)
            dprintf(STDOUT_FILENO, "interrupt %d\n", ++interrupts);
    }
    return 10 + interrupts;
}

static void await(int terminal, const char *words)
{
    char seen[4096] = "";
    for (size_t length = 0; !strstr(seen, words); length++)
        assert_true(length + 1 < sizeof seen && read(terminal, seen + length, 1) == 1);
}

static pid_t start(int *terminal, const char *script)
{
    const pid_t child = forkpty(terminal, NULL, NULL, NULL);
    if (child == 0) {
        signal(SIGINT, SIG_DFL);
        execl(PROGRAM_PATH, "nearside", "run", "--", "sh", "-c", script, self, NULL);
        _exit(1);
    }
    assert_true(child > 0);
    await(*terminal, "ready");
    return child;
}

static int ending_of(pid_t child, int options)
{
    int ending;
    assert_int_equal(waitpid(child, &ending, options), child);
    return ending;
}

/* nearside is stopped at first, so that a copy from it could not merge with the terminal's. */
static void an_interrupt_comes_once(void **state)
{
    (void)state;
    int terminal;
    const pid_t child = start(&terminal, "exec \"$0\" count");
    kill(child, SIGSTOP);
    assert_true(WIFSTOPPED(ending_of(child, WUNTRACED)));
    assert_int_equal(write(terminal, "\3", 1), 1);
    await(terminal, "interrupt 1");
    kill(child, SIGCONT);
    kill(child, SIGTERM);
    assert_int_equal(ending_of(child, 0), W_EXITCODE(11, 0));
    close(terminal);
}

static void an_interrupt_that_ends_the_program_leaves_the_report(void **state)
{
    (void)state;
    int terminal;
    const pid_t child = start(&terminal, "exec perl -e '$| = 1; print \"ready\"; sleep 100'");
    assert_int_equal(write(terminal, "\3", 1), 1);
    await(terminal, "The layer did not load");
    assert_int_equal(ending_of(child, 0), W_EXITCODE(0, SIGINT));
    close(terminal);
}

static void a_hang_up_is_passed_on(void **state)
{
    (void)state;
    int terminal;
    const pid_t child = start(&terminal, "exec \"$0\" count");
    close(terminal);
    assert_int_equal(ending_of(child, 0), W_EXITCODE(20, 0));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return count_signals();
    self = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupt_comes_once),
        cmocka_unit_test(an_interrupt_that_ends_the_program_leaves_the_report),
        cmocka_unit_test(a_hang_up_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
