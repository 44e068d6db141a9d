/* The Dslash's kernels in one domain: building them, and launching them. */
#ifndef NSD_LATTICE_STENCIL_H
#define NSD_LATTICE_STENCIL_H

#include "host/lattice/field/vectors.h"
#include "host/lattice/grid/halo.h"

/* Choices that change speed and never results. */
typedef struct {
    unsigned group_size;
    unsigned run_cells, item_rhs; /* as in nsd_cell_kernel_recipe */
    const nsd_site_order *orders; /* one kernel serves all of these */
    unsigned order_count;
    unsigned order; /* the index of the one to use */
} nsd_stencil_tuning;

/* How much the kernel can do to D psi before it stores it; see cl/lattice/epilogue.clh. */
typedef enum {
    NSD_EPILOGUE_XPAY,
    NSD_EPILOGUE_WILSON,
    NSD_EPILOGUE_CLOVER
} nsd_epilogue;

typedef struct {
    const nsd_domain *domain;
    nsd_site_format format; /* of the spinors */
    nsd_epilogue epilogue;
    nsd_field *const *links; /* by parity */
    float time_factor[2];    /* of a step that leaves the box backward, and forward, in t */
    /* Where faces stay on the device, hiding their way gains less than a launch costs. There the
     * boundary's kernel covers all cells, and this is the halo; elsewhere it is NULL. */
    const nsd_halo *merged;
    unsigned groups_per_unit; /* as in nsd_tasks, for the main stage in a software partition */
    nsd_cell_kernel kernels[NSD_STAGES]; /* none for a stage without cells */
} nsd_stencil;

/* Builds the kernels. It may be called again, with another tuning. */
nsd_status nsd_stencil_build(nsd_stencil *stencil, nsd_stencil_tuning tuning);
void nsd_stencil_release(nsd_stencil *stencil);

/* out = D in, or with an addend: out = [out +] b addend + a D in. A clover term multiplies D in, or
 * the addend. NSD_EPILOGUE_XPAY takes b as 1, and has no clover term, `adds_to_out` or `vectors`.
 */
typedef struct {
    nsd_field *out;
    const nsd_field *in, *addend, *clover;
    double a, b;
    bool dagger;
    bool adds_to_out;
    bool clover_on_addend;
    nsd_vectors *vectors; /* for the next four, which are as in an nsd_application */
    bool sums;
    const nsd_field *other;
    unsigned row;
    nsd_rhs_set skipped;
    nsd_halo_part part;
} nsd_hop;

/* The stage whose kernel covers the interior, and is tuned. */
static inline nsd_stage nsd_main_stage(const nsd_stencil *stencil)
{
    return stencil->merged ? NSD_BOUNDARY : NSD_INTERIOR;
}

/* The number of sets of sums that its tasks store. */
size_t nsd_stencil_sums(const nsd_stencil *stencil);

nsd_status nsd_stencil_launch(const nsd_stencil *stencil, const nsd_hop *hop,
                              const nsd_stage_launch *launch);

#endif
