/* Vector algebra on the spinors of one operator. Nothing waits but nsd_vectors_sums(). Failures are
 * deferred as nsd_dslash_defer() says. */
#ifndef NSD_SOLVER_VECTORS_H
#define NSD_SOLVER_VECTORS_H

#include "host/lattice/operator.h"

#include <nearside/solve.h>

#include <complex.h>

typedef enum {
    NSD_COMBINE,
    NSD_APPLY_CLOVER, /* this and the rest exist only in double precision */
    NSD_ADD_NARROW,   /* this and the next only beside a narrow operator */
    NSD_ROUND_TO_NARROW,
    NSD_VECTOR_KERNELS
} nsd_vector_kernel;

/* Of one domain. */
typedef struct {
    nsd_cell_kernel kernels[NSD_VECTOR_KERNELS];
    nsd_buffer *sums; /* of each task */
    nsd_pinned sums_on_host;
    cl_event fetched;
    size_t tasks, sums_per_task; /* in the fetch that is under way */
} nsd_vector_domain;

typedef struct {
    nsd_dslash *dslash;
    nsd_blas blas;
    nsd_vector_domain *domains;
    cl_mem sums[NSD_MAX_DOMAINS]; /* each domain's, for nsd_application */
    unsigned domain_count;
} nsd_vectors;

/* Collective. `narrow` is NULL, or a less precise operator on the same cells. */
nsd_status nsd_vectors_create(nsd_dslash *dslash, const nsd_dslash *narrow, nsd_blas blas,
                              nsd_vectors *vectors);
void nsd_vectors_release(nsd_vectors *vectors);

typedef struct {
    double complex factor;
    const nsd_spinor *vector; /* NULL ends the terms */
} nsd_term;

/* v is the sum of the terms, which are different vectors. `out`, which may be one of them, receives
 * it; without `out` there is just one term, with factor 1. */
typedef struct {
    nsd_spinor *out;
    nsd_term terms[3];
    bool sums; /* starts |v|^2, and other^+ v if there is an `other` */
    const nsd_spinor *other;
} nsd_combination;

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job);

/* Starts fetching the |out|^2 that an application has left in `vectors->sums`. */
nsd_status nsd_vectors_fetch_norm2(nsd_vectors *vectors);

typedef struct {
    double norm2;
    double complex dot;
} nsd_sums;

/* Collective. Waits for the sums that were started last, and adds them up in a fixed order. */
nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums);

/* Collective. Adds the |v|^2 of each right-hand side to `norm2`. */
nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_spinor *v, double *norm2);

/* wide += x + y, for terms of the narrow operator. `y` may be empty. */
nsd_status nsd_vectors_add_narrow(nsd_vectors *vectors, nsd_spinor *wide, nsd_term x, nsd_term y);

/* Runs a kernel of vectors.cl whose fields are `first`, `second` and perhaps `third`. */
nsd_status nsd_vectors_map(nsd_vectors *vectors, nsd_vector_kernel kernel, const nsd_spinor *first,
                           const nsd_spinor *second, const nsd_spinor *third);

/* vectors_clblast.c. For unplaced tiles, which CLBlast can take as arrays of complex numbers.
 * Leaves the sums as those of a single task. */
nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain,
                                  const nsd_combination *job);

/* vectors_clblast.c. Drops CLBlast's programs, which would outlive the sub-devices they are for. */
void nsd_clblast_forget(void);

#endif
