/* Runs a job under the selector: connects its profile, the prediction rule and the tuner. */
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/schedule/adaptation.h"
#include "host/schedule/setting.h"
#include "host/schedule/slice.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>

static nsd_status run_candidate(void *context, unsigned candidate, uint64_t end,
                                nsd_stopwatch *watch)
{
    nsd_job *job = context;
    const nsd_schedule *schedule = &job->adaptation->candidates->schedules[candidate];
    NSD_TRY(nsd_stopwatch_start(job->device, nsd_job_stalls(job), watch));
    NSD_TRY(nsd_run_until(job, schedule, end, watch));
    return nsd_stopwatch_stop(job->device, watch);
}

/* Rank 0's prediction holds for all. */
static nsd_status profile(void *context, unsigned *predicted)
{
    nsd_job *job = context;
    nsd_adaptation *own = job->adaptation;
    const nsd_candidate_list *candidates = own->candidates;
    const nsd_comm *comm = job->options.comm;
    NSD_TRY(nsd_comm_agree(comm, nsd_profile_window(job, &own->record, &own->window)));
    if (own->window.filled)
        *predicted = nsd_predict(&candidates->rule, candidates->plain, own->window.features);
    NSD_TRY(nsd_comm_broadcast(comm, 0, predicted, sizeof *predicted));

    own->shown.profiles++;
    own->shown.predicted =
        *predicted < candidates->count ? &candidates->schedules[*predicted] : NULL;
    own->shown.window_tasks = own->window.tasks;
    own->shown.window_seconds = own->window.seconds;
    const bool changes = own->shown.predicted && *predicted != candidates->plain;
    return changes && job->options.restart ? nsd_job_begin(job, job->count) : NSD_OK;
}

static nsd_status hash_of(const nsd_job *job, nsd_tune_hash *hash)
{
    const nsd_job_options *options = &job->options;
    char settings[128];
    snprintf(settings, sizeof settings, "%zu %zu %u %zu", options->group_size, options->state_bytes,
             options->patience, options->most_parked);
    NSD_TRY(nsd_tune_hash_begin(job->device, options->comm, job->source, hash));
    nsd_tune_hash_add(hash, job->name);
    nsd_tune_hash_add(hash, job->build_options);
    nsd_tune_hash_add(hash, settings);
    return NSD_OK;
}

static nsd_status create_adaptation(nsd_job *job, const nsd_candidate_list *candidates,
                                    uint64_t wave)
{
    nsd_tune_hash hash;
    NSD_TRY(hash_of(job, &hash));
    nsd_adaptation *own = job->adaptation = calloc(1, sizeof *own);
    NSD_REQUIRE_MEMORY(own);
    own->candidates = candidates;
    for (unsigned i = 0; i < candidates->count; i++) {
        own->labels[i] = nsd_schedule_label(&candidates->schedules[i]);
        own->names[i] = own->labels[i].chars;
    }
    own->tuner = (nsd_tuner){.key = {hash, job->options.comm, own->names, candidates->count},
                             .baseline = candidates->plain,
                             .wave = wave,
                             .steady = candidates->steady,
                             .context = job,
                             .run = run_candidate,
                             .profile = profile,
                             .retunes = job->retunes};
    return NSD_OK;
}

/* Ranks must make the same launches, so all use the candidates of rank 0's device. */
static nsd_status adopt(nsd_job *job)
{
    struct {
        uint64_t type, wave;
    } first = {job->device->info.type, nsd_wave_of(job->device)};
    const nsd_comm *comm = job->options.comm;
    NSD_TRY(nsd_comm_broadcast(comm, 0, &first, sizeof first));
    const nsd_candidate_list *candidates = nsd_candidate_list_for((nsd_device_type)first.type);
    return nsd_comm_agree(comm, create_adaptation(job, candidates, first.wave));
}

nsd_status nsd_job_run(nsd_job *job, uint64_t count)
{
    NSD_TRY(nsd_job_begin(job, count));
    if (!job->adaptation)
        NSD_TRY(adopt(job));
    nsd_adaptation *own = job->adaptation;
    NSD_REQUIRE_MEMORY(own);
    const nsd_status status = nsd_tuner_launch(&own->tuner, count);
    own->shown.stage = nsd_tuner_stage(&own->tuner);
    own->shown.leader = &own->candidates->schedules[nsd_tuner_leader(&own->tuner)];
    return status;
}
