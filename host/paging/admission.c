#include "host/paging/admission.h"

#include "host/runtime/commands.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"

#include <math.h>

static bool all_pages_fit(const nsd_pager *pager)
{
    return pager->spaces.pages <= pager->frames.pool.size;
}

/* The first guess is that each task needs 4 KiB of its own, or one page if that is less. */
static size_t first_tasks(const nsd_pager *pager, const nsd_job *job)
{
    if (all_pages_fit(pager))
        return job->options.most_parked;
    return nsd_max_outstanding(pager) * nsd_divide_up(pager->options.page_bytes, 4096);
}

nsd_admission nsd_admission_begin(nsd_pager *pager, nsd_job *job)
{
    return (nsd_admission){.pager = pager,
                           .job = job,
                           .new_tasks = (double)first_tasks(pager, job),
                           .limit = INFINITY,
                           .loaded = pager->counts.pages_loaded};
}

void nsd_admission_end(nsd_admission *admission)
{
    nsd_backlog_destroy(&admission->backlog);
}

uint64_t nsd_tasks_ended(const nsd_admission *admission)
{
    return admission->job->progress.ended - admission->backlog.count;
}

uint64_t nsd_admit(nsd_admission *admission)
{
    const double parked = (double)admission->job->progress.parked;
    admission->peak = nsd_pages_outstanding(admission->pager);
    admission->ended = nsd_tasks_ended(admission);
    admission->refaults = admission->pager->frames.refaults;
    if (admission->backlog.count > 0)
        return 0;
    return (uint64_t)fmax(fmin(admission->new_tasks, admission->limit - parked), parked == 0);
}

bool nsd_admission_is_guessing(const nsd_admission *admission)
{
    const nsd_job *job = admission->job;
    return job->progress.begun == 0 && !all_pages_fit(admission->pager) &&
           fmin(admission->new_tasks, (double)job->count) > nsd_max_outstanding(admission->pager);
}

static void adjust_new_tasks(nsd_admission *admission)
{
    const double max_growth = 4;
    const double change = nsd_max_outstanding(admission->pager) / fmax(admission->peak, 0.5);
    admission->new_tasks = fmin(fmax(admission->new_tasks * fmin(change, max_growth), 0.25),
                                (double)admission->job->options.most_parked);
}

/* Twice as many pages as there are frames were loaded, and no task advanced. */
static bool is_livelocked(const nsd_admission *admission)
{
    const nsd_pager *pager = admission->pager;
    return pager->counts.pages_loaded - admission->loaded > 2 * (uint64_t)pager->frames.pool.size;
}

/* Tasks wait for more pages than there are frames, or for many that were only just evicted. */
static bool is_thrashing(const nsd_admission *admission)
{
    const nsd_pager *pager = admission->pager;
    const uint32_t frames = pager->frames.pool.size, waited_for = nsd_pages_outstanding(pager);
    const uint64_t refaults = nsd_min(pager->frames.refaults - admission->refaults, waited_for);
    return waited_for > frames || refaults > frames / 16 || is_livelocked(admission);
}

/* Cancels the waiting pages. The tasks that stay request theirs again. */
static void lower_limit(nsd_admission *admission)
{
    nsd_pager *pager = admission->pager;
    const double share = nsd_max_outstanding(pager) / fmax(nsd_pages_outstanding(pager), 1);
    admission->limit = fmax((double)admission->job->progress.parked * fmin(share, 0.5), 1);
    admission->loaded = pager->counts.pages_loaded;
    admission->recalled = false;
    nsd_cancel_waiting(pager);
    nsd_execute_commands(pager);
}

/* Stuck tasks may be waiting for those in the backlog: for their writes, or for pages they pin. */
static bool is_stuck(const nsd_admission *admission, bool starved)
{
    return !admission->job->progress.advanced &&
           (starved || admission->peak == 0 || is_livelocked(admission));
}

static void recall_backlog(nsd_admission *admission)
{
    const uint64_t begun = admission->job->progress.parked + admission->backlog.count;
    admission->limit = fmax(admission->limit, 2 * (double)begun);
    admission->recalled |= admission->backlog.count > 0;
    admission->loaded = admission->pager->counts.pages_loaded;
}

/* The limit grows mainly as tasks end, since only then is a task's full working set known. */
static void adjust_limit(nsd_admission *admission, bool starved)
{
    const nsd_pager *pager = admission->pager;
    const nsd_job_progress *progress = &admission->job->progress;
    const double ended = (double)(nsd_tasks_ended(admission) - admission->ended);
    if (progress->advanced) {
        admission->loaded = pager->counts.pages_loaded;
        admission->recalled = false;
    }
    const bool thrashing = admission->recalled ? is_livelocked(admission) : is_thrashing(admission);
    if (progress->parked > 1 && !starved && thrashing)
        lower_limit(admission);
    else if (is_stuck(admission, starved))
        recall_backlog(admission);
    else if (progress->advanced && admission->peak < nsd_max_outstanding(pager))
        admission->limit += fmax(ended / 4, admission->limit / 64);
}

/* The job knows only an upper bound on a state's size. A task that posts stores the exact size. */
static nsd_status find_state_bytes(nsd_backlog *backlog, const nsd_pager *pager)
{
    cl_uint bytes = 0;
    NSD_TRY(nsd_enqueue_read(pager->device, pager->commands.table.memory,
                             offsetof(nsd_table_head, state_bytes), sizeof bytes, &bytes, NULL));
    const nsd_status status = nsd_device_finish(pager->device);
    backlog->state_bytes = bytes;
    return status;
}

nsd_status nsd_adjust_admission(nsd_admission *admission, bool starved)
{
    adjust_new_tasks(admission);
    adjust_limit(admission, starved);
    const uint64_t max_parked = (uint64_t)fmin(admission->limit, UINT32_MAX);
    if (admission->backlog.count == 0 && admission->job->progress.parked > max_parked)
        NSD_TRY(find_state_bytes(&admission->backlog, admission->pager));
    return nsd_backlog_share(&admission->backlog, admission->job, max_parked);
}
