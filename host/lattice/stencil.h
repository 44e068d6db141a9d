/* The kernels of one box on one device: building them, and launching them. */
#ifndef NSD_LATTICE_STENCIL_H
#define NSD_LATTICE_STENCIL_H

#include "host/lattice/cell_kernel.h"
#include "host/lattice/shape.h"

/* Choices that change speed and never results. */
typedef struct {
    unsigned group_size;
    unsigned run_cells, item_copies; /* as in nsd_cell_kernel_recipe */
    const nsd_site_order *orders;    /* one kernel serves all of these, */
    unsigned order_count, order;     /* and this one is used */
} nsd_stencil_tuning;

typedef enum {
    NSD_PACK,     /* the input's faces, for the neighbours */
    NSD_INTERIOR, /* the output cells that need no halo */
    NSD_SHELL,    /* and the others */
    NSD_STAGES
} nsd_stage;

/* How much the kernel can do to D psi before it stores it; see cl/lattice/ending.clh. */
typedef enum {
    NSD_END_PLAIN,
    NSD_END_WILSON,
    NSD_END_CLOVER
} nsd_ending_kind;

typedef struct {
    nsd_device *device;
    nsd_ending_kind ending;
    nsd_layout layout;
    nsd_field links[2];   /* by parity */
    float time_factor[2]; /* of a step that leaves the box backward, and forward, in t */

    /* Made by nsd_stencil_build(). */
    nsd_shape shape;
    nsd_buffer *shell; /* the list of its cells */
    size_t cells[NSD_STAGES];
    size_t cells_on_side_0[NSD_STAGES];
    nsd_cell_kernel kernels[NSD_STAGES]; /* none for a stage without cells */
} nsd_stencil;

/* May be called again, with another tuning. */
nsd_status nsd_stencil_build(nsd_stencil *stencil, nsd_stencil_tuning tuning);

/* Releases the links and the device too. */
void nsd_stencil_release(nsd_stencil *stencil);

/* out = D in, or with an addend: out = [out +] b addend + a D in. A clover term multiplies D in, or
 * the addend. NSD_END_PLAIN has only `dagger` and `a`. */
typedef struct {
    bool dagger;
    double a, b;
    bool adds_to_out;
    bool clover_on_addend;
} nsd_hop_terms;

typedef struct {
    const nsd_field *out, *in, *addend, *clover;
    cl_mem sums; /* if not NULL, receives nsd_stencil_sums() doubles that add up to |out|^2 */
    nsd_hop_terms terms;
} nsd_hop;

size_t nsd_stencil_sums(const nsd_stencil *stencil);

/* `faces` is written by NSD_PACK and read by NSD_SHELL. The events are as in nsd_ordering. */
nsd_status nsd_stencil_launch(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                              cl_mem faces, cl_event after, cl_event *done);

#endif
