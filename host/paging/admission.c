#include "host/paging/admission.h"

#include "host/runtime/commands.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"

#include <math.h>

static bool all_pages_fit(const nsd_pager *pager)
{
    return pager->pages_in_spaces <= pager->free_frames.size;
}

/* At a guess, a task wants 4 KiB of its own, or a page if that is less. */
static size_t first_tasks(const nsd_pager *pager, const nsd_job *job)
{
    if (all_pages_fit(pager))
        return job->options.most_parked;
    return nsd_pager_appetite(pager) * nsd_divide_up(pager->options.page_bytes, 4096);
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
    admission->refaults = admission->pager->refaults;
    if (admission->backlog.count > 0)
        return 0;
    return (uint64_t)fmax(fmin(admission->new_tasks, admission->limit - parked), parked == 0);
}

bool nsd_admission_is_guessing(const nsd_admission *admission)
{
    const nsd_job *job = admission->job;
    return job->progress.begun == 0 && !all_pages_fit(admission->pager) &&
           fmin(admission->new_tasks, (double)job->count) > nsd_pager_appetite(admission->pager);
}

static void adjust_new_tasks(nsd_admission *admission)
{
    const double fastest_growth = 8;
    const double change = nsd_pager_appetite(admission->pager) / fmax(admission->peak, 0.5);
    admission->new_tasks = fmin(fmax(admission->new_tasks * fmin(change, fastest_growth), 0.25),
                                (double)admission->job->options.most_parked);
}

/* The cache was filled twice over, and no task had all its pages. */
static bool goes_in_circles(const nsd_admission *admission)
{
    const nsd_pager *pager = admission->pager;
    return pager->counts.pages_loaded - admission->loaded > 2 * (uint64_t)pager->free_frames.size;
}

/* Tasks wait for more pages than there are frames, or for many that were only just evicted. */
static bool is_crowded(const nsd_admission *admission)
{
    const nsd_pager *pager = admission->pager;
    const uint32_t frames = pager->free_frames.size, waited_for = nsd_pages_outstanding(pager);
    const uint64_t refaults = nsd_min(pager->refaults - admission->refaults, waited_for);
    return waited_for > frames || refaults > frames / 16 || goes_in_circles(admission);
}

/* The tasks that stay ask for their pages again. */
static void lower_limit(nsd_admission *admission)
{
    nsd_pager *pager = admission->pager;
    const double share = nsd_pager_appetite(pager) / fmax(nsd_pages_outstanding(pager), 1);
    admission->limit = fmax((double)admission->job->progress.parked * fmin(share, 0.5), 1);
    admission->loaded = pager->counts.pages_loaded;
    admission->recalled = false;
    nsd_give_up_waiting(pager);
    nsd_execute_orders(pager);
}

/* Then the tasks may be waiting for those set aside: for what they write, or the pages they pin. */
static bool is_stuck(const nsd_admission *admission, bool barren)
{
    return !admission->job->progress.advanced &&
           (barren || admission->peak == 0 || goes_in_circles(admission));
}

static void recall_backlog(nsd_admission *admission)
{
    const uint64_t begun = admission->job->progress.parked + admission->backlog.count;
    admission->limit = fmax(admission->limit, 2 * (double)begun);
    admission->recalled |= admission->backlog.count > 0;
    admission->loaded = admission->pager->counts.pages_loaded;
}

/* It grows mainly with the tasks that end, since a task's full need of pages shows only then. */
static void adjust_limit(nsd_admission *admission, bool barren)
{
    const nsd_pager *pager = admission->pager;
    const nsd_job_progress *progress = &admission->job->progress;
    const double ended = (double)(nsd_tasks_ended(admission) - admission->ended);
    if (progress->advanced) {
        admission->loaded = pager->counts.pages_loaded;
        admission->recalled = false;
    }
    const bool crowded = admission->recalled ? goes_in_circles(admission) : is_crowded(admission);
    if (progress->parked > 1 && !barren && crowded)
        lower_limit(admission);
    else if (is_stuck(admission, barren))
        recall_backlog(admission);
    else if (progress->advanced && admission->peak < nsd_pager_appetite(pager))
        admission->limit += fmax(ended / 4, admission->limit / 64);
}

/* The job knows only a bound on it. A task that posts leaves the true size in the table. */
static nsd_status find_state_bytes(nsd_backlog *backlog, const nsd_pager *pager)
{
    cl_uint bytes = 0;
    NSD_TRY(nsd_enqueue_read(pager->device, pager->mover.table.memory,
                             offsetof(nsd_table_head, state_bytes), sizeof bytes, &bytes, NULL));
    const nsd_status status = nsd_device_finish(pager->device);
    backlog->state_bytes = bytes;
    return status;
}

nsd_status nsd_adjust_admission(nsd_admission *admission, bool barren)
{
    adjust_new_tasks(admission);
    adjust_limit(admission, barren);
    const uint64_t most = (uint64_t)fmin(admission->limit, UINT32_MAX);
    if (admission->backlog.count == 0 && admission->job->progress.parked > most)
        NSD_TRY(find_state_bytes(&admission->backlog, admission->pager));
    return nsd_backlog_share(&admission->backlog, admission->job, most);
}
