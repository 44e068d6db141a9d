/* Subjects that stream through large arrays of random floats. */
#ifndef NSD_EXPERIMENTS_STREAM_H
#define NSD_EXPERIMENTS_STREAM_H

#include "bench/experiments/harness.h"

typedef enum {
    STREAM_COPY,        /* out = a */
    STREAM_DRIVER_COPY, /* the same by clEnqueueCopyBuffer() */
    STREAM_READ,        /* the sum of a */
    STREAM_TRIAD,       /* out = 2 a + b */
    STREAM_AXPY,        /* out += 2 a */
    STREAM_CLBLAST_AXPY
} stream_kind;

/* Collective. Sets the subject up and admits it. Its work is the bytes that all ranks move. */
nsd_status bench_stream_subject(const bench_session *session, stream_kind kind,
                                bench_subject *subject);

#endif
