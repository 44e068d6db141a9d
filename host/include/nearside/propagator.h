/* Saves and reads sources and their solutions, a pair at a time, as a SciDAC file in USQCD's
 * propagator format (USQCD_DiracFermion_Source_Sink_Pairs). Each rank writes its own box, so all of
 * them must see the file's folder. Every call here that can fail is collective. */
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

/* A file being read. */
typedef struct nsd_propagator_reader nsd_propagator_reader;

typedef struct {
    unsigned extent[4]; /* of the whole lattice */
    unsigned grid[4];
    nsd_box local;
    nsd_precision precision; /* in which the first solution is stored */
    unsigned pairs;
    unsigned sets[4][3]; /* the pairs of each spin and colour: one in a whole propagator */
    const char *info;    /* the file's text about the operator and the source */
} nsd_propagator_info;

/* Opens a file of any nearside version, and finds its pairs. The extents of `lattice` are all zero
 * or the file's own. A NULL `lattice` means the file's extents, in one process. */
nsd_status nsd_propagator_open(const char *path, const nsd_lattice *lattice,
                               nsd_propagator_reader **reader);

const nsd_propagator_info *nsd_propagator_get_info(const nsd_propagator_reader *reader);

/* Reads this rank's box of the solution `x` and the source `b` with that label, as
 * nsd_propagator_append() takes them. Either may be NULL, on all ranks alike. `set` counts earlier
 * pairs with the same label, so it is usually 0. A wrong checksum is NSD_BAD_DATA, and the arrays
 * then hold nothing of use. */
nsd_status nsd_propagator_read(nsd_propagator_reader *reader, unsigned set, unsigned spin,
                               unsigned colour, void *x, void *b, nsd_order order,
                               nsd_precision precision);

void nsd_propagator_close(nsd_propagator_reader *reader);

NSD_END_DECLS

#endif
