/* A caller's progress callback, shared among the passes over a field. */
#ifndef NSD_IO_GAUGE_PROGRESS_H
#define NSD_IO_GAUGE_PROGRESS_H

#include <stddef.h>

/* {0} reports nothing. */
typedef struct {
    void (*tell)(void *context, double fraction);
    void *context;
    double from, to; /* the share of the whole work that this pass covers */
} nsd_progress;

/* The pass that covers [from, to] of `whole`. */
static inline nsd_progress nsd_progress_part(nsd_progress whole, double from, double to)
{
    const double span = whole.to - whole.from;
    return (nsd_progress){whole.tell, whole.context, whole.from + from * span,
                          whole.from + to * span};
}

/* For the workers of nsd_parallel_for(). They advance at about the same rate, so only the first,
 * which runs on the caller's thread, reports. */
static inline void nsd_progress_tell(const nsd_progress *pass, unsigned worker, size_t done,
                                     size_t count)
{
    if (pass->tell && worker == 0)
        pass->tell(pass->context,
                   pass->from + (pass->to - pass->from) * ((double)done / (double)count));
}

#endif
