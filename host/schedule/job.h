/* What the scheduler's files know of a job. */
#ifndef NSD_SCHEDULE_JOB_H
#define NSD_SCHEDULE_JOB_H

#include "host/runtime/text.h"

#include <nearside/schedule.h>

/* The parameters of NSD_SCHEDULE, and how many of those are NSD_TASKS. */
enum {
    NSD_SCHEDULE_PARAMETERS = 7,
    NSD_QUEUE_PARAMETERS = 2
};

/* The kernel as built with one policy's options. */
typedef struct nsd_form {
    nsd_label options;
    cl_kernel kernel;
    size_t max_group_size;
    uint64_t args_version; /* of the job, when it last got them */
    size_t largest_launch; /* in tasks */
    struct nsd_form *next;
} nsd_form;

typedef struct {
    bool set;
    size_t bytes;
    void *value;
} nsd_job_arg;

/* Launches park into the two lots in turn, and resume from the other. */
typedef struct {
    nsd_buffer *lots[2];
    nsd_buffer *tally;
    unsigned turn;
} nsd_parking;

struct nsd_job {
    nsd_device *device;
    char *source, *name, *build_options;
    nsd_job_options options;
    nsd_form *forms;
    nsd_job_arg *args;
    unsigned arg_count;
    unsigned pager_args; /* the last of those, which only the paging engine sets */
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

/* Builds the form if it is new. */
nsd_status nsd_job_form(nsd_job *job, nsd_label options, nsd_form **form);
nsd_status nsd_job_pass_args(const nsd_job *job, nsd_form *form);

/* adapt.c. Accepts NULL. */
void nsd_adaptation_destroy(struct nsd_adaptation *adaptation);

#endif
