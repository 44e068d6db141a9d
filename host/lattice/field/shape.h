/* The shape that a kernel is given: a layout, and an order in which to visit its interior. */
#ifndef NSD_LATTICE_SHAPE_H
#define NSD_LATTICE_SHAPE_H

#include "cl/lattice/arguments.clh"
#include "host/lattice/field/format.h"

/* A box that these do not divide gets the nearest that do. */
typedef struct {
    size_t block_bytes;       /* of the field in one time slice of a block; 0 for no blocks */
    unsigned brick[NSD_AXES]; /* powers of two; all 0 for no bricks */
} nsd_site_order;

nsd_shape nsd_shape_of(const nsd_layout *layout, nsd_site_format format, nsd_site_order order);

#endif
