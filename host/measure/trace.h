/* The parts of tracing that only the library and the program use. */
#ifndef NSD_MEASURE_TRACE_H
#define NSD_MEASURE_TRACE_H

#include "host/runtime/counters.h"
#include "host/runtime/text.h"

#include <nearside/measure.h>

enum {
    NSD_TRACE_MAX_SPANS = 250000
};

/* A stretch of host work, on a track of its own for each service and thread:
 *
 *     const nsd_span span = nsd_span_begin("halo", "exchange");
 *     ...
 *     nsd_span_end(span);
 *
 * The strings must last until then. Without a trace the pair only tests a flag. */
typedef struct {
    const char *service, *name; /* NULL without a trace */
    double start;
} nsd_span;

nsd_span nsd_span_begin(const char *service, const char *name);
void nsd_span_end(nsd_span span);

/* Adds a point to the graph of one of the library's totals. */
void nsd_trace_total(nsd_count_kind kind);

/* A file is the head, each rank's part in order, and the tail. */
#define NSD_TRACE_HEAD "{\"displayTimeUnit\": \"ns\", \"traceEvents\": ["
#define NSD_TRACE_TAIL "\n]}\n"

/* Ends the trace, and appends this rank's part with times from `origin` on the nsd_now() clock.
 * `left_out` counts what was past the limit or had no times. */
nsd_status nsd_trace_end_part(unsigned rank, double origin, nsd_text *part, uint64_t *left_out);

#endif
