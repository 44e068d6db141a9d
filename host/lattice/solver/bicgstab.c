/* BiCGStab. A preconditioner K acts from the right, so r stays the residual of A x = b. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/krylov.h"

#include <math.h>

enum {
    P,
    T,
    V,
    SHADOW,
    WORK_VECTORS,
    K_P = WORK_VECTORS, /* K p */
    K_R,                /* K r */
    ALL_VECTORS
};

typedef struct {
    double complex rho; /* shadow^+ r */
    double complex last_rho, alpha, omega;
    double shadow2;
    unsigned breakdowns;
} bicgstab_state;

static nsd_status refresh(nsd_krylov *k)
{
    bicgstab_state *state = k->state;
    nsd_sums sums;
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.terms = {{1, k->r}}, .other = k->work[SHADOW]},
                               &sums));
    state->rho = sums.dot;
    return NSD_OK;
}

/* The residual is the best shadow, but a point source's can be orthogonal to all that follows. So
 * the shadow is random after a breakdown. */
static nsd_status restart(nsd_krylov *k)
{
    bicgstab_state *state = k->state;
    nsd_field *shadow = k->work[SHADOW];
    nsd_sums sums;
    if (state->breakdowns > 0)
        NSD_TRY(nsd_randomize_spinors(shadow, state->breakdowns));
    NSD_TRY(nsd_krylov_combine(
        k, (nsd_combination){shadow, .terms = {{1, state->breakdowns ? shadow : k->r}}}, &sums));
    state->shadow2 = sums.norm2;
    k->restarts = false;
    NSD_TRY(refresh(k));
    return nsd_vectors_copy(k->system.sloppy->vectors, k->work[P], k->r);
}

static nsd_status next_direction(nsd_krylov *k)
{
    const bicgstab_state *state = k->state;
    if (k->restarts)
        return restart(k);
    const double complex beta = state->rho / state->last_rho * state->alpha / state->omega;
    const nsd_combination job = {
        k->work[P], .terms = {{1, k->r}, {beta, k->work[P]}, {-beta * state->omega, k->work[V]}}};
    return nsd_krylov_combine(k, job, NULL);
}

/* out = A K in. `*in` becomes K in, which is stored in `scratch` unless K is 1. */
static nsd_status multiply(nsd_krylov *k, nsd_field *out, nsd_field **in, nsd_field *scratch)
{
    if (k->system.preconditioner) {
        NSD_TRY(nsd_apply(k->system.preconditioner, &(nsd_application){scratch, *in, .factor = 1}));
        *in = scratch;
    }
    return nsd_apply(k->system.sloppy, &(nsd_application){out, *in, .factor = 1});
}

static nsd_status step(nsd_krylov *k)
{
    const double min_overlap = 1e-14;
    bicgstab_state *state = k->state;
    nsd_field *r = k->r, *t = k->work[T], *v = k->work[V], *shadow = k->work[SHADOW];
    nsd_field *k_p = k->work[P], *k_r = r;
    nsd_sums sums;
    NSD_TRY(next_direction(k));
    NSD_TRY(multiply(k, v, &k_p, k->work[K_P]));
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.terms = {{1, v}}, .other = shadow}, &sums));
    state->alpha = state->rho / sums.dot;
    if (!isfinite(cabs(state->alpha)) ||
        cabs(state->rho) < min_overlap * sqrt(state->shadow2) * sqrt(k->r2)) {
        k->r2 = NAN;
        state->breakdowns++;
        return NSD_OK;
    }

    NSD_TRY(
        nsd_krylov_combine(k, (nsd_combination){r, .terms = {{1, r}, {-state->alpha, v}}}, NULL));
    NSD_TRY(multiply(k, t, &k_r, k->work[K_R]));
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.terms = {{1, t}}, .other = r}, &sums));
    /* t is zero if the first half of the step has already solved the system. */
    state->omega = sums.norm2 > 0 ? conj(sums.dot) / sums.norm2 : 0;
    NSD_TRY(nsd_krylov_advance(k, (nsd_term){state->alpha, k_p}, (nsd_term){state->omega, k_r}));
    NSD_TRY(nsd_krylov_combine(
        k, (nsd_combination){r, .terms = {{1, r}, {-state->omega, t}}, .other = shadow}, &sums));
    state->last_rho = state->rho;
    state->rho = sums.dot;
    k->r2 = sums.norm2;
    return NSD_OK;
}

const nsd_krylov_method nsd_bicgstab = {.name = "BiCGStab",
                                        .id = NSD_METHOD_BICGSTAB,
                                        .may_stall = true,
                                        .work_vectors = WORK_VECTORS,
                                        .preconditioner_vectors = ALL_VECTORS - WORK_VECTORS,
                                        .state_bytes = sizeof(bicgstab_state),
                                        .step = step,
                                        .refresh = refresh};
