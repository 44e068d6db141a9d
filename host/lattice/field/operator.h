/* A linear operator A on one parity of a field: all that a Krylov method knows of its matrix and of
 * its preconditioner. The calls are collective, and return before the devices are done. */
#ifndef NSD_LATTICE_OPERATOR_H
#define NSD_LATTICE_OPERATOR_H

#include "host/lattice/field/vectors.h"

/* out = [out +] factor A in, or with A^+. A preconditioner is only ever asked for out = A in. */
typedef struct {
    nsd_field *out;
    const nsd_field *in;
    double factor;
    bool dagger;
    bool adds_to_out;
    bool starts_norm;       /* of `out`, for nsd_vectors_sums() */
    const nsd_field *other; /* with `starts_norm`: as in a combination. It may be `in`. */
    unsigned row;           /* of real scalars that also multiply the factor; 0 for none */
    nsd_rhs_set skipped;    /* these stay as they are in `out` */
} nsd_application;

typedef struct {
    nsd_vectors *vectors; /* of the fields that it acts on */
    nsd_parity parity;
    void *context;
    /* Optional, and called before each `apply`. It does the work that needs only `in` and `dagger`,
     * which can run while the host waits for the sums that decide the factor. */
    nsd_status (*begin)(void *context, const nsd_application *job);
    nsd_status (*apply)(void *context, const nsd_application *job);
} nsd_operator;

static inline nsd_status nsd_begin_apply(const nsd_operator *op, const nsd_application *job)
{
    return op->begin ? op->begin(op->context, job) : NSD_OK;
}

static inline nsd_status nsd_apply(const nsd_operator *op, const nsd_application *job)
{
    NSD_TRY(nsd_begin_apply(op, job));
    return op->apply(op->context, job);
}

#endif
