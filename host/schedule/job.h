/* A job, as the scheduler's files and the pager see it. */
#ifndef NSD_SCHEDULE_JOB_H
#define NSD_SCHEDULE_JOB_H

#include "host/runtime/commands.h"
#include "host/runtime/text.h"

#include <nearside/schedule.h>

/* The number of parameters in NSD_SCHEDULE, in the NSD_TASKS that ends it, and in NSD_PAGING. */
enum {
    NSD_SCHEDULE_PARAMETERS = 7,
    NSD_QUEUE_PARAMETERS = 2,
    NSD_PAGING_PARAMETERS = 4
};

/* A variant of the kernel, compiled with one policy's options. */
typedef struct nsd_variant {
    nsd_label options;
    cl_kernel kernel;
    size_t max_group_size;
    uint64_t args_version; /* the job's version when its arguments were last set */
    size_t largest_launch; /* in tasks */
    struct nsd_variant *next;
} nsd_variant;

typedef struct {
    bool set;
    size_t bytes;
    void *value;
} nsd_job_arg;

/* Launches alternate between two buffers: they resume tasks from one and park them in the other. */
typedef struct {
    nsd_buffer *lots[2];
    nsd_buffer *tally;
    unsigned turn;
} nsd_parking;

struct nsd_job {
    nsd_device *device;
    char *source, *name, *build_options;
    nsd_job_options options;
    nsd_variant *variants;
    bool has_own_policy; /* its source picks the policy, so its first variant is its only one */
    nsd_job_arg *args;
    unsigned arg_count;
    bool paged; /* its last arguments are NSD_PAGING, which only a pager sets */
    uint64_t args_version;

    uint64_t count; /* of the current run */
    nsd_job_progress progress;
    bool in_flight;
    nsd_parking parking;
    struct nsd_adaptation *adaptation; /* the selector's state, once it is used */
    bool retunes;
};

static inline bool nsd_job_stalls(const nsd_job *job)
{
    return job->options.state_bytes > 0;
}

/* As nsd_job_create(), without the scheduler's self-check. */
nsd_status nsd_job_create_unchecked(nsd_device *device, const char *source, const char *name,
                                    const nsd_job_options *options, nsd_job **job);

/* Finds the variant, or builds it. */
nsd_status nsd_job_variant(nsd_job *job, nsd_label options, nsd_variant **variant);
nsd_status nsd_job_pass_args(const nsd_job *job, nsd_variant *variant);

/* Jobs that a pager runs */

nsd_status nsd_job_create_paged(nsd_device *device, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job);
nsd_status nsd_job_set_paging_args(nsd_job *job, const nsd_arg args[NSD_PAGING_PARAMETERS]);

static inline bool nsd_job_is_paged(const nsd_job *job)
{
    return job->paged;
}

/* As nsd_job_advance(). Unless the launch is `live` no page can arrive during it, so a stalled task
 * is parked at once, whatever the job's patience. */
static inline nsd_status nsd_job_advance_paged(nsd_job *job, const nsd_schedule *schedule,
                                               uint64_t new_tasks, bool live)
{
    const unsigned patience = job->options.patience;
    job->options.patience = live ? patience : 1;
    const nsd_status status = nsd_job_advance(job, schedule, new_tasks);
    job->options.patience = patience;
    return status;
}

/* adapt.c. Accepts NULL. */
void nsd_adaptation_destroy(struct nsd_adaptation *adaptation);

#endif
