#include "host/cli/progress.h"

#include "host/runtime/system.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const double quiet_seconds = 2;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool enabled, running;
    double start, fraction;
    char what[160];
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

void cli_progress_enable(void)
{
    const char *terminal = getenv("TERM");
    progress.enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    progress.start = nsd_now();
}

/* A line that wraps cannot be cleared. */
static int usable_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

static void draw(double seconds)
{
    char share[16] = "", line[sizeof progress.what + 64];
    if (progress.fraction >= 0)
        snprintf(share, sizeof share, ", %.0f%%",
                 progress.fraction < 1 ? 100 * progress.fraction : 100);
    snprintf(line, sizeof line, "[%.0f s%s] %s", seconds, share, progress.what);
    fprintf(stderr, CLEAR_LINE "%.*s", usable_columns(), line);
}

static void wait_for_next_frame(void)
{
    const long second = 1000000000, frame = second / 4;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + frame) / second;
    until.tv_nsec = (until.tv_nsec + frame) % second;
    pthread_cond_timedwait(&progress.ended, &progress.lock, &until);
}

static void *redraw(void *unused)
{
    bool drawn = false;
    pthread_mutex_lock(&progress.lock);
    while (progress.running) {
        const double seconds = nsd_now() - progress.start;
        if (seconds >= quiet_seconds) {
            draw(seconds);
            drawn = true;
        }
        wait_for_next_frame();
    }
    pthread_mutex_unlock(&progress.lock);
    if (drawn)
        fputs(CLEAR_LINE, stderr);
    return unused;
}

void cli_progress(const char *what, double fraction)
{
    if (!progress.enabled)
        return;
    pthread_mutex_lock(&progress.lock);
    snprintf(progress.what, sizeof progress.what, "%s", what);
    for (char *c = progress.what; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    progress.fraction = fraction;
    if (!progress.running)
        progress.running = pthread_create(&progress.thread, NULL, redraw, NULL) == 0;
    pthread_mutex_unlock(&progress.lock);
}

void cli_progress_callback(void *unused, const char *what, double fraction)
{
    (void)unused;
    cli_progress(what, fraction);
}

void cli_progress_end(void)
{
    if (!progress.running)
        return;
    pthread_mutex_lock(&progress.lock);
    progress.running = false;
    pthread_cond_signal(&progress.ended);
    pthread_mutex_unlock(&progress.lock);
    pthread_join(progress.thread, NULL);
}
