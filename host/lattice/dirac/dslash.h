/* The inside of the Dslash: links, a halo, and a stencil for each domain of a decomposition. All
 * calls are collective. */
#ifndef NSD_LATTICE_DSLASH_H
#define NSD_LATTICE_DSLASH_H

#include "host/lattice/dirac/stencil.h"

struct nsd_dslash {
    nsd_decomposition *decomposition;
    nsd_dslash_options options; /* with nothing left automatic */
    nsd_dslash_info info;
    nsd_site_format format; /* of its spinors */
    nsd_field *links[2];    /* by parity */
    nsd_halo halo;
    nsd_stencil stencils[]; /* one a domain */
};

/* The public handle of a spinor field. */
struct nsd_spinor {
    nsd_field *field;
    nsd_dslash_options options; /* of the Dslash that it was made for, for nsd_dslash_check() */
};

/* The caller's options, and what only the solver asks for. */
typedef struct {
    nsd_dslash_options options;
    nsd_epilogue epilogue;
    /* One to share, whose placement and layout then hold. NULL has one made and tuned. */
    nsd_decomposition *decomposition;
    bool stays_unplaced; /* as in nsd_decomposition_options */
} nsd_dslash_plan;

/* options.c. nsd_dslash_create() for a plan. */
nsd_status nsd_dslash_create_planned(nsd_device *device, const nsd_gauge *gauge,
                                     nsd_dslash_plan plan, nsd_dslash **dslash);

/* options.c. The fewest reals that can hold these links. */
unsigned nsd_fewest_link_reals(const nsd_gauge_info *gauge, const nsd_dslash_options *options);

/* tune.c. Assembles and builds a Dslash, with the fastest tuning and, if the options leave that
 * automatic, the faster placement or reconstruction. */
nsd_status nsd_dslash_tune(nsd_device *device, const nsd_gauge *gauge, nsd_dslash_plan plan,
                           nsd_dslash **dslash);

typedef struct {
    const char *name;
    nsd_stencil_tuning tuning;
} nsd_stencil_candidate;

/* tune.c. The tunings that are tried. The first is the default, and a NULL name ends them. */
const nsd_stencil_candidate *nsd_stencil_candidates(const nsd_dslash_options *options);

/* dslash.c. Makes all but the kernels, for options in which only the partition grid is automatic.
 */
nsd_status nsd_dslash_assemble(nsd_device *device, const nsd_gauge *gauge,
                               const nsd_dslash_plan *plan, nsd_dslash **dslash);
nsd_status nsd_dslash_build(nsd_dslash *dslash, nsd_stencil_tuning tuning);

/* dslash.c. Returns before the devices are done. */
nsd_status nsd_dslash_hop(nsd_dslash *dslash, const nsd_hop *hop);

/* links.c. Puts both parities of the links on the devices, with the options' twists. It creates
 * fields that are NULL. The caller destroys them, also after a failure. */
nsd_status nsd_upload_links(nsd_decomposition *decomposition, const nsd_gauge *gauge,
                            const nsd_dslash_options *options, nsd_field *links[2]);

#endif
