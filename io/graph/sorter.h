/* Sorts any number of pairs in bounded memory, and merges repeats. */
#ifndef NSD_GRAPH_SORTER_H
#define NSD_GRAPH_SORTER_H

#include "io/graph/progress.h"
#include <nearside/status.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t first, second;
    float weight; /* 0 unless the sorter is weighted; of repeats, the least */
} nsd_pair;

typedef struct nsd_sorter nsd_sorter;

/* Pairs that do not fit in memory go to an unlinked file in the folder of the path `beside`, which
 * must outlive the sorter. */
nsd_status nsd_sorter_create(uint64_t memory_bytes, bool weighted, const char *beside,
                             nsd_sorter **sorter);
void nsd_sorter_destroy(nsd_sorter *sorter);

nsd_status nsd_sorter_add(nsd_sorter *sorter, nsd_pair pair);

/* Gives the distinct pairs to `take` in order, once. `options` may be NULL. */
nsd_status nsd_sorter_drain(nsd_sorter *sorter, nsd_status (*take)(void *context, nsd_pair pair),
                            void *context, const nsd_graph_options *options);

/* After draining: the repeats of a pair with `first` below `second` that had another weight. */
uint64_t nsd_sorter_conflicts(const nsd_sorter *sorter);

#endif
