/* Runs another program as if this process were not there. */
#ifndef NSD_CLI_CHILD_H
#define NSD_CLI_CHILD_H

#include <nearside/status.h>

/* Starts `words[0]`, found as a shell would, passes signals on to it, and waits. `ending` is as
 * from waitpid(): if the program cannot be started, an exit with 127 or 126. Signals stay blocked
 * afterwards, so that the one that ended the program does not cut the report short. */
nsd_status child_run(char *const *words, int *ending);

/* If the program died of a signal, so does this process. Otherwise returns its exit status. */
int child_pass_on_ending(int ending);

#endif
