/* BiCGStab. An iteration is two applications, which take their own sums, and three passes over the
 * vectors. cl/lattice/bicgstab.cl turns the sums into coefficients on the device, so the host waits
 * once an iteration, for the residuals. */
#include "cl/lattice/bicgstab.clh"
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/krylov.h"

#include <math.h>
#include <stdio.h>

enum {
    P,
    T,
    V,
    SHADOW,
    WORK_VECTORS
};

typedef struct {
    cl_kernel kernels[NSD_MAX_DOMAINS];
    nsd_rhs_set broken;     /* these have broken down at some time */
    nsd_rhs_set orthogonal; /* r is so to the shadow, which would break the next step down */
    unsigned seed;          /* of the latest random shadow */
} bicgstab_state;

static nsd_status create(nsd_krylov *k)
{
    bicgstab_state *state = k->state;
    const nsd_vectors *vectors = k->op->vectors;
    for (unsigned i = 0; i < vectors->decomposition->domain_count; i++) {
        char source[96];
        snprintf(source, sizeof source,
                 "#define PRECISION %d\n#define LANES 1\n#include <nearside/lattice/bicgstab.cl>\n",
                 nsd_has_fp64(vectors, i) ? 64 : 32);
        NSD_TRY(nsd_kernel_build(vectors->decomposition->domains[i].device, source, NULL,
                                 "bicgstab_scalars", &state->kernels[i]));
    }
    return NSD_OK;
}

static void release(nsd_krylov *k)
{
    const bicgstab_state *state = k->state;
    for (unsigned i = 0; i < NSD_MAX_DOMAINS; i++)
        nsd_release_kernel(state->kernels[i]);
}

static nsd_status launch_scalars(const nsd_krylov *k, unsigned domain, cl_uint taken,
                                 nsd_rhs_bits skipped)
{
    const nsd_vectors *vectors = k->op->vectors;
    cl_kernel kernel = ((const bicgstab_state *)k->state)->kernels[domain];
    cl_mem scalars = nsd_buffer_mem(vectors->domains[domain].scalars);
    cl_mem sums = nsd_buffer_mem(vectors->sums[domain].on_device);
    NSD_TRY(
        NSD_SET_ARGS(kernel, NSD_ARG(scalars), NSD_ARG(sums), NSD_ARG(taken), NSD_ARG(skipped)));
    return nsd_enqueue_kernel(vectors->decomposition->domains[domain].device, kernel,
                              nsd_krylov_rhs(k), 1, NULL);
}

/* Uses the sums that were started last. With `sums` it waits for them. */
static nsd_status update_scalars(nsd_krylov *k, cl_uint taken, nsd_rhs_set skipped, nsd_sums *sums)
{
    nsd_decomposition *decomposition = k->op->vectors->decomposition;
    NSD_TRY(nsd_vectors_share_sums(k->op->vectors, sums));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++)
        status = launch_scalars(k, i, taken, nsd_bits_of(skipped));
    return nsd_defer_failure(decomposition, status);
}

/* Does a combination whose result is r, and takes rho and beta from that. */
static nsd_status combine_for_rho(nsd_krylov *k, nsd_combination job, nsd_sums *sums)
{
    job.sums = true;
    job.other = k->work[SHADOW];
    NSD_TRY(nsd_krylov_combine(k, job, NULL));
    return update_scalars(k, NSD_SHADOW_WITH_R, job.skipped | k->stopped, sums);
}

static nsd_status refresh(nsd_krylov *k)
{
    return combine_for_rho(k, (nsd_combination){.terms = {{1, k->r}}}, NULL);
}

/* The residual is the best shadow, but a point source's can be orthogonal to all that follows. So
 * the shadow is random after a breakdown. */
static nsd_status restart(nsd_krylov *k, nsd_rhs_set restarts)
{
    bicgstab_state *state = k->state;
    nsd_field *shadow = k->work[SHADOW];
    const nsd_rhs_set random = restarts & state->broken;
    if (random)
        NSD_TRY(nsd_randomize_spinors(k->work[T], ++state->seed * (uint64_t)NSD_MAX_RHS));
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){shadow, {{1, k->work[T]}}, .skipped = ~random},
                               NULL));
    NSD_TRY(nsd_krylov_combine(
        k, (nsd_combination){shadow, {{1, k->r}}, .skipped = ~restarts | random}, NULL));
    state->orthogonal &= ~restarts;
    return combine_for_rho(k, (nsd_combination){k->work[P], {{1, k->r}}, .skipped = ~restarts},
                           NULL);
}

static nsd_status next_direction(nsd_krylov *k)
{
    const bicgstab_state *state = k->state;
    const nsd_rhs_set restarts = (k->restarts | state->orthogonal) & ~k->stopped;
    const nsd_combination job = {k->work[P],
                                 {{1, k->r}, {1, k->work[P]}, {-1, k->work[V]}},
                                 .rows = {0, NSD_BETA, NSD_BETA_OMEGA},
                                 .skipped = restarts};
    NSD_TRY(nsd_krylov_combine(k, job, NULL));
    return restarts ? restart(k, restarts) : NSD_OK;
}

/* out = A in, and the coefficient that follows from its sums with `other`. */
static nsd_status multiply(nsd_krylov *k, nsd_field *out, const nsd_field *in,
                           const nsd_field *other, cl_uint taken)
{
    NSD_TRY(nsd_apply(k->op, &(nsd_application){out, in, 1, .starts_norm = true, .other = other,
                                                .skipped = k->stopped}));
    return update_scalars(k, taken, k->stopped, NULL);
}

static void take_residual(nsd_krylov *k, unsigned j, const nsd_sums *sums)
{
    const double min_overlap = 1e-14;
    bicgstab_state *state = k->state;
    k->r2[j] = sums->norm2;
    if (cabs(sums->dot) >= min_overlap * sqrt(sums->other_norm2) * sqrt(sums->norm2))
        return;
    state->broken |= nsd_one_rhs(j);
    state->orthogonal |= nsd_one_rhs(j);
}

static nsd_status step(nsd_krylov *k)
{
    nsd_field *r = k->r, *p = k->work[P], *t = k->work[T], *v = k->work[V];
    nsd_sums sums[NSD_MAX_RHS];
    NSD_TRY(next_direction(k));
    NSD_TRY(multiply(k, v, p, k->work[SHADOW], NSD_SHADOW_WITH_V));
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){r, {{1, r}, {-1, v}}, .rows = {0, NSD_ALPHA}},
                               NULL));
    NSD_TRY(multiply(k, t, r, r, NSD_R_WITH_T));
    const nsd_accumulation advance = {
        k->correction, {{1, p}, {1, r}}, .rows = {NSD_ALPHA, NSD_OMEGA}};
    NSD_TRY(combine_for_rho(
        k, (nsd_combination){r, {{1, r}, {-1, t}}, .rows = {0, NSD_OMEGA}, .first = advance},
        sums));
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++)
        if (!nsd_has_rhs(k->stopped, j))
            take_residual(k, j, &sums[j]);
    return NSD_OK;
}

const nsd_krylov_method nsd_bicgstab = {.name = "BiCGStab",
                                        .id = NSD_METHOD_BICGSTAB,
                                        .may_stall = true,
                                        .is_scaled = true,
                                        .work_vectors = WORK_VECTORS,
                                        .state_bytes = sizeof(bicgstab_state),
                                        .step = step,
                                        .refresh = refresh,
                                        .create = create,
                                        .release = release};
