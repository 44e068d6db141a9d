/* The progress line, on a pseudo-terminal. */
#include "host/cli/command.h"
#include "host/cli/progress.h"
#include "host/runtime/system.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char chars[4096];
    double first_output; /* seconds after the work began */
} transcript;

static void read_until(int source, const char *words, double seconds, transcript *seen)
{
    struct pollfd wanted = {.fd = source, .events = POLLIN};
    while (!strstr(seen->chars, words) && poll(&wanted, 1, (int)(1000 * seconds)) > 0) {
        const size_t used = strlen(seen->chars);
        if (read(source, seen->chars + used, sizeof seen->chars - 1 - used) <= 0)
            return;
    }
}

/* Sends standard error to `sink`, and blocks for up to `seconds` or until progress shows. */
static transcript watch_slow_work(int source, int sink, double seconds)
{
    transcript seen = {0};
    const int original = dup(STDERR_FILENO);
    dup2(sink, STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    const double start = nsd_now();
    cli_progress_enable();
    cli_progress("compiling", 0.25);
    read_until(source, "compiling", seconds, &seen);
    seen.first_output = nsd_now() - start;
    cli_note(&(cli_run){0}, "done");
    dup2(original, STDERR_FILENO);
    read_until(source, "done", 60, &seen);
    close(original);
    close(source);
    close(sink);
    return seen;
}

static void a_terminal_shows_it_after_two_seconds(void **state)
{
    (void)state;
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    skip_unless(terminal >= 0 && unlockpt(terminal) == 0, "there is no pseudo-terminal");
    const transcript seen =
        watch_slow_work(terminal, open(ptsname(terminal), O_RDWR | O_NOCTTY), 60);
    assert_below(2, seen.first_output);
    assert_contains(seen.chars, "25%] compiling\r\033[Knearside: done");
}

static void a_pipe_never_does(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const transcript seen = watch_slow_work(ends[0], ends[1], 2.4);
    assert_string_equal(seen.chars, "nearside: done\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_terminal_shows_it_after_two_seconds),
        cmocka_unit_test(a_pipe_never_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
