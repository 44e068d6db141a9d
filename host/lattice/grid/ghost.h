/* A field on the host with a ghost zone: the sites of other ranks that are one step outside the
 * rank's box, corners included. */
#ifndef NSD_LATTICE_GHOST_H
#define NSD_LATTICE_GHOST_H

#include "host/lattice/grid/geometry.h"

typedef struct {
    const nsd_geometry *geometry;
    size_t site_reals;
    double *sites; /* the box, in lexicographic order; the caller's */
    /* Along each axis that is cut among ranks, the slice behind the box [0] and the one ahead [1].
     * A slice is one site wider at both ends of the earlier cut axes. */
    double *ghost[NSD_AXES][2];
} nsd_host_field;

/* Collective. Fills the ghost zone from the neighbouring ranks, and allocates it the first time. */
nsd_status nsd_exchange_ghosts(nsd_host_field *field);
void nsd_free_ghosts(nsd_host_field *field);

/* The site at `at`, in coordinates of the box. Each of them may be one step outside it. */
double *nsd_host_site(const nsd_host_field *field, const int at[NSD_AXES]);

/* Sites within the box and its ghost zone, in coordinates of the box. */
typedef struct {
    int origin[NSD_AXES];
    unsigned extent[NSD_AXES];
} nsd_block;

/* Copies the block's sites [begin, end), in lexicographic order. */
void nsd_copy_block(const nsd_host_field *field, const nsd_block *block, size_t begin, size_t end,
                    double *to);

#endif
