/* The inside of an operator and of its spinors. A rank's box is cut into domains, one for each
 * partition; without partitions there is one. */
#ifndef NSD_LATTICE_OPERATOR_H
#define NSD_LATTICE_OPERATOR_H

#include "host/lattice/stencil.h"
#include "host/runtime/buffer.h"
#include "host/runtime/error.h"

#include <nearside/dslash.h>

enum {
    NSD_MAX_DOMAINS = 256
};

/* A domain's faces on their way: device, pinned host memory, neighbour's device. */
typedef struct {
    nsd_buffer *packed, *arrived;
    nsd_pinned outbox, inbox;
    cl_command_queue queue; /* for the copies; NULL where they share the device's own */
    cl_event fetched, delivered;
} nsd_halo;

typedef struct {
    nsd_stencil stencil;
    nsd_halo halo;
} nsd_domain;

struct nsd_dslash {
    nsd_geometry geometry;
    nsd_dslash_info info;
    nsd_boundary time_boundary;
    double twist[NSD_AXES];
    unsigned partition_grid[NSD_AXES];
    unsigned domain_count;
    nsd_domain *domains;
    /* The first failure of an application, kept until all ranks can hear of it. */
    nsd_failure failure;
};

struct nsd_spinor {
    nsd_dslash *dslash;
    nsd_parity parity;
    unsigned field_count;
    nsd_field fields[]; /* one a domain */
};

/* An operator's options, and what only the solver asks for. */
typedef struct {
    nsd_dslash_options options;
    nsd_ending_kind ending;
    const nsd_dslash *twin; /* if set, lends its partitions and its cells, so that fields convert */
    bool stays_unplaced;    /* even in partitions that are sides */
} nsd_dslash_plan;

/* choose.c. nsd_dslash_create() for a plan. */
nsd_status nsd_dslash_create_planned(nsd_device *device, const nsd_gauge *gauge,
                                     nsd_dslash_plan plan, nsd_dslash **dslash);

/* domains.c. Collective. Makes an operator for options in which nothing is left automatic but the
 * partition grid, with all but its kernels. */
nsd_status nsd_dslash_assemble(nsd_device *device, const nsd_gauge *gauge,
                               const nsd_dslash_plan *plan, nsd_dslash **dslash);

/* domains.c. Collective. */
nsd_status nsd_dslash_build(nsd_dslash *dslash, nsd_stencil_tuning tuning);

/* tune.c. Collective. Assembles and builds an operator, with the fastest tuning and, if the options
 * leave that automatic, the faster placement or link form. */
nsd_status nsd_dslash_tune(nsd_device *device, const nsd_gauge *gauge, nsd_dslash_plan plan,
                           nsd_dslash **dslash);

/* dslash.c. Parts of an application, so that each can be timed alone. Only both give D. */
typedef enum {
    NSD_COMPUTE = 1,
    NSD_COMMUNICATE = 2
} nsd_dslash_part;

/* As nsd_hop, over all domains. */
typedef struct {
    nsd_spinor *out;
    const nsd_spinor *in, *addend, *clover;
    const cl_mem *sums; /* NULL, or one a domain */
    nsd_hop_terms terms;
    nsd_dslash_part only; /* 0 for the whole */
} nsd_application;

nsd_status nsd_dslash_run(nsd_dslash *dslash, const nsd_application *job);

/* dslash.c. Returns `status` on a single rank. Among several it keeps a failure for the next
 * nsd_dslash_finish() and returns NSD_OK, since the others are about to wait for this one. */
nsd_status nsd_dslash_defer(nsd_dslash *dslash, nsd_status status);

/* The field of domain `index`, or NULL for no spinor. */
static inline const nsd_field *nsd_field_in(const nsd_spinor *spinor, unsigned index)
{
    return spinor ? &spinor->fields[index] : NULL;
}

/* spinor.c. nsd_spinor_create() for a field whose sites have `records` of a spinor's size. With
 * more than one, all right-hand sides share it. */
nsd_status nsd_spinor_create_wide(nsd_dslash *dslash, nsd_parity parity, unsigned records,
                                  nsd_spinor **spinor);

/* A caller's array, which holds 2^-exponent times what the device does. */
typedef struct {
    void *reals;
    nsd_order order;
    nsd_precision precision;
    const int *exponents; /* one a right-hand side, or NULL for 0 */
} nsd_host_array;

/* spinor.c. nsd_spinor_upload() or nsd_spinor_download(). */
nsd_status nsd_spinor_copy(const nsd_spinor *spinor, nsd_direction direction, nsd_host_array array);

/* spinor.c. Collective. Waits for the device, and visits the sites of all the rank's domains. */
nsd_status nsd_spinor_transfer(const nsd_spinor *spinor, nsd_direction direction,
                               nsd_site_visitor visit, void *context);

/* spinor.c. What nsd_spinor_randomize() puts at global coordinates `at`. */
void nsd_random_site(const nsd_geometry *geometry, uint64_t seed, const unsigned at[NSD_AXES],
                     double reals[NSD_SPINOR_REALS]);

#endif
