/* The even sites of any level, with the Schur complement S that acts on them: all that GCR and the
 * smoother know of a level. A vector holds every right-hand side. All calls are collective. */
#ifndef NSD_MULTIGRID_SPACE_H
#define NSD_MULTIGRID_SPACE_H

#include "host/lattice/field/operator.h"

enum {
    NSD_MAX_DIRECTIONS = 32 /* of GCR */
};

/* A multiple of a vector that was added to another, and that vector's squared norm. */
typedef struct {
    double complex factor;
    double norm2;
} nsd_projection;

typedef struct {
    nsd_status (*create)(void *context, void **vector);
    void (*destroy)(void *vector);
    /* v = x, or 0 if x is NULL */
    nsd_status (*assign)(void *context, void *v, void *x);
    /* v = S x */
    nsd_status (*apply)(void *context, void *v, void *x);
    /* Gives |q|^2 and r^+ q of each right-hand side. With `applies` it first sets q = S r. */
    nsd_status (*sums)(void *context, void *q, void *r, bool applies, nsd_sums *sums);
    /* As nsd_multi_dot() and nsd_multi_update(), for up to NSD_MAX_DIRECTIONS of `x`, which were
     * created at equal intervals. */
    nsd_status (*dot)(void *context, void *v, void *const *x, unsigned count, double complex *dots);
    nsd_status (*update)(void *context, void *v, void *const *x, unsigned count,
                         const double complex *factors);
    /* Optional, for a device that finds the factors itself, so that the host waits just once. Makes
     * q[n] orthogonal to the q before it, and r to q[n]. `found` is [k <= n][right-hand side]. */
    nsd_status (*project)(void *context, void *r, void *const *q, unsigned n,
                          nsd_projection *found);
} nsd_space_methods;

typedef struct {
    const nsd_space_methods *methods;
    void *context;
    unsigned rhs;
} nsd_space;

#define NSD_IN(space, method, ...) ((space)->methods->method((space)->context, __VA_ARGS__))

/* The space of an operator on spinor fields, whose vectors are nsd_fields. */
nsd_space nsd_spinor_space(const nsd_operator *op);

#endif
