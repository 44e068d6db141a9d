#include "host/schedule/adaptation.h"

#include <math.h>
#include <stdlib.h>

void nsd_job_retune(nsd_job *job)
{
    if (!job)
        return;
    job->retunes = true;
    if (job->adaptation) {
        nsd_tuner_clear(&job->adaptation->tuner);
        job->adaptation->tuner.retunes = true;
        job->adaptation->shown.stage = NSD_UNPROFILED;
    }
}

const nsd_job_tuning *nsd_job_get_tuning(const nsd_job *job)
{
    return job && job->adaptation ? &job->adaptation->shown : NULL;
}

double nsd_job_feature(const nsd_job *job, nsd_feature feature)
{
    const nsd_job_tuning *tuning = nsd_job_get_tuning(job);
    if (!tuning || tuning->profiles == 0 || (unsigned)feature >= NSD_FEATURES)
        return NAN;
    return job->adaptation->window.features[feature];
}

void nsd_adaptation_destroy(nsd_adaptation *adaptation)
{
    if (!adaptation)
        return;
    nsd_tuner_clear(&adaptation->tuner);
    nsd_buffer_destroy(adaptation->record);
    free(adaptation);
}
