/* The device's memory bandwidth, as a subject. */
#ifndef NSD_EXPERIMENTS_COPY_H
#define NSD_EXPERIMENTS_COPY_H

#include "bench/experiments/stream.h"

/* Collective; needs no bench_admit(), but bench_release(). Every rank copies an array far larger
 * than the caches. The work is the bytes read plus written by all ranks, so work / seconds is the
 * job's bandwidth. */
static inline nsd_status bench_copy_subject(const bench_session *session, bench_subject *subject)
{
    return bench_stream_subject(session, STREAM_COPY, subject);
}

#endif
