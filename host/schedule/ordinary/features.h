/* What a kernel's own text suggests about its speed. A wrong guess costs only time. */
#ifndef NSD_SCHEDULE_ORDINARY_FEATURES_H
#define NSD_SCHEDULE_ORDINARY_FEATURES_H

#include <stdbool.h>

typedef struct {
    bool loops;
    /* From its first loop on, an index multiplies the first global id by a name. Neighbouring
     * work-items then walk different rows, and each takes a cache line of its own. */
    bool walks_rows;
} nsd_source_features;

nsd_source_features nsd_read_features(const char *source, const char *name);

#endif
