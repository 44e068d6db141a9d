/* Vector algebra on spinor fields of one format. All calls are collective. Only those that return
 * sums wait, and the others defer failures as nsd_defer_failure() does. */
#ifndef NSD_LATTICE_VECTORS_H
#define NSD_LATTICE_VECTORS_H

#include "host/lattice/field/cell_kernel.h"
#include "host/lattice/field/reduction.h"

#include <nearside/solve.h>

#include <complex.h>

typedef enum {
    NSD_COMBINE,
    NSD_ADD_SLOPPY, /* this and the next exist only beside a sloppy precision */
    NSD_ROUND_TO_SLOPPY,
    NSD_MULTI_DOT, /* this and the next are built on first use */
    NSD_MULTI_UPDATE,
    NSD_VECTOR_KERNELS
} nsd_vector_kernel;

typedef struct {
    nsd_cell_kernel kernels[NSD_VECTOR_KERNELS];
    nsd_buffer *factors; /* of nsd_multi_update() */
} nsd_vector_domain;

typedef struct {
    nsd_decomposition *decomposition;
    nsd_site_format format;
    nsd_blas blas;
    nsd_vector_domain *domains;
    nsd_task_sums *sums; /* one a domain */
} nsd_vectors;

/* `sloppy` is the format's own precision or a lower one to convert from and to.
 * Release them after a failure too. */
nsd_status nsd_vectors_create(nsd_decomposition *decomposition, nsd_site_format format,
                              nsd_precision sloppy, nsd_blas blas, nsd_vectors *vectors);
void nsd_vectors_release(nsd_vectors *vectors);

static inline bool nsd_has_fp64(const nsd_vectors *vectors, unsigned domain)
{
    return nsd_device_get_info(vectors->decomposition->domains[domain].device)->fp64;
}

/* A new field of their format. */
nsd_status nsd_vectors_new_field(const nsd_vectors *vectors, nsd_parity parity, nsd_field **field);

typedef struct {
    double complex factor;
    const nsd_field *vector; /* NULL ends the terms */
} nsd_term;

/* v is the sum of the terms, which are different vectors. `out`, which may be one of them, receives
 * it; without `out` there is just one term, with factor 1. */
typedef struct {
    nsd_field *out;
    nsd_term terms[3];
    bool sums; /* starts |v|^2, and other^+ v if there is an `other` */
    const nsd_field *other;
} nsd_combination;

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job);

/* A combination's sums, over all right-hand sides. */
typedef struct {
    double norm2;
    double complex dot;
} nsd_sums;

enum {
    NSD_SUMS_PER_COMBINATION = 3
};

/* Waits for the sums that were started last. */
nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums);

/* Adds the |v|^2 of each right-hand side to `norm2`. */
nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_field *v, double *norm2);

/* out += x + y, where the terms may be in the sloppy precision. `y` may be empty. */
nsd_status nsd_vectors_add(nsd_vectors *vectors, nsd_field *out, nsd_term x, nsd_term y);

/* out = in, where `out` may be in the sloppy precision. */
nsd_status nsd_vectors_copy(nsd_vectors *vectors, nsd_field *out, const nsd_field *in);

/* multi.c. One field with many others. `dots` and `factors` have a number for each right-hand side
 * of each of `x`, with the right-hand sides running fastest. */

/* dots = x_k^+ v */
nsd_status nsd_multi_dot(nsd_vectors *vectors, const nsd_field *v, nsd_field *const *x,
                         unsigned count, double complex *dots);

/* v += the sum of factors x_k. `v` is none of `x`. */
nsd_status nsd_multi_update(nsd_vectors *vectors, nsd_field *v, nsd_field *const *x, unsigned count,
                            const double complex *factors);

/* vectors_clblast.c. For unplaced tiles, which CLBlast can take as arrays of complex numbers.
 * Leaves the sums as those of a single task. */
nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain,
                                  const nsd_combination *job);

/* vectors_clblast.c. Drops CLBlast's programs, which would outlive the sub-devices they are for. */
void nsd_clblast_forget(void);

#endif
