#include "host/layer/svm_commands.h"

#include "host/layer/ledger.h"
#include "host/managed/loan.h"
#include "host/managed/vm/threads.h"
#include "host/runtime/commands.h"
#include "host/runtime/system.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

struct nsd_svm_job {
    nsd_loan loan;
    nsd_svm_block **blocks; /* of each use */
    bool always_deferred;
    void (*action)(void *data);
    void *data;

    cl_event *wait_list;
    cl_uint retained;          /* events of that list */
    cl_command_queue in_order; /* its queue, unless that runs out of order; only compared */
    cl_event ready, gate;      /* of a deferred job */
    cl_event done;             /* NULL if the driver refused the command */
    bool is_waiting;           /* for its gate; it then belongs to the stage's thread */
    bool is_enqueued;
    nsd_svm_job *next;
};

/* Held from the choice whether to defer a command until it is in its queue, so that nothing that
 * waits for the host gets in front of it. */
static pthread_mutex_t order = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t unset_user_events, waiting_jobs;
static bool thread_started;

/* Its holder never touches the program's memory, where a fault could wait for a loan to end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static nsd_svm_job *jobs, **jobs_end = &jobs;
static nsd_svm_block *away;
static double active; /* when a job was last added, started or ended */

static const double spin_seconds = 200e-6, max_sleep_seconds = 1e-3;

static void release_event(cl_event event)
{
    if (event)
        BELOW(clReleaseEvent)(event);
}

static void destroy(nsd_svm_job *job)
{
    nsd_loan_end(&job->loan);
    for (size_t i = 0; i < job->loan.use_count; i++)
        nsd_svm_release(job->blocks[i]);
    for (cl_uint i = 0; i < job->retained; i++)
        release_event(job->wait_list[i]);
    release_event(job->ready);
    release_event(job->gate);
    release_event(job->done);
    free(job->loan.uses);
    free(job->blocks);
    free(job->wait_list);
    free(job->data);
    free(job);
}

static cl_int state_of(cl_event event)
{
    cl_int state;
    const cl_int code =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return code == CL_SUCCESS ? state : code;
}

/* `stalled` is the latest in-order queue with an event that has not ended. Its later events need
 * not be asked. */
static bool has_ended(const nsd_svm_job *job, cl_event event, cl_command_queue *stalled)
{
    if (job->in_order && job->in_order == *stalled)
        return false;
    if (state_of(event) <= CL_COMPLETE)
        return true;
    *stalled = job->in_order;
    return false;
}

static void note_away(const nsd_svm_job *job)
{
    if (job->loan.to == NSD_HOST || job->always_deferred)
        return;
    for (size_t i = 0; i < job->loan.use_count; i++) {
        nsd_svm_block *block = job->blocks[i];
        if (block->is_away || block->is_freed)
            continue;
        block->is_away = true;
        block->next_away = away;
        away = block;
    }
}

static void collect_ended_jobs(void)
{
    cl_command_queue stalled = NULL;
    for (jobs_end = &jobs; *jobs_end;) {
        nsd_svm_job *job = *jobs_end;
        if (job->is_waiting || !job->is_enqueued ||
            (job->done && !has_ended(job, job->done, &stalled))) {
            jobs_end = &job->next;
            continue;
        }
        *jobs_end = job->next;
        note_away(job);
        destroy(job);
        active = nsd_now();
    }
}

static cl_int try_loan(nsd_loan *loan)
{
    if (nsd_loan_try(loan) == NSD_OK)
        return CL_SUCCESS;
    nsd_ledger_note("A command on fine-grained SVM failed: %s.", nsd_last_error());
    return CL_OUT_OF_RESOURCES;
}

/* The job stops waiting first, so that whoever sees its command end can collect it. */
static void open_gate(nsd_svm_job *job, cl_int state)
{
    cl_event gate = job->gate;
    BELOW(clRetainEvent)(gate);
    job->is_waiting = false;
    waiting_jobs--;
    active = nsd_now();
    pthread_mutex_unlock(&lock);
    BELOW(clSetUserEventStatus)(gate, state);
    release_event(gate);
    pthread_mutex_lock(&lock);
}

/* Releases the lock meanwhile. A failed dependency or loan fails the command through its gate. */
static bool try_to_start(nsd_svm_job *job)
{
    cl_int state = state_of(job->ready);
    /* A marker may complete although one of its events has failed, so each is asked itself. */
    for (cl_uint i = 0; i < job->retained && state == CL_COMPLETE; i++)
        state = state_of(job->wait_list[i]);
    if (state > CL_COMPLETE)
        return false;
    /* The commands that it waited for must have returned their loans. */
    collect_ended_jobs();
    pthread_mutex_unlock(&lock);
    if (state == CL_COMPLETE)
        state = try_loan(&job->loan);
    if (job->loan.granted && job->action)
        job->action(job->data);
    pthread_mutex_lock(&lock);
    if (state == CL_COMPLETE && !job->loan.granted)
        return false;
    open_gate(job, state);
    return true;
}

static bool start_one(void)
{
    cl_command_queue stalled = NULL;
    for (nsd_svm_job *job = jobs; job && waiting_jobs; job = job->next)
        if (job->is_waiting && has_ended(job, job->ready, &stalled) && try_to_start(job))
            return true;
    return false;
}

static void pause_polling(void)
{
    const double idle = nsd_now() - active;
    if (!jobs) {
        pthread_cond_wait(&has_work, &lock);
    } else if (waiting_jobs && idle < spin_seconds) {
        pthread_mutex_unlock(&lock);
        sched_yield();
        pthread_mutex_lock(&lock);
    } else {
        const double seconds = fmin(spin_seconds / 4 + idle / 32, max_sleep_seconds);
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += (long)(1e9 * seconds);
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_clockwait(&has_work, &lock, CLOCK_MONOTONIC, &until);
    }
}

/* It polls, as managed memory's service does: drivers deliver callbacks late, or not for errors. */
static void *serve(void *unused)
{
    for (pthread_mutex_lock(&lock);; pause_polling()) {
        while (start_one())
            continue;
        collect_ended_jobs();
    }
    return unused;
}

static bool bring_home(const nsd_svm_block *block)
{
    nsd_loan loan = {NSD_HOST, &(nsd_managed_use){.pointer = block->start}, 1, false};
    const bool settled = try_loan(&loan) != CL_SUCCESS || loan.granted;
    nsd_loan_end(&loan);
    return settled;
}

void nsd_svm_synchronize(void)
{
    if (!nsd_svm_in_use)
        return;
    pthread_mutex_lock(&lock);
    collect_ended_jobs();
    const bool eager = away && !nsd_switched_on("NEARSIDE_SVM_ON_DEMAND");
    for (nsd_svm_block **link = &away; eager && *link;) {
        nsd_svm_block *block = *link;
        block->is_away = !bring_home(block);
        if (block->is_away)
            link = &block->next_away;
        else
            *link = block->next_away;
    }
    pthread_mutex_unlock(&lock);
}

bool nsd_svm_free(void *start)
{
    nsd_svm_block *block = nsd_svm_in_use ? nsd_svm_remove(start) : NULL;
    if (!block)
        return false;
    pthread_mutex_lock(&lock);
    collect_ended_jobs();
    block->is_freed = true;
    nsd_svm_block **link = &away;
    while (*link && *link != block)
        link = &(*link)->next_away;
    if (*link)
        *link = block->next_away;
    pthread_mutex_unlock(&lock);
    nsd_svm_release(block);
    return true;
}

static nsd_svm_job *job_of(nsd_svm_command *command)
{
    if (!command->job)
        command->job = calloc(1, sizeof *command->job);
    if (!command->job)
        command->code = CL_OUT_OF_HOST_MEMORY;
    return command->job;
}

/* The job takes the reference to the block. */
static void add_use(nsd_svm_command *command, nsd_svm_block *block, nsd_managed_use use)
{
    nsd_svm_job *job = job_of(command);
    const size_t count = job ? job->loan.use_count : 0;
    nsd_managed_use *uses = job ? reallocarray(job->loan.uses, count + 1, sizeof use) : NULL;
    if (uses)
        job->loan.uses = uses;
    nsd_svm_block **blocks = uses ? reallocarray(job->blocks, count + 1, sizeof(void *)) : NULL;
    if (!blocks) {
        command->code = CL_OUT_OF_HOST_MEMORY;
        nsd_svm_release(block);
        return;
    }
    job->blocks = blocks;
    blocks[count] = block;
    uses[count] = use;
    job->loan.use_count++;
}

void *nsd_svm_use(nsd_svm_command *command, const void *pointer, size_t bytes,
                  nsd_managed_access access)
{
    nsd_svm_block *block = bytes ? nsd_svm_find(pointer) : NULL;
    if (!block)
        return (void *)pointer;
    const size_t offset = (size_t)((const char *)pointer - block->start);
    const size_t room = block->bytes - offset;
    if (!room || (bytes > room && bytes != NSD_SVM_REST))
        command->code = CL_INVALID_VALUE;
    char *address = (command->side == NSD_HOST ? block->alias : block->start) + offset;
    add_use(command, block, (nsd_managed_use){pointer, nsd_min(bytes, room), access});
    return address;
}

void nsd_svm_use_all(nsd_svm_command *command, const void *pointer)
{
    nsd_svm_block *block = nsd_svm_find(pointer);
    if (!block)
        return;
    const nsd_svm_job *job = command->job;
    const nsd_managed_access access = block->read_only ? NSD_MANAGED_READ : NSD_MANAGED_READ_WRITE;
    /* A program may declare every node of a structure. */
    if (job && job->loan.use_count && job->blocks[job->loan.use_count - 1] == block)
        nsd_svm_release(block);
    else
        add_use(command, block, (nsd_managed_use){block->start, block->bytes, access});
}

void nsd_svm_defer(nsd_svm_command *command, void (*action)(void *data), void *data)
{
    nsd_svm_job *job = job_of(command);
    if (!job) {
        free(data);
        return;
    }
    job->always_deferred = true;
    job->action = action;
    job->data = data;
}

#define QUERY(queue, key, value) clGetCommandQueueInfo(queue, key, sizeof(value), &(value), NULL)

/* A command that only waits for what any other would. */
static cl_int enqueue_marker(const nsd_svm_command *command, cl_event *marker)
{
    if (command->job->in_order)
        return BELOW(clEnqueueMarkerWithWaitList)(command->queue, command->wait_count,
                                                  command->wait_list, marker);
    return nsd_enqueue_nothing(command->queue, command->wait_count, command->wait_list, marker);
}

static cl_int put_behind_gate(nsd_svm_command *command)
{
    nsd_svm_job *job = command->job;
    cl_context context;
    cl_int code = QUERY(command->queue, CL_QUEUE_CONTEXT, context);
    if (code == CL_SUCCESS)
        code = enqueue_marker(command, &job->ready);
    if (code == CL_SUCCESS)
        code = BELOW(clFlush)(command->queue);
    if (code == CL_SUCCESS)
        job->gate = BELOW(clCreateUserEvent)(context, &code);
    while (code == CL_SUCCESS && job->retained < command->wait_count)
        BELOW(clRetainEvent)(job->wait_list[job->retained++]);
    job->is_waiting = code == CL_SUCCESS;
    waiting_jobs += job->is_waiting;
    command->wait_count = 1;
    command->wait_list = &job->gate;
    return code;
}

static bool has_jobs(void)
{
    pthread_mutex_lock(&lock);
    collect_ended_jobs();
    const bool any = jobs != NULL;
    pthread_mutex_unlock(&lock);
    return any;
}

/* NVIDIA may read a small write's source before an earlier read has filled it. So a command on the
 * host's side goes ahead only when no other is under way. */
static cl_int lend_or_defer(nsd_svm_command *command)
{
    nsd_svm_job *job = command->job;
    pthread_t thread;
    thread_started = thread_started || nsd_managed_start_thread(serve, NULL, &thread) == NSD_OK;
    if (!thread_started)
        return CL_OUT_OF_HOST_MEMORY;
    const bool can_run = !job->always_deferred && !unset_user_events && !waiting_jobs &&
                         (job->loan.to == NSD_DEVICE || !has_jobs());
    const cl_int code = can_run ? try_loan(&job->loan) : CL_SUCCESS;
    return code != CL_SUCCESS || job->loan.granted ? code : put_behind_gate(command);
}

/* The wait list is copied because it may itself be in the memory that is lent. */
static cl_int describe(nsd_svm_command *command)
{
    nsd_svm_job *job = command->job;
    cl_command_queue_properties properties;
    if (QUERY(command->queue, CL_QUEUE_PROPERTIES, properties) != CL_SUCCESS)
        return CL_INVALID_COMMAND_QUEUE;
    if (!command->wait_count != !command->wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    job->in_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? NULL : command->queue;
    job->loan.to = command->side;
    if (!command->wait_list)
        return CL_SUCCESS;
    job->wait_list = calloc(command->wait_count, sizeof(cl_event));
    if (!job->wait_list)
        return CL_OUT_OF_HOST_MEMORY;
    command->wait_list =
        memcpy(job->wait_list, command->wait_list, command->wait_count * sizeof(cl_event));
    return CL_SUCCESS;
}

bool nsd_svm_begin(nsd_svm_command *command)
{
    nsd_svm_job *job = command->job;
    command->caller_waits = command->blocking;
    if (job && command->code == CL_SUCCESS)
        command->code = describe(command);
    if (!job || command->code != CL_SUCCESS)
        return command->code == CL_SUCCESS;
    pthread_mutex_lock(&order);
    command->code = lend_or_defer(command);
    command->began = command->code == CL_SUCCESS;
    if (!command->began) {
        pthread_mutex_unlock(&order);
        return false;
    }
    command->blocking = CL_FALSE;
    command->callers_event = command->event;
    command->event = &command->done;

    /* The job is listed now, since a lower stage may wait for the command that it enqueues. */
    pthread_mutex_lock(&lock);
    if (!jobs || job->is_waiting)
        pthread_cond_signal(&has_work);
    *jobs_end = job;
    jobs_end = &job->next;
    active = nsd_now();
    pthread_mutex_unlock(&lock);
    return true;
}

/* The queue is flushed because a host fault may come to wait for the command. */
static void hand_over(nsd_svm_command *command)
{
    cl_event done = command->code == CL_SUCCESS ? command->done : NULL;
    if (done) {
        BELOW(clRetainEvent)(done);
        BELOW(clFlush)(command->queue);
    }
    pthread_mutex_lock(&lock);
    command->job->done = done;
    command->job->is_enqueued = true;
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&order);
    if (done && command->caller_waits)
        command->code = BELOW(clWaitForEvents)(1, &done);
    if (command->code == CL_SUCCESS && command->callers_event)
        *command->callers_event = done;
    else
        release_event(done);
}

cl_int nsd_svm_end(nsd_svm_command *command)
{
    if (command->began)
        hand_over(command);
    else if (command->job)
        destroy(command->job);
    if (command->caller_waits)
        nsd_svm_synchronize();
    return command->code;
}

cl_int nsd_svm_mark(nsd_svm_command *command)
{
    if (job_of(command) && nsd_svm_begin(command))
        command->code = enqueue_marker(command, command->event);
    return nsd_svm_end(command);
}

static cl_event create_user_event(cl_context context, cl_int *code)
{
    cl_event event = BELOW(clCreateUserEvent)(context, code);
    pthread_mutex_lock(&order);
    unset_user_events += event != NULL;
    pthread_mutex_unlock(&order);
    return event;
}

static cl_int set_user_event(cl_event event, cl_int state)
{
    const cl_int code = BELOW(clSetUserEventStatus)(event, state);
    unset_user_events -= code == CL_SUCCESS;
    if (waiting_jobs) {
        pthread_mutex_lock(&lock);
        active = nsd_now();
        pthread_cond_signal(&has_work);
        pthread_mutex_unlock(&lock);
    }
    return code;
}

void nsd_svm_stack_user_events(cl_icd_dispatch *table)
{
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event;
}
