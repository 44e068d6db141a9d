/* A run: launches of as many tasks as the frames can feed, and the service between and during them.
 */
#include "host/paging/admission.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGING_PARAMETERS = 4,
    DEFAULT_STATE_BYTES = 64,
    /* Leaves the pin count room for several cursors a task on one page. */
    MOST_TASKS_AT_ONCE = 1 << 24
};

/* Arbitrary, so that no other argument has it by chance. */
#define ARRAY_MARK UINT64_C(0xd1b54a32d192ed03)

typedef struct {
    nsd_pager *pager;
    nsd_job *job;
    const nsd_schedule *schedule;
    const nsd_job_progress *progress;
    unsigned patience; /* the job's own */
    nsd_admission admission;
    double round_began; /* a round is a launch and the service before it */
    double stuck_for;   /* seconds of rounds in a row in which no task advanced */
    unsigned barren;    /* such rounds in a row in which no page could come in */
    uint64_t loaded;    /* pages, at the end of the last service */
} run_state;

nsd_status nsd_pager_create_job(nsd_pager *pager, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job)
{
    NSD_REQUIRE_GIVEN(job);
    *job = NULL;
    nsd_job_options own;
    char *build_options;
    NSD_TRY(nsd_take_options(&own, sizeof own, options));
    NSD_REQUIRE_MEMORY(asprintf(&build_options, "%s %s", pager->link.options,
                                own.build_options ? own.build_options : "") >= 0);
    own.size = sizeof own;
    own.build_options = build_options;
    own.state_bytes = own.state_bytes ? own.state_bytes : DEFAULT_STATE_BYTES;
    own.most_parked = nsd_min(own.most_parked, MOST_TASKS_AT_ONCE);
    const nsd_status status = nsd_job_create(pager->device, source, name, &own, job);
    free(build_options);
    if (status == NSD_OK)
        (*job)->pager_args = PAGING_PARAMETERS;
    return status;
}

nsd_status nsd_space_set_arg(const nsd_space *space, nsd_job *job, unsigned index)
{
    const nsd_array_id id = {space->options.bytes,   space->first_page, space->options.writable,
                             space->options.address, ARRAY_MARK,        space->serial};
    return nsd_job_set_arg(job, index, sizeof id, &id);
}

static bool is_stray_array(const nsd_pager *pager, const nsd_job_arg *arg)
{
    const nsd_array_id *id = arg->value;
    if (!id || arg->bytes != sizeof *id || id->mark != ARRAY_MARK)
        return false;
    const nsd_space *space = nsd_space_holding(pager, id->first_page);
    return !space || space->serial != id->serial;
}

/* Another array's pages would be read and written in its place. */
static nsd_status require_own_arrays(const nsd_pager *pager, const nsd_job *job)
{
    for (unsigned i = 0; i < job->arg_count; i++)
        NSD_REQUIRE(!is_stray_array(pager, &job->args[i]), NSD_BAD_ARGUMENT,
                    "argument %u of '%s' is an array that was closed or is in another cache", i,
                    job->name);
    return NSD_OK;
}

static nsd_status pass_engine(const nsd_pager *pager, nsd_job *job, bool live)
{
    const nsd_mover *mover = &pager->mover;
    const nsd_paging_launch launch = {mover->page_shift, (uint32_t)mover->frames.skew, live};
    const nsd_arg args[PAGING_PARAMETERS] = {NSD_ARG(mover->table.memory),
                                             NSD_ARG(pager->mailbox.memory),
                                             NSD_ARG(mover->frames.memory), NSD_ARG(launch)};
    NSD_REQUIRE(job->device == pager->device && nsd_job_stalls(job) &&
                    strstr(job->build_options, pager->link.options),
                NSD_BAD_ARGUMENT, "the job '%s' was not created for paging on this device",
                job->name);
    /* The last goes first: its size gives a kernel away that has other parameters there. */
    for (unsigned i = PAGING_PARAMETERS; i-- > 0;)
        NSD_REQUIRE(job->arg_count >= PAGING_PARAMETERS &&
                        nsd_job_set_arg(job, job->arg_count - PAGING_PARAMETERS + i, args[i].size,
                                        args[i].value) == NSD_OK,
                    NSD_BAD_ARGUMENT,
                    "the parameters of '%s' must end with NSD_PAGING, NSD_SCHEDULE", job->name);
    return NSD_OK;
}

/* Tasks that wait must leave a GPU room for the mover. */
static const nsd_schedule *choose_schedule(const run_state *run, bool live)
{
    static const nsd_schedule leaving_room = {
        .size = sizeof(nsd_schedule), .policy = NSD_GTO, .slots = 2, .warps = 16};
    return live && run->pager->mover.side_queue && !run->schedule ? &leaving_room : run->schedule;
}

static bool take_posts(run_state *run)
{
    const uint32_t taken = nsd_take_posts(run->pager);
    run->admission.peak = (uint32_t)nsd_max(run->admission.peak, nsd_pages_outstanding(run->pager));
    return taken > 0;
}

static bool is_running(cl_event launch)
{
    cl_int state = CL_COMPLETE;
    clGetEventInfo(launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state > CL_COMPLETE;
}

/* Beside a GPU the host polls for a while before it naps. On a CPU the kernel needs the core. */
static void serve_until_end_of(run_state *run, cl_event launch)
{
    nsd_pager *pager = run->pager;
    const double nap = 50e-6, polling = pager->mover.by_host ? 0 : 2e-3;
    for (double last_work = nsd_now(); !pager->failure.status && is_running(launch);) {
        const bool posted = take_posts(run);
        if (nsd_serve(pager) || posted) {
            last_work = nsd_now();
            continue;
        }
        pager->fruitless = 0;
        if (nsd_now() - last_work >= polling)
            nsd_await_store(pager, nap);
    }
}

static nsd_status serve_launch(run_state *run)
{
    cl_command_queue queue = run->pager->device->queue;
    cl_event launch;
    NSD_TRY(nsd_opencl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &launch), "watch a launch"));
    const cl_int code = clFlush(queue);
    if (code == CL_SUCCESS)
        serve_until_end_of(run, launch);
    nsd_release_event(&launch);
    return nsd_opencl(code, "start a launch");
}

static nsd_status report_fault(nsd_pager *pager)
{
    static const cl_uint none;
    nsd_fault *record = &((nsd_mailbox *)pager->mailbox.host)->fault;
    const nsd_fault fault = *record;
    if (fault.kind == NSD_FAULT_NONE)
        return NSD_OK;
    record->kind = NSD_FAULT_NONE;
    NSD_TRY(nsd_enqueue_write(pager->device, pager->mover.table.memory,
                              offsetof(nsd_table_head, faulted), sizeof none, &none, NULL));
    NSD_TRY(nsd_device_finish(pager->device));
    const nsd_space *space = nsd_space_holding(pager, fault.first_page);
    const char *name = space ? space->options.name : "a closed array";
    NSD_REQUIRE(fault.kind != NSD_FAULT_RANGE, NSD_BAD_ARGUMENT,
                "a kernel used index %ju of %s, which has %ju elements", (uintmax_t)fault.index,
                name, (uintmax_t)fault.length);
    NSD_REQUIRE(fault.kind != NSD_FAULT_STRADDLE, NSD_BAD_ARGUMENT,
                "a kernel took a pointer to index %ju of %s, but such an element may not straddle "
                "pages: it has %ju bytes and a page %zu. Use nsd_read_TYPE() and nsd_write_TYPE()",
                (uintmax_t)fault.index, name, (uintmax_t)fault.length, pager->options.page_bytes);
    return NSD_FAIL(NSD_BAD_ARGUMENT, "a kernel wrote to index %ju of %s, which is read-only",
                    (uintmax_t)fault.index, name);
}

static nsd_status launch_and_wait(run_state *run)
{
    nsd_pager *pager = run->pager;
    const uint64_t misses_before = pager->counts.misses;
    const uint64_t new_tasks = nsd_admit(&run->admission);
    /* While nothing misses, launches are as in replay: they fill the device and pin less. */
    const bool live = pager->live && pager->last_launch_missed && run->patience > 1 &&
                      !nsd_admission_is_guessing(&run->admission);
    run->job->options.patience = live ? run->patience : 1;
    NSD_TRY(pass_engine(pager, run->job, live));
    NSD_TRY(nsd_job_advance(run->job, choose_schedule(run, live), new_tasks));
    pager->launches_begun++;
    pager->counts.launches++;
    if (live)
        nsd_pager_note(pager, serve_launch(run));
    NSD_TRY(nsd_job_wait(run->job, &run->progress));
    pager->launches_ended = pager->launches_begun;
    NSD_TRY(nsd_pull_mailbox(pager));
    take_posts(run);
    pager->last_launch_missed = pager->counts.misses > misses_before || run->progress->parked > 0;
    return report_fault(pager);
}

/* Half of a long list stays under way, so that the store works during the next launch. A few
 * large pages may be all for one step, so they are split only while tasks advance. */
static uint32_t pages_to_leave(const run_state *run)
{
    enum {
        MANY_PAGES = 64,
        MANY_BYTES = 1 << 20
    };
    const uint32_t pages = nsd_pages_outstanding(run->pager);
    const bool large = pages * run->pager->options.page_bytes >= MANY_BYTES;
    return pages >= MANY_PAGES || (large && run->progress->advanced) ? pages / 2 : 0;
}

static nsd_status serve_between_launches(run_state *run)
{
    enum {
        MOST_BARREN_LAUNCHES = 3
    };
    nsd_pager *pager = run->pager;
    const uint32_t to_leave = pages_to_leave(run);
    nsd_serve_down_to(pager, to_leave);
    if (pager->untold >= NSD_MISS_QUEUE_LENGTH / 2 && !pager->failure.status)
        nsd_execute_orders(pager);
    /* Pages that came in during the launch count too: they are spared, which is not pinned. */
    const bool barren =
        nsd_pages_outstanding(pager) > to_leave && pager->counts.pages_loaded == run->loaded;
    run->loaded = pager->counts.pages_loaded;
    run->barren = barren && !run->progress->advanced ? run->barren + 1 : 0;
    NSD_REQUIRE(run->barren < MOST_BARREN_LAUNCHES, NSD_OUT_OF_MEMORY,
                "all %u pages of the cache are pinned and '%s' needs more: enlarge the cache, or "
                "release cursors before a stall",
                pager->free_frames.size, run->job->name);
    return NSD_OK;
}

/* A slow disk, or a process that was suspended, makes a few long rounds and not a stuck run. */
static nsd_status require_progress(run_state *run)
{
    const double limit = run->job->options.stall_seconds, fewest_rounds = 100, now = nsd_now();
    const double round = fmin(now - run->round_began, limit / fewest_rounds);
    run->stuck_for = run->progress->advanced ? 0 : run->stuck_for + round;
    run->round_began = now;
    NSD_REQUIRE(run->stuck_for < limit, NSD_DEVICE_ERROR,
                "no task of '%s' has advanced for %g s: a step may need more than the cache's %u "
                "pages at once",
                run->job->name, limit, run->pager->free_frames.size);
    return NSD_OK;
}

static nsd_status run_tasks(run_state *run, uint64_t count)
{
    nsd_pager *pager = run->pager;
    for (;;) {
        NSD_TRY(launch_and_wait(run));
        if (pager->failure.status || nsd_tasks_ended(&run->admission) == count)
            return NSD_OK;
        NSD_TRY(require_progress(run));
        NSD_TRY(nsd_adjust_admission(&run->admission, run->barren > 0));
        NSD_TRY(serve_between_launches(run));
        if (pager->failure.status)
            return NSD_OK;
    }
}

/* The tasks that held them will never be resumed. */
static void unpin_all(nsd_pager *pager)
{
    for (uint32_t frame = 0; frame < pager->free_frames.size; frame++)
        if (pager->frames[frame].use != NSD_FRAME_FREE)
            nsd_give_order(pager,
                           (nsd_order){.kind = NSD_ORDER_UNPIN, .page = pager->frames[frame].page});
    nsd_execute_orders(pager);
}

nsd_status nsd_pager_run(nsd_pager *pager, nsd_job *job, uint64_t count,
                         const nsd_schedule *schedule)
{
    NSD_TRY(pass_engine(pager, job, false));
    NSD_TRY(require_own_arrays(pager, job));
    NSD_TRY(nsd_job_begin(job, count));
    if (count == 0)
        return NSD_OK;
    run_state run = {.pager = pager,
                     .job = job,
                     .schedule = schedule,
                     .patience = job->options.patience,
                     .admission = nsd_admission_begin(pager, job),
                     .round_began = nsd_now(),
                     .loaded = pager->counts.pages_loaded};
    nsd_pager_note(pager, run_tasks(&run, count));
    job->options.patience = run.patience;
    nsd_admission_end(&run.admission);
    if (pager->failure.status) {
        clFinish(pager->device->queue);
        unpin_all(pager);
    }
    return nsd_come_to_rest(pager);
}
