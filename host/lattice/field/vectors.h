/* Vector algebra on spinor fields of one format. All calls are collective. Only those that return
 * sums wait, and the others defer failures as nsd_defer_failure() does. */
#ifndef NSD_LATTICE_VECTORS_H
#define NSD_LATTICE_VECTORS_H

#include "host/lattice/field/cell_kernel.h"
#include "host/lattice/field/reduction.h"

#include <nearside/solve.h>

#include <complex.h>

/* Bit j stands for right-hand side j. */
typedef uint64_t nsd_rhs_set;

static inline nsd_rhs_set nsd_first_rhs(unsigned count)
{
    return count < 64 ? ((nsd_rhs_set)1 << count) - 1 : ~(nsd_rhs_set)0;
}

static inline nsd_rhs_set nsd_one_rhs(unsigned j)
{
    return (nsd_rhs_set)1 << j;
}

static inline bool nsd_has_rhs(nsd_rhs_set set, unsigned j)
{
    return set >> j & 1;
}

static inline nsd_rhs_bits nsd_bits_of(nsd_rhs_set set)
{
    return (nsd_rhs_bits){(unsigned)set, (unsigned)(set >> 32)};
}

typedef enum {
    NSD_COMBINE,
    NSD_ADD_UP,
    NSD_ADD_SLOPPY, /* this and the next exist only beside a sloppy precision */
    NSD_ROUND_TO_SLOPPY,
    NSD_MULTI_DOT, /* this and the next are built on first use */
    NSD_MULTI_UPDATE,
    NSD_VECTOR_KERNELS
} nsd_vector_kernel;

typedef struct {
    nsd_cell_kernel kernels[NSD_VECTOR_KERNELS];
    nsd_buffer *scalars;   /* the table */
    nsd_buffer *task_sums; /* of the latest kernel that sums */
    nsd_pinned staged;     /* scalars or sums on their way to the device */
    cl_event sent;
} nsd_vector_domain;

typedef struct {
    nsd_decomposition *decomposition;
    nsd_site_format format;
    nsd_blas blas;
    nsd_vector_domain *domains;
    nsd_task_sums *sums; /* one a domain; those of the right-hand sides, or of nsd_multi_dot() */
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

/* out += the terms, or out = them. `out` is in single precision if they are in half. */
typedef struct {
    nsd_field *out;
    nsd_term terms[2];
    unsigned rows[2];
    bool replaces;
} nsd_accumulation;

/* v is the sum of the terms, which are different vectors. `out`, which may be one of them, receives
 * it; without `out` there is at most one term, with factor 1. */
typedef struct {
    nsd_field *out;
    nsd_term terms[3];
    bool sums; /* starts |v|^2, and other^+ v and |other|^2 if there is an `other` */
    const nsd_field *other;
    unsigned rows[3];       /* of the scalars, by which the terms are also multiplied; 0 for none */
    nsd_rhs_set skipped;    /* these are left as they are, and their sums mean nothing */
    nsd_accumulation first; /* optional; done in the same pass, before `out` changes */
} nsd_combination;

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job);

/* The sums of one right-hand side. */
typedef struct {
    double norm2;
    double complex dot;
    double other_norm2;
} nsd_sums;

/* scalars.c. Each device has a table of scalars, whose rows 1 to NSD_SCALAR_ROWS hold a complex
 * number for each right-hand side. They belong to whichever method uses the vectors at the time. */

/* `values` has `count` rows. It may change as soon as the call returns. */
nsd_status nsd_vectors_set_scalars(nsd_vectors *vectors, unsigned first_row, unsigned count,
                                   const double complex *values);

/* Waits for the sums that were started last, and gives those of each right-hand side. */
nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums);

/* Leaves those sums, of the whole lattice, on every device in vectors->sums. `sums` may be NULL,
 * and then it does not wait unless the lattice is cut. */
nsd_status nsd_vectors_share_sums(nsd_vectors *vectors, nsd_sums *sums);

/* For a kernel that stores `count` sets of sums, `per_rhs` for each right-hand side in turn. The
 * first makes room in the domain's `task_sums`, and the second adds them up after the kernel. */
nsd_status nsd_vectors_prepare_sums(nsd_vectors *vectors, unsigned domain, size_t count);
nsd_status nsd_vectors_add_up(nsd_vectors *vectors, unsigned domain, size_t count,
                              unsigned per_rhs);

/* vectors.c */

/* Adds the |v|^2 of each right-hand side to `norm2`. */
nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_field *v, double *norm2);

/* out += x, where x may be in single or the sloppy precision. */
nsd_status nsd_vectors_add(nsd_vectors *vectors, nsd_field *out, nsd_term x);

/* out = in, where `out` may be in the sloppy precision. */
nsd_status nsd_vectors_copy(nsd_vectors *vectors, nsd_field *out, const nsd_field *in);

/* multi.c. One field with many others. `dots` and `factors` have a number for each right-hand side
 * of each of `x`, with the right-hand sides running fastest. */

/* dots = x_k^+ v */
nsd_status nsd_multi_dot(nsd_vectors *vectors, const nsd_field *v, nsd_field *const *x,
                         unsigned count, double complex *dots);

/* v += the sum of factors x_k. `v` is none of `x`. It overwrites the first rows of the scalars. */
nsd_status nsd_multi_update(nsd_vectors *vectors, nsd_field *v, nsd_field *const *x, unsigned count,
                            const double complex *factors);

/* vectors_clblast.c. For unplaced tiles, which CLBlast can take as arrays of complex numbers.
 * It cannot tell right-hand sides apart, and leaves the sums on the host. */
nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain,
                                  const nsd_combination *job);

/* vectors_clblast.c. Drops CLBlast's programs, which would outlive the sub-devices they are for. */
void nsd_clblast_forget(void);

#endif
