/* Shares the runtime's one command watcher, and delivers each command once its times are known. */
#ifndef NSD_MEASURE_LISTENER_H
#define NSD_MEASURE_LISTENER_H

#include <nearside/device.h>

enum {
    NSD_SPAN_NAME_BYTES = 48
};

/* Times are in nanoseconds. */
typedef struct {
    nsd_device *device;
    cl_command_queue queue; /* only to compare: it may be gone */
    char name[NSD_SPAN_NAME_BYTES];
    size_t bytes; /* copied or filled */
    bool is_work; /* as in nsd_command */
    void *tag;
    int64_t seen;               /* on the host's clock, just after it was enqueued */
    bool timed;                 /* false if it failed, or its queue keeps no times */
    int64_t queued, start, end; /* on the device's clock */
} nsd_timed_command;

typedef struct nsd_listener nsd_listener;

/* Gets commands on any thread, but never two at once. */
typedef void (*nsd_command_handler)(void *context, const nsd_timed_command *command);

/* Listens to `device` and its partitions, whose commands come in the order of enqueuing. With NULL
 * it listens to all devices, and keeps that order only within a queue. */
nsd_status nsd_listener_start(const nsd_device *device, nsd_command_handler handle, void *context,
                              nsd_listener **listener);

/* Delivers the commands that have ended, as far as their order allows. Never waits. */
void nsd_listener_poll(nsd_listener *listener);

/* Waits for the pending commands, and delivers them. */
void nsd_listener_drain(nsd_listener *listener);

/* For a process that is ending: from now on no listener waits for a command, and one that has not
 * ended is delivered without times. */
void nsd_listeners_stop_waiting(void);

/* Drains and frees the listener. Accepts NULL. */
void nsd_listener_stop(nsd_listener *listener);

#endif
