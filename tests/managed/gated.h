/* A launch that adds 1 to each of `count` words, once a user event lets it run. */
#ifndef NSD_TESTS_MANAGED_GATED_H
#define NSD_TESTS_MANAGED_GATED_H

#include "tests/managed/managed.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    nsd_device *device;
    volatile uint32_t *words;
    size_t count;
    cl_event gate, kernel_done;
    atomic_bool enqueued;
    pthread_t launcher;
} gated_launch;

/* Launches from a thread of its own, and returns once the kernel is in the queue. */
void begin_gated_launch(gated_launch *launch);

/* Opens the gate, and waits for the launching thread. */
void open_gate(gated_launch *launch);
void release_gated_launch(gated_launch *launch);

/* Frees the allocation at `words` while a launch on it is behind its gate. */
void assert_free_waits_for_launch(nsd_device *device, void *words, size_t count);

#endif
