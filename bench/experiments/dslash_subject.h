/* The Dslash on random data, as a subject. */
#ifndef NSD_EXPERIMENTS_DSLASH_SUBJECT_H
#define NSD_EXPERIMENTS_DSLASH_SUBJECT_H

#include "bench/experiments/harness.h"
#include "bench/experiments/lattices.h"

#include <nearside/dslash.h>

extern const char *const bench_precision_names[];
extern const char *const bench_placement_names[];

/* The subject's context. */
typedef struct {
    const nsd_gauge *gauge;
    nsd_dslash *dslash;
    nsd_spinor *in, *out;
    nsd_spinor *back;  /* in a chain, D^+ out */
    unsigned position; /* in a chain, of the next application */
    /* Found by the check. */
    double error, norm2;
    uint64_t sites_checked;
} dslash_job;

/* Collective. Its work is the flops of one application on the whole lattice, from odd sites to even
 * ones. `gauge` must outlive it. Pass the result to bench_admit(). */
nsd_status bench_dslash_subject(nsd_device *device, const nsd_gauge *gauge,
                                const nsd_dslash_options *options, bench_subject *subject);

/* Collective. Turns such a subject into a chain, which applies D and D^+ in turn, each to the
 * output of the one before, as a solver does. Pass the result to bench_admit(). */
nsd_status bench_chain_dslash(bench_subject *subject);

/* Sets what the operator used and what a measured subject achieved as keys of `result`. `copy` is a
 * measured bench_copy_subject(), or NULL for no comparison with the roofline. */
void bench_set_dslash_figures(json_t *result, const bench_subject *subject,
                              const bench_subject *copy);

#endif
