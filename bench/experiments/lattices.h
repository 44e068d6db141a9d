/* The lattices that suit a device, and their fields. Every rank gets the same answers. */
#ifndef NSD_EXPERIMENTS_LATTICES_H
#define NSD_EXPERIMENTS_LATTICES_H

#include "bench/experiments/harness.h"

#include <nearside/gauge.h>

enum {
    BENCH_MAX_LENGTHS = 5
};

/* Collective. A lattice that loads the device fully but runs briefly; a tiny one if quick. */
void bench_suitable_lattice(const bench_session *session, unsigned extent[4]);

/* Collective. Rising spatial extents to go with that lattice's t; returns how many. */
size_t bench_spatial_lengths(const bench_session *session, unsigned lengths[BENCH_MAX_LENGTHS]);

/* Collective. Leaves a random field of `extent` in `*gauge`, which may already be one, or NULL.
 * NSD_UNSUPPORTED if the ranks cannot share such a lattice. */
nsd_status bench_random_gauge(const nsd_comm *comm, const unsigned extent[4], nsd_gauge **gauge);

/* Collective. NSD_UNSUPPORTED if `needed` and a rank's device cannot be split in two. */
nsd_status bench_require_two_units(const bench_session *session, bool needed);

#endif
