/* Every kernel under every setting, and under each profiling window. */
#include "bench/experiments/schedule/suite.h"
#include "host/schedule/setting.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const unsigned suite_window_cycles[SUITE_WINDOWS] = {10000, 50000, 250000};

static void add_setting(suite *all, nsd_schedule wanted)
{
    nsd_schedule *next = &all->settings[all->setting_count];
    wanted.size = sizeof wanted;
    if (nsd_take_schedule(&wanted, next) != NSD_OK)
        return;
    for (unsigned i = 0; i < all->setting_count; i++)
        if (strcmp(nsd_schedule_label(&all->settings[i]).chars, nsd_schedule_label(next).chars) ==
            0)
            return;
    all->setting_count++;
}

/* On a GPU the hardware takes turns among resident warps, so LRR is also tried with one slot. */
static void list_gpu_settings(suite *all)
{
    static const unsigned residencies[] = {0, 32, 16, 8, 4};
    for (size_t i = 0; i < NSD_COUNT_OF(residencies); i++) {
        const unsigned warps = residencies[i];
        add_setting(all, (nsd_schedule){.policy = NSD_GTO, .warps = warps});
        add_setting(all, (nsd_schedule){.policy = NSD_GTO, .slots = 1, .warps = warps});
        add_setting(all, (nsd_schedule){.policy = NSD_TWO_LEVEL, .warps = warps});
        for (unsigned slots = 1; slots <= 4; slots *= 2)
            add_setting(all, (nsd_schedule){.policy = NSD_LRR, .slots = slots, .warps = warps});
    }
    add_setting(all, (nsd_schedule){.group_size = 128});
    add_setting(all, (nsd_schedule){.group_size = 512});
}

static void list_cpu_settings(suite *all)
{
    for (unsigned slots = 2; slots <= 4; slots *= 2)
        add_setting(all, (nsd_schedule){.policy = NSD_LRR, .slots = slots});
    add_setting(all, (nsd_schedule){.group_size = 64});
    add_setting(all, (nsd_schedule){.group_size = 256});
}

void suite_list_settings(suite *all)
{
    for (unsigned i = 0; i < all->candidates->count; i++)
        add_setting(all, all->candidates->schedules[i]);
    if (all->candidates == nsd_candidate_list_for(NSD_DEVICE_CPU))
        list_cpu_settings(all);
    else
        list_gpu_settings(all);
}

typedef struct {
    const suite_entry *entry;
    const nsd_schedule *schedule;
} setting_run;

static nsd_status run_setting(void *context, size_t launches)
{
    const setting_run *own = context;
    return suite_launch(own->entry, own->schedule, launches);
}

static nsd_status clear_output(void *context)
{
    return micro_clear(&((const setting_run *)context)->entry->test);
}

static nsd_status check_output(void *context)
{
    return micro_check(&((const setting_run *)context)->entry->test);
}

static bench_subject subject_for(setting_run *own)
{
    bench_subject subject = {.context = own,
                             .run = run_setting,
                             .reset = clear_output,
                             .check = check_output,
                             .work = 1,
                             .iterations = 3};
    snprintf(subject.name, sizeof subject.name, "%s", nsd_schedule_label(own->schedule).chars);
    return subject;
}

nsd_status suite_sweep(const suite *all, suite_entry *entry)
{
    setting_run runs[SUITE_MAX_SETTINGS];
    for (unsigned i = 0; i < all->setting_count; i++) {
        runs[i] = (setting_run){entry, &all->settings[i]};
        entry->swept[i] = subject_for(&runs[i]);
    }
    /* A GPU's times repeat so well that quick sampling is enough. */
    bench_session sampling = *all->session;
    sampling.quick |= all->candidates->steady;
    const nsd_status status =
        bench_measure(&sampling, entry->kernel->name, entry->swept, all->setting_count);
    bench_release(entry->swept, all->setting_count);
    for (unsigned i = 0; i < all->setting_count; i++)
        if (entry->swept[i].seconds < entry->swept[entry->oracle].seconds)
            entry->oracle = i;
    return status;
}

/* The fastest of a few first launches, since one alone may compile or be disturbed. */
static nsd_status try_window(const suite *all, const micro_case *test, nsd_job *job,
                             window_trial *trial)
{
    trial->first_launch_seconds = INFINITY;
    for (int repeat = 0; repeat < 5; repeat++) {
        nsd_job_retune(job);
        const double start = nsd_now();
        NSD_TRY(nsd_job_run(job, test->tasks));
        NSD_TRY(nsd_comm_agree(all->session->run->comm, nsd_device_finish(test->device)));
        trial->first_launch_seconds = fmin(trial->first_launch_seconds, nsd_now() - start);
    }
    const nsd_job_tuning *tuning = nsd_job_get_tuning(job);
    trial->predicted = (unsigned)(tuning->leader - all->candidates->schedules);
    trial->window_share = (double)tuning->window_tasks / (double)test->tasks;
    for (unsigned i = 0; i < NSD_FEATURES; i++)
        trial->features[i] = nsd_job_feature(job, (nsd_feature)i);
    return NSD_OK;
}

nsd_status suite_try_windows(const suite *all, suite_entry *entry)
{
    const nsd_comm *comm = all->session->run->comm;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < SUITE_WINDOWS && status == NSD_OK; i++) {
        nsd_job *job = NULL;
        status = nsd_comm_agree(comm,
                                micro_create_job(&entry->test, comm, suite_window_cycles[i], &job));
        if (status == NSD_OK)
            status = try_window(all, &entry->test, job, &entry->windows[i]);
        nsd_job_destroy(job);
    }
    return status;
}

void suite_choose_fixed_settings(suite *all)
{
    double least[VARIANT_ORACLE] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (unsigned i = 0; i < all->setting_count; i++) {
        const nsd_policy policy = all->settings[i].policy;
        double log_sum = 0;
        for (unsigned k = 0; k < all->count; k++)
            log_sum += log(all->entries[k].swept[i].seconds);
        if (log_sum < least[policy]) {
            least[policy] = log_sum;
            all->fixed[policy] = i;
        }
    }
}
