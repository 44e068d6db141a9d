/* A rank's links on the device, while they are updated. Staples reach around corners and the links
 * change, so this is apart from the Dirac operator's links and halo.
 *
 * The box is the rank's sites with a ghost zone, one site wide, along each axis that is cut. A link
 * is two rows in single precision: three words of four floats. A cell is a site's lexicographic
 * index over 2, and the words are in the order [tile][mu][parity][word][cell of the tile], with
 * parities counted from the box's corner. */
#ifndef NSD_LATTICE_LINK_BOX_H
#define NSD_LATTICE_LINK_BOX_H

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/error.h"

enum {
    NSD_PLAQUETTE_SITES = 16 /* that a work-item of NSD_SUM_PLAQUETTES takes */
};

typedef enum {
    NSD_HEAT_BATH,
    NSD_OVERRELAX,
    NSD_SUM_PLAQUETTES,
    NSD_PROJECT_LINKS,
    NSD_COPY_SLICE,
    NSD_LINK_KERNELS
} nsd_link_kernel;

#define NSD_LINK_SOURCE "#include <nearside/lattice/heat_bath.cl>\n"

typedef struct {
    nsd_device *device;
    const nsd_geometry *geometry;
    cl_uint4 extent, margin; /* of the box, and of its ghost zone */
    nsd_buffer *links;
    cl_kernel kernels[NSD_LINK_KERNELS];
    size_t group_size;
    /* For two slices of one direction's links, if an axis is cut. The host has room for four. */
    nsd_buffer *slices;
    nsd_pinned messages;
    /* The first of the device's failures. The rank goes on exchanging until all can agree on it. */
    nsd_failure failure;
} nsd_link_box;

/* link_box.c */

/* Start from {0}, and release the box after a failure too. It keeps the gauge field's geometry. */
nsd_status nsd_link_box_create(nsd_device *device, const nsd_gauge *gauge, nsd_link_box *box);
void nsd_link_box_release(nsd_link_box *box);

/* Runs at least `items` work-items of a kernel whose parameters are the links, the extent, and
 * these. */
#define NSD_LAUNCH_ON_LINKS(box, kernel, items, ...)                                               \
    nsd_launch_on_links(box, kernel, items, (const nsd_arg[]){__VA_ARGS__},                        \
                        sizeof((const nsd_arg[]){__VA_ARGS__}) / sizeof(nsd_arg))

nsd_status nsd_launch_on_links(const nsd_link_box *box, nsd_link_kernel kernel, size_t items,
                               const nsd_arg *args, size_t count);

/* Projects the links onto SU(3). A `gauge` that is not NULL gets them before they are rounded, so
 * that a box made from it equals this one. */
nsd_status nsd_link_box_project(const nsd_link_box *box, nsd_gauge *gauge);

/* exchange.c. Collective. Fills the ghost zone's mu links, corners included. */
void nsd_link_box_exchange(nsd_link_box *box, cl_uint mu);

#endif
