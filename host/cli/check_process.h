/* A child process that opens the device and runs checks, so that a driver that crashes or hangs
 * costs only one row of the table. The parent must not have used OpenCL. */
#ifndef NSD_CLI_CHECK_PROCESS_H
#define NSD_CLI_CHECK_PROCESS_H

#include "host/cli/command.h"

#include <nearside/device.h>

#include <stdio.h>
#include <sys/types.h>

/* Start from {0}. */
typedef struct {
    pid_t id;
    FILE *reports; /* NULL while no child runs */
    nsd_device_info info;
} check_process;

/* Starts a child that runs the checks from `first` on, and waits until it has filled `info`. */
nsd_status check_process_start(cli_run *run, unsigned first, check_process *child);

/* The outcome of its next check. If the child has died, it is ended, and that is the failure. */
nsd_status check_process_next(check_process *child);

/* Waits for the child, if there is one. */
void check_process_end(check_process *child);

#endif
