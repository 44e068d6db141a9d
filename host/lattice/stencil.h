/* The kernels of one box on one device: building them, and launching them. */
#ifndef NSD_LATTICE_STENCIL_H
#define NSD_LATTICE_STENCIL_H

#include "host/lattice/field.h"
#include "host/lattice/shape.h"

/* Choices that change speed and never results. */
typedef struct {
    unsigned group_size;
    size_t block_bytes; /* of the input in one time slice of a block; 0 for no blocks */
} nsd_stencil_tuning;

typedef enum {
    NSD_PACK,     /* the input's faces, for the neighbours */
    NSD_INTERIOR, /* the output cells that need no halo */
    NSD_SHELL,    /* and the others */
    NSD_STAGES
} nsd_stage;

typedef struct {
    nsd_device *device;
    nsd_layout layout;
    nsd_field links[2];   /* by parity */
    float time_factor[2]; /* of a step that leaves the box backward, and forward, in t */

    /* Made by nsd_stencil_build(). */
    nsd_shape shape;
    nsd_buffer *shell; /* the list of its cells */
    size_t cells[NSD_STAGES];
    size_t cells_on_side_0[NSD_STAGES];
    cl_kernel kernels[NSD_STAGES]; /* NULL for a stage without cells */
    unsigned group_size[NSD_STAGES];
} nsd_stencil;

/* May be called again, with another tuning. */
nsd_status nsd_stencil_build(nsd_stencil *stencil, nsd_stencil_tuning tuning);

/* Releases the links and the device too. */
void nsd_stencil_release(nsd_stencil *stencil);

/* out = D in, or addend + a D in. */
typedef struct {
    const nsd_field *out, *in, *addend;
    double a;
    bool dagger;
} nsd_hop;

/* `faces` is written by NSD_PACK and read by NSD_SHELL. The events are as in nsd_ordering. */
nsd_status nsd_stencil_launch(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                              cl_mem faces, cl_event after, cl_event *done);

#endif
