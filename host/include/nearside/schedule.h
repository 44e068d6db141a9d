/* Scheduling in software, above the hardware's own scheduler: which task steps next, and how many
 * are resident. Kernels are written with <nearside/schedule/step.clh>. */
#ifndef NEARSIDE_SCHEDULE_H
#define NEARSIDE_SCHEDULE_H

#include <nearside/select.h>

NSD_BEGIN_DECLS

typedef enum {
    NSD_PLAIN = 0,    /* one work-item a task, as the driver launches it */
    NSD_LRR = 1,      /* all held tasks step in turn */
    NSD_GTO = 2,      /* one steps until it stalls or ends, then the oldest ready one */
    NSD_TWO_LEVEL = 3 /* a team steps in turn; the next team when all of it have stalled */
} nsd_policy;

/* "plain", "lrr", "gto" or "two-level" */
const char *nsd_policy_name(nsd_policy policy);

/* A policy and its setting. NSD_PLAIN takes only `group_size`. */
typedef struct {
    size_t size;
    nsd_policy policy;
    unsigned slots;      /* tasks that a work-item holds, up to 64; default 8 */
    unsigned active;     /* two-level: slots in a team, a divisor of `slots`; default 2 */
    unsigned warps;      /* of 32 work-items, resident on a compute unit; default all that fit */
    unsigned group_size; /* work-items */
    unsigned batch;      /* tasks that a work-item gets with each draw from the queue */
} nsd_schedule;

#define NSD_SCHEDULE_INIT NSD_DEFAULTS(nsd_schedule)

/* A kernel of begin and step, with its arguments and its unfinished tasks. */
typedef struct nsd_job nsd_job;

typedef struct {
    size_t size;
    const char *build_options;
    size_t group_size; /* of the plain launch */

    /* For the selector. */
    const nsd_comm *comm;   /* ranks that must agree, for which nsd_job_run() is collective */
    unsigned window_cycles; /* to profile for; default 50,000 */
    bool restart; /* the tasks are idempotent: on a change of policy, begin again from the first */

    /* For kernels whose steps stall. */
    size_t state_bytes;   /* at least sizeof(task_state); a kernel cannot stall without it */
    unsigned patience;    /* rounds in which a work-item advances nothing before it parks its tasks
                             and takes new ones; default 1024, and 1 never waits */
    size_t most_parked;   /* also the most tasks in a launch; default 2^20 */
    double stall_seconds; /* a run fails when nothing advances for so long; default 10 */
    /* Optional. A run calls it after each launch that parked tasks, to end their stalls.
     * It may set arguments. Its failure is the run's. */
    nsd_status (*serve)(void *context);
    void *serve_context;
} nsd_job_options;

#define NSD_JOB_OPTIONS_INIT NSD_DEFAULTS(nsd_job_options)

/* Builds kernel `name` of `source` for the plain launch; policies are compiled when first used. */
nsd_status nsd_job_create(nsd_device *device, const char *source, const char *name,
                          const nsd_job_options *options, nsd_job **job);
void nsd_job_destroy(nsd_job *job);

/* As clSetKernelArg(), for the parameters before NSD_SCHEDULE. */
nsd_status nsd_job_set_arg(nsd_job *job, unsigned index, size_t bytes, const void *value);
nsd_status nsd_job_set_buffer(nsd_job *job, unsigned index, const nsd_buffer *buffer);

/* Runs tasks 0 to `count` - 1 under one schedule; NULL is the plain launch. Returns at once if the
 * kernel cannot stall, and otherwise when all have ended; tasks that stay stalled are
 * NSD_DEVICE_ERROR. */
nsd_status nsd_job_run_as(nsd_job *job, uint64_t count, const nsd_schedule *schedule);

/* The same under the selector, which profiles, predicts, checks and remembers a schedule for each
 * power of two of `count`. It waits for the launches that it measures: about the first dozen. */
nsd_status nsd_job_run(nsd_job *job, uint64_t count);

/* Makes the selector start over, and ignore what earlier processes chose. */
void nsd_job_retune(nsd_job *job);

/* What the profiling window showed. Each is NaN where it could not be measured. */
typedef enum {
    NSD_REUSE = 0,       /* share of steps on a cache line that their task has used before */
    NSD_SHARING = 1,     /* share of steps on a line that the next task uses too */
    NSD_SCATTER = 2,     /* share of steps on a line that is neither, nor follows the last one */
    NSD_STALL_SHARE = 3, /* stalls over stalls and steps; a long wait is one stall */
    NSD_SPREAD = 4,      /* deviation of the tasks' numbers of steps, over their mean */
    NSD_STEP_CYCLES = 5, /* a compute unit's cycles for each step */
    NSD_STEP_MISSES = 6  /* cache misses for each step, from PAPI, on a CPU */
} nsd_feature;

/* The selector's state for the size of the latest nsd_job_run(). */
typedef struct {
    nsd_tuning_stage stage;
    const nsd_schedule *leader;    /* the best so far */
    unsigned profiles;             /* that the job has taken; the rest is of the latest */
    const nsd_schedule *predicted; /* NULL if the launch was shorter than the window */
    uint64_t window_tasks;
    double window_seconds;
} nsd_job_tuning;

/* NULL before the first nsd_job_run(). */
const nsd_job_tuning *nsd_job_get_tuning(const nsd_job *job);
double nsd_job_feature(const nsd_job *job, nsd_feature feature);

/* A run, one launch at a time: begin, then advance and wait in turn until all tasks have ended.
 * No step is repeated, even if the schedule changes between launches. */
typedef struct {
    uint64_t begun;
    uint64_t ended;
    uint64_t parked;
    bool advanced; /* some step of the last launch did not stall */
} nsd_job_progress;

/* Starts a run, and drops the unfinished tasks of the previous one. */
nsd_status nsd_job_begin(nsd_job *job, uint64_t count);

/* Launches the parked tasks and up to `new_tasks` more, and returns at once. */
nsd_status nsd_job_advance(nsd_job *job, const nsd_schedule *schedule, uint64_t new_tasks);
nsd_status nsd_job_wait(nsd_job *job, const nsd_job_progress **progress);

NSD_END_DECLS

#endif
