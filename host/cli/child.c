#include "host/cli/child.h"

#include "host/cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127
};

/* Job control acts on the whole process group, so it stops and continues both processes. */
static sigset_t awaited_signals(void)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < NSD_COUNT_OF(job_control); i++)
        sigdelset(&signals, job_control[i]);
    return signals;
}

/* SIGKILL cannot be passed on, so the kernel is asked to. */
static _Noreturn void become_program(char *const *words, pid_t parent, const sigset_t *mask,
                                     int error_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    cli_restore_signals();
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(words[0], words);
    const int error = errno;
    (void)!write(error_pipe, &error, sizeof error);
    _exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

/* A terminal signals the whole group, as a program that signals itself may, so the program has
 * those already. A terminal's hang-up goes only to the leader of the session. */
static bool is_for_program(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_signo != SIGCHLD && signal->si_pid != child;
}

static nsd_status wait_for(pid_t child, const sigset_t *signals, int *ending)
{
    pid_t ended;
    while ((ended = waitpid(child, ending, WNOHANG)) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(signals, &signal) > 0 && is_for_program(&signal, child))
            kill(child, signal.si_signo);
    }
    NSD_REQUIRE(ended == child, NSD_IO_ERROR, "cannot wait for the program: %s", strerror(errno));
    return NSD_OK;
}

nsd_status child_run(char *const *words, int *ending)
{
    int ends[2];
    NSD_REQUIRE(pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0, NSD_IO_ERROR, "cannot make a pipe: %s",
                strerror(errno));
    const sigset_t signals = awaited_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    /* While SIGCHLD is ignored, a child leaves no status. */
    signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_program(words, parent, &mask, ends[1]);
    nsd_status status = NSD_IO_ERROR;
    if (child > 0)
        status = wait_for(child, &signals, ending);
    else
        nsd_set_error("cannot start a process: %s", strerror(errno));
    int error = 0;
    if (read(ends[0], &error, sizeof error) == sizeof error)
        status = NSD_FAIL(NSD_IO_ERROR, "cannot run %s: %s", words[0], strerror(error));
    close(ends[0]);
    close(ends[1]);
    return status;
}

int child_pass_on_ending(int ending)
{
    if (!WIFSIGNALED(ending))
        return WEXITSTATUS(ending);
    /* A core dump of this process would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(ending));
    signal(WTERMSIG(ending), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(ending));
    return 128 + WTERMSIG(ending);
}
