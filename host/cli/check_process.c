#include "host/cli/check_process.h"

#include "host/cli/progress.h"

#include <nearside/check.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 300
};

/* The first report is of opening the device, and each further one is of a check. */
typedef struct {
    nsd_failure failure;
    nsd_device_info info;
} report;

static void send_report(const cli_run *run, int pipe_end, nsd_status status)
{
    report sent = {0};
    nsd_failure_note(&sent.failure, status);
    if (run->device)
        sent.info = *nsd_device_get_info(run->device);
    (void)!write(pipe_end, &sent, sizeof sent);
    alarm(PATIENCE_SECONDS);
}

/* The parent alone prints, and the child ends with it. */
static _Noreturn void run_checks(cli_run *run, unsigned first, int pipe_end)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    cli_set_signal_output(NULL);
    alarm(PATIENCE_SECONDS);
    const nsd_status opened = nsd_device_open(cli_value(run, "device"), &run->device);
    /* LLVM, which a driver may have just started, installs handlers that swallow some signals. */
    cli_handle_signals();
    send_report(run, pipe_end, opened);
    for (unsigned i = first; opened == NSD_OK && nsd_check_name(i); i++)
        send_report(run, pipe_end, nsd_device_check(run->device, nsd_check_name(i)));
    nsd_device_close(run->device);
    _exit(0);
}

/* Returns the status that waitpid() gives. */
static int reap(check_process *child)
{
    int ending = 0;
    fclose(child->reports);
    child->reports = NULL;
    waitpid(child->id, &ending, 0);
    return ending;
}

nsd_status check_process_next(check_process *child)
{
    report received;
    if (fread(&received, sizeof received, 1, child->reports) == 1) {
        child->info = received.info;
        return nsd_failure_take(&received.failure);
    }
    const int ending = reap(child);
    NSD_REQUIRE(WIFSIGNALED(ending), NSD_DEVICE_ERROR,
                "the driver ended the process, with status %d", WEXITSTATUS(ending));
    NSD_REQUIRE(WTERMSIG(ending) != SIGALRM, NSD_DEVICE_ERROR, "there was no result after %d s",
                PATIENCE_SECONDS);
    return NSD_FAIL(NSD_DEVICE_ERROR, "the process crashed: %s", strsignal(WTERMSIG(ending)));
}

nsd_status check_process_start(cli_run *run, unsigned first, check_process *child)
{
    int ends[2];
    NSD_REQUIRE(pipe2(ends, O_CLOEXEC) == 0, NSD_IO_ERROR, "cannot make a pipe: %s",
                strerror(errno));
    cli_progress_end();
    fflush(NULL);
    child->id = fork();
    if (child->id == 0) {
        close(ends[0]);
        run_checks(run, first, ends[1]);
    }
    child->reports = child->id > 0 ? fdopen(ends[0], "r") : NULL;
    const int error = errno;
    close(ends[1]);
    if (!child->reports)
        close(ends[0]);
    NSD_REQUIRE(child->reports, NSD_IO_ERROR, "cannot start a process: %s", strerror(error));
    cli_progress("opening the device", -1);
    return check_process_next(child);
}

void check_process_end(check_process *child)
{
    if (child->reports)
        reap(child);
}
