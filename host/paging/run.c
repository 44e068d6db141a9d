/* Runs a job: launches as many tasks as the frames can supply, and serves their misses. */
#include "host/paging/admission.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_STATE_BYTES = 64,
    /* A page has room in its pin count for several cursors of each task. */
    MAX_TASKS_AT_ONCE = 1 << 24
};

/* Arbitrary, so that no other argument has it by chance. */
#define ARRAY_MAGIC UINT64_C(0xd1b54a32d192ed03)

typedef struct {
    nsd_pager *pager;
    nsd_job *job;
    const nsd_schedule *schedule;
    const nsd_job_progress *progress;
    nsd_admission admission;
    double round_began;      /* a round is a launch and the service before it */
    double stuck_for;        /* seconds of consecutive rounds in which no task advanced */
    unsigned starved_rounds; /* consecutive such rounds in which no page could be loaded */
    uint64_t loaded;         /* pages loaded by the end of the last service */
} run_state;

nsd_status nsd_pager_create_job(nsd_pager *pager, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job)
{
    NSD_REQUIRE_GIVEN(job);
    *job = NULL;
    nsd_job_options own;
    char *build_options;
    NSD_TRY(nsd_take_options(&own, sizeof own, options));
    NSD_REQUIRE_MEMORY(asprintf(&build_options, "%s %s", pager->coherence.options,
                                own.build_options ? own.build_options : "") >= 0);
    own.size = sizeof own;
    own.build_options = build_options;
    own.state_bytes = own.state_bytes ? own.state_bytes : DEFAULT_STATE_BYTES;
    own.most_parked = nsd_min(own.most_parked, MAX_TASKS_AT_ONCE);
    const nsd_status status = nsd_job_create_paged(pager->device, source, name, &own, job);
    free(build_options);
    return status;
}

nsd_status nsd_space_set_arg(const nsd_space *space, nsd_job *job, unsigned index)
{
    const nsd_array_id id = {.bytes = space->options.bytes - space->options.skew,
                             .first_page = space->first_page,
                             .writable = space->options.writable,
                             .address = space->options.address,
                             .mark = ARRAY_MAGIC,
                             .serial = space->serial,
                             .skew = space->options.skew};
    return nsd_job_set_arg(job, index, sizeof id, &id);
}

static bool is_foreign_array(const nsd_pager *pager, const nsd_job_arg *arg)
{
    const nsd_array_id *id = arg->value;
    if (!id || arg->bytes != sizeof *id || id->mark != ARRAY_MAGIC)
        return false;
    const nsd_space *space = nsd_space_holding(&pager->spaces, id->first_page);
    return !space || space->serial != id->serial;
}

/* A stale or foreign array id would access another array's pages. */
static nsd_status require_own_arrays(const nsd_pager *pager, const nsd_job *job)
{
    for (unsigned i = 0; i < job->arg_count; i++)
        NSD_REQUIRE(!is_foreign_array(pager, &job->args[i]), NSD_BAD_ARGUMENT,
                    "argument %u of '%s' is an array that was closed or is in another cache", i,
                    job->name);
    return NSD_OK;
}

static nsd_status set_paging_args(const nsd_pager *pager, nsd_job *job, bool live)
{
    const nsd_page_commands *commands = &pager->commands;
    const nsd_paging_launch launch = {commands->page_shift, (uint32_t)commands->frames.skew, live,
                                      pager->frames.pool.size};
    const nsd_arg args[NSD_PAGING_PARAMETERS] = {NSD_ARG(commands->table.memory),
                                                 NSD_ARG(pager->misses.mailbox.memory),
                                                 NSD_ARG(commands->frames.memory), NSD_ARG(launch)};
    /* Where paging needs no compiler options, a job from nsd_job_create() will do. */
    NSD_REQUIRE(job->device == pager->device && nsd_job_stalls(job) &&
                    (nsd_job_is_paged(job) || !*pager->coherence.options),
                NSD_BAD_ARGUMENT, "the job '%s' was not created for paging on this device",
                job->name);
    NSD_REQUIRE(!nsd_is_other_parameter(job->device, job->variants->kernel, job->arg_count - 1,
                                        "nsd_paging_in"),
                NSD_BAD_ARGUMENT, "the parameters of '%s' must end with NSD_PAGING, NSD_SCHEDULE",
                job->name);
    return nsd_job_set_paging_args(job, args);
}

/* Waiting tasks must leave room on a GPU for the kernels that execute commands. */
static const nsd_schedule *choose_schedule(const run_state *run, bool live)
{
    static const nsd_schedule low_occupancy = {
        .size = sizeof(nsd_schedule), .policy = NSD_GTO, .slots = 2, .warps = 16};
    return live && run->pager->commands.side_queue && !run->schedule ? &low_occupancy
                                                                     : run->schedule;
}

static bool take_misses(run_state *run)
{
    const uint32_t taken = nsd_take_misses(run->pager);
    run->admission.peak = (uint32_t)nsd_max(run->admission.peak, nsd_pages_outstanding(run->pager));
    return taken > 0;
}

static bool is_running(cl_event launch)
{
    cl_int state = CL_COMPLETE;
    clGetEventInfo(launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state > CL_COMPLETE;
}

/* With a GPU the host polls for a while before it sleeps. On a CPU the kernel needs the core.
 * Under a watchdog it serves only for a time: tasks that then get no page park, and the launch
 * ends. */
static void serve_until_end_of(run_state *run, cl_event launch)
{
    nsd_pager *pager = run->pager;
    const double sleep_seconds = 50e-6, poll_seconds = pager->commands.by_host ? 0 : 2e-3;
    const double limit = pager->device->traits.max_launch_seconds;
    const double until = limit > 0 ? nsd_now() + limit : INFINITY;
    for (double last_work = nsd_now();
         !pager->failure.status && is_running(launch) && nsd_now() < until;) {
        const bool posted = take_misses(run);
        if (nsd_serve(pager) || posted) {
            last_work = nsd_now();
            continue;
        }
        nsd_clock_restart(&pager->frames);
        if (nsd_now() - last_work >= poll_seconds)
            nsd_wait_for_store(pager, sleep_seconds);
    }
}

static nsd_status serve_launch(run_state *run)
{
    cl_event launch;
    NSD_TRY(nsd_enqueue_marker(run->pager->device, &(nsd_ordering){.done = &launch}));
    const cl_int code = clFlush(run->pager->device->queue);
    if (code == CL_SUCCESS)
        serve_until_end_of(run, launch);
    nsd_release_event(&launch);
    return nsd_opencl(code, "start a launch");
}

static nsd_status report_fault(nsd_pager *pager)
{
    nsd_fault fault;
    NSD_TRY(nsd_misses_take_fault(&pager->misses, &pager->commands.table, &fault));
    if (fault.kind == NSD_FAULT_NONE)
        return NSD_OK;
    const nsd_space *space = nsd_space_holding(&pager->spaces, fault.first_page);
    const char *name = space ? space->options.name : "a closed array";
    NSD_REQUIRE(!space || !fault.alignment || space->options.skew % fault.alignment == 0,
                NSD_BAD_ARGUMENT,
                "a kernel used a type that needs the offset of %s to be a multiple of %ju: use a "
                "range of smaller elements",
                name, (uintmax_t)fault.alignment);
    NSD_REQUIRE(fault.kind != NSD_FAULT_RANGE, NSD_BAD_ARGUMENT,
                "a kernel used index %ju of %s, which has %ju elements", (uintmax_t)fault.index,
                name, (uintmax_t)fault.length);
    NSD_REQUIRE(fault.kind != NSD_FAULT_VALUE, NSD_BAD_DATA,
                "%s is damaged: it holds %ju, and its values must be below %ju", name,
                (uintmax_t)fault.index, (uintmax_t)fault.length);
    NSD_REQUIRE(fault.kind != NSD_FAULT_STRADDLE, NSD_BAD_ARGUMENT,
                "a kernel took a pointer to index %ju of %s, but such an element may not straddle "
                "pages: it has %ju bytes and a page %zu. Use nsd_read_TYPE() and nsd_write_TYPE()",
                (uintmax_t)fault.index, name, (uintmax_t)fault.length, pager->options.page_bytes);
    NSD_REQUIRE(fault.kind != NSD_FAULT_TOO_LONG, NSD_DEVICE_ERROR,
                "a kernel needs %ju pages of %s at once, and the cache has %u: enlarge it, or "
                "take the range in several steps",
                (uintmax_t)fault.length, name, pager->frames.pool.size);
    return NSD_FAIL(NSD_BAD_ARGUMENT, "a kernel wrote to index %ju of %s, which is read-only",
                    (uintmax_t)fault.index, name);
}

/* After a launch without misses, replay is faster: it fills the device and needs fewer pins. */
static bool may_be_live(const run_state *run)
{
    return run->pager->live && run->pager->last_launch_missed && run->job->options.patience > 1 &&
           !nsd_admission_is_guessing(&run->admission);
}

static nsd_status launch_and_wait(run_state *run, bool live)
{
    nsd_pager *pager = run->pager;
    const uint64_t misses_before = pager->counts.misses;
    const uint64_t new_tasks = nsd_admit(&run->admission);
    NSD_TRY(set_paging_args(pager, run->job, live));
    NSD_TRY(nsd_job_advance_paged(run->job, choose_schedule(run, live), new_tasks, live));
    pager->frames.launches_begun++;
    pager->counts.launches++;
    pager->live_launches += live;
    if (live)
        nsd_pager_note_failure(pager, serve_launch(run));
    NSD_TRY(nsd_job_wait(run->job, &run->progress));
    pager->frames.launches_ended = pager->frames.launches_begun;
    NSD_TRY(nsd_misses_pull(&pager->misses, &pager->commands.table));
    take_misses(run);
    pager->last_launch_missed = pager->counts.misses > misses_before || run->progress->parked > 0;
    return report_fault(pager);
}

/* Half of many outstanding pages stay in flight, so that the store works during the next launch. A
 * few large pages may all be for one step, so they are split only while tasks advance. */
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
        MAX_STARVED_ROUNDS = 3
    };
    nsd_pager *pager = run->pager;
    const uint32_t to_leave = pages_to_leave(run);
    nsd_serve_down_to(pager, to_leave);
    if (nsd_misses_need_acknowledging(&pager->misses) && !pager->failure.status)
        nsd_execute_commands(pager);
    /* Pages loaded during the launch count too: they are protected for a time, but not pinned. */
    const bool starved =
        nsd_pages_outstanding(pager) > to_leave && pager->counts.pages_loaded == run->loaded;
    run->loaded = pager->counts.pages_loaded;
    run->starved_rounds = starved && !run->progress->advanced ? run->starved_rounds + 1 : 0;
    NSD_REQUIRE(run->starved_rounds < MAX_STARVED_ROUNDS, NSD_OUT_OF_MEMORY,
                "all %u pages of the cache are pinned and '%s' needs more: enlarge the cache, or "
                "release cursors before a stall",
                pager->frames.pool.size, run->job->name);
    return NSD_OK;
}

/* A round counts for a limited time, so a slow disk or a suspended process is not an error. */
static nsd_status require_progress(run_state *run)
{
    const double limit = run->job->options.stall_seconds, min_rounds = 100, now = nsd_now();
    const double round = fmin(now - run->round_began, limit / min_rounds);
    run->stuck_for = run->progress->advanced ? 0 : run->stuck_for + round;
    run->round_began = now;
    NSD_REQUIRE(run->stuck_for < limit, NSD_DEVICE_ERROR,
                "no task of '%s' has advanced for %g s: a step may need more than the cache's %u "
                "pages at once",
                run->job->name, limit, run->pager->frames.pool.size);
    return NSD_OK;
}

static bool is_over(const run_state *run)
{
    return run->pager->failure.status || nsd_tasks_ended(&run->admission) == run->job->count;
}

static nsd_status run_round(run_state *run, bool live)
{
    NSD_TRY(launch_and_wait(run, live));
    if (is_over(run))
        return NSD_OK;
    NSD_TRY(require_progress(run));
    NSD_TRY(nsd_adjust_admission(&run->admission, run->starved_rounds > 0));
    return serve_between_launches(run);
}

static nsd_status run_tasks(run_state *run)
{
    nsd_pager *pager = run->pager;
    do {
        const bool has_choice = may_be_live(run);
        const uint64_t loaded = pager->counts.pages_loaded;
        const double began = nsd_now();
        NSD_TRY(run_round(run, has_choice && nsd_race_picks_live(&pager->race)));
        if (has_choice && pager->options.mode == NSD_PAGING_AUTO)
            nsd_race_note_round(&pager->race, run->job,
                                (double)(pager->counts.pages_loaded - loaded), nsd_now() - began);
    } while (!is_over(run));
    return NSD_OK;
}

/* After a failure, the tasks that hold pins are never resumed. */
static void unpin_all(nsd_pager *pager)
{
    for (uint32_t frame = 0; frame < pager->frames.pool.size; frame++)
        if (pager->frames.at[frame].use != NSD_FRAME_FREE)
            nsd_add_command(pager, (nsd_page_command){.kind = NSD_CMD_UNPIN,
                                                      .page = pager->frames.at[frame].page});
    nsd_execute_commands(pager);
}

nsd_status nsd_pager_run(nsd_pager *pager, nsd_job *job, uint64_t count,
                         const nsd_schedule *schedule)
{
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "page"));
    NSD_TRY(set_paging_args(pager, job, false));
    NSD_TRY(require_own_arrays(pager, job));
    NSD_TRY(nsd_job_begin(job, count));
    if (count == 0)
        return NSD_OK;
    run_state run = {.pager = pager,
                     .job = job,
                     .schedule = schedule,
                     .admission = nsd_admission_begin(pager, job),
                     .round_began = nsd_now(),
                     .loaded = pager->counts.pages_loaded};
    nsd_pager_note_failure(pager, run_tasks(&run));
    nsd_admission_end(&run.admission);
    if (pager->failure.status) {
        clFinish(pager->device->queue);
        unpin_all(pager);
    }
    return nsd_pager_drain(pager);
}
