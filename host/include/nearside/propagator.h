/* Saves sources and their solutions, a pair at a time, as a SciDAC file in USQCD's propagator
 * format (USQCD_DiracFermion_Source_Sink_Pairs). Each rank writes its own box, so all of them must
 * see the file's folder. Every call here that can fail is collective. */
#ifndef NEARSIDE_PROPAGATOR_H
#define NEARSIDE_PROPAGATOR_H

#include <nearside/lattice.h>

NSD_BEGIN_DECLS

/* A file being written under a temporary name. */
typedef struct nsd_propagator_file nsd_propagator_file;

typedef struct {
    size_t size;
    const char *info; /* up to 4096 bytes of plain text about the operator and the source */
    bool single_precision;
} nsd_propagator_options;

#define NSD_PROPAGATOR_OPTIONS_INIT NSD_DEFAULTS(nsd_propagator_options)

/* The extents and the grid of `lattice` are the gauge field's: see nsd_gauge_get_info(). */
nsd_status nsd_propagator_create(const char *path, const nsd_lattice *lattice,
                                 const nsd_propagator_options *options, nsd_propagator_file **file);

/* Adds the source `b` of one spin and colour, and its solution `x`, as nsd_solve() takes them.
 * Readers of a whole propagator expect all twelve pairs. They may be added in any order: the file
 * has them with spin running fastest, as MILC needs, and a repeated spin and colour starts another
 * such set. A source that lies in one time slice is stored as that slice alone. */
nsd_status nsd_propagator_append(nsd_propagator_file *file, unsigned spin, unsigned colour,
                                 const void *x, const void *b, nsd_order order,
                                 nsd_precision precision);

/* Flushes the file, checks it by reading it back, and gives it its name. Refuses a file that is
 * empty, or to which an append failed. Afterwards it can only be destroyed. Unless the file has
 * twelve pairs of one size, sorting them may take a second copy's time and disk space. */
nsd_status nsd_propagator_commit(nsd_propagator_file *file);

/* Without a commit nothing is left behind, and an older file of that name stays as it was. */
void nsd_propagator_destroy(nsd_propagator_file *file);

NSD_END_DECLS

#endif
