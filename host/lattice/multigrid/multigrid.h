/* Adaptive aggregation multigrid, as an approximate inverse of the Wilson operator's Schur
 * complement S. That inverse is the even block of M^-1, so each level restricts its even residual,
 * solves with the next level's R M P, prolongs the even part, and smooths on S. All right-hand
 * sides go through every level together, and in the set-up they carry the test vectors. All calls
 * are collective. */
#ifndef NSD_MULTIGRID_H
#define NSD_MULTIGRID_H

#include "host/lattice/multigrid/coarse.h"
#include "host/lattice/multigrid/fine.h"
#include "host/lattice/multigrid/minimize.h"

/* A level, with the vectors that the cycle and the set-up keep on it. */
typedef struct nsd_tier {
    const nsd_level *level;
    struct nsd_tier *next;    /* NULL on the coarsest */
    nsd_coarse_level *coarse; /* NULL on the finest */
    nsd_gcr_basis *basis;     /* of a coarse level's solves */
    void *residual;           /* of those */
    void *x, *r, *q;          /* of the cycle */
    void *tests[NSD_MAX_NULL_VECTORS];
    unsigned smoother_steps;
    unsigned max_iterations; /* of a coarse level's solves */
} nsd_tier;

typedef struct {
    nsd_multigrid_options options; /* with nothing left automatic */
    nsd_wilson *precise;
    unsigned batches; /* of right-hand sides that hold all test vectors */
    nsd_fine_level fine;
    nsd_coarse_level coarse[NSD_MAX_MULTIGRID_LEVELS - 1];
    nsd_tier tiers[NSD_MAX_MULTIGRID_LEVELS];
} nsd_multigrid;

/* Allocates the levels for settled options. It smooths with `sloppy`, which may be `precise`; both
 * must outlive it. Destroy it after a failure too. */
nsd_status nsd_multigrid_create(nsd_wilson *precise, nsd_wilson *sloppy,
                                const nsd_multigrid_options *options, nsd_multigrid **made);
void nsd_multigrid_destroy(nsd_multigrid *multigrid);

/* About how much memory that takes in a domain. */
uint64_t nsd_multigrid_bytes(const nsd_wilson *precise, const nsd_wilson *sloppy,
                             const nsd_multigrid_options *options);

/* out = about S^-1 in, on the precise operator's fields. */
nsd_status nsd_multigrid_apply(nsd_multigrid *multigrid, nsd_field *out, const nsd_field *in);

/* x = about S^-1 tier->r, which is overwritten. */
nsd_status nsd_multigrid_cycle(const nsd_tier *tier, void *x);

/* setup.c. Finds the vectors, and builds the coarse operators. It waits. */
nsd_status nsd_multigrid_set_up(nsd_multigrid *multigrid);

/* setup.c. Builds the coarse operators for a changed M, with the same vectors. It waits. */
nsd_status nsd_multigrid_rebuild(nsd_multigrid *multigrid);

/* check.c. After a set-up, tests R P = 1 and the first coarse operator on one field. NSD_BAD_DATA
 * if one fails. */
nsd_status nsd_multigrid_check(nsd_multigrid *multigrid);

#endif
