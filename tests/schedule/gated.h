/* A job whose steps stall until the host lets them pass, and which shows any step that is lost,
 * repeated or out of order. */
#ifndef NSD_TESTS_GATED_H
#define NSD_TESTS_GATED_H

#include "tests/support/support.h"

#include <nearside/schedule.h>

enum {
    GATED_MAX_STEPS = 5, /* task t has 1 + t % 5 */
    GATED_STATE_BYTES = 8
};

typedef struct {
    nsd_job *job;
    nsd_buffer *trails;
    size_t capacity;
    unsigned open_steps;
} gated;

/* The gate starts shut if the options let the job stall, and is ignored otherwise. */
void gated_create(nsd_device *device, nsd_job_options options, size_t capacity, gated *test);
void gated_destroy(gated *test);

/* Lets each task take one more step; a job's `serve`. */
nsd_status gated_open_further(void *test);

/* Each of the first `count` tasks took each step once, in order, and no other task ran. Clears the
 * trails for the next run. */
void assert_each_step_once(gated *test, size_t count);

#endif
