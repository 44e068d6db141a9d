/* One iteration of each method. A step that cannot go on leaves r2 as NaN and the correction as it
 * was. */
#include "host/lattice/solver/krylov.h"

#include <math.h>

static nsd_status combine(nsd_krylov *k, nsd_combination job)
{
    return nsd_combine(&k->fast->vectors, &job);
}

static nsd_status combine_and_sum(nsd_krylov *k, nsd_combination job, nsd_sums *sums)
{
    job.sums = true;
    NSD_TRY(combine(k, job));
    return nsd_vectors_sums(&k->fast->vectors, sums);
}

static nsd_status break_down(nsd_krylov *k)
{
    k->r2 = NAN;
    k->breakdowns++;
    return NSD_OK;
}

/* CG on S S^+ y = b with x = S^+ y, so that r is the residual of S x = b itself. Each sum is
 * awaited only once the device has other work. */
nsd_status nsd_cg_step(nsd_krylov *k)
{
    nsd_spinor *r = k->work[NSD_R], *p = k->work[NSD_P], *t = k->work[NSD_PRODUCT];
    const nsd_term old_direction = {k->restarts ? 0 : k->r2 / k->last_r2, k->restarts ? NULL : p};
    nsd_sums sums;
    NSD_TRY(combine(k, (nsd_combination){.out = p, .terms = {{1, r}, old_direction}}));
    k->restarts = false;
    NSD_TRY(nsd_wilson_schur(k->fast, &(nsd_schur){t, p, 1, .dagger = true, .starts_norm = true}));

    nsd_schur lower_r = {.out = r, .in = t, .adds_to_out = true, .starts_norm = true};
    NSD_TRY(nsd_wilson_first_hop(k->fast, &lower_r));
    NSD_TRY(nsd_vectors_sums(&k->fast->vectors, &sums));
    const double alpha = k->r2 / sums.norm2;
    if (!isfinite(alpha))
        return break_down(k);
    lower_r.factor = -alpha;
    NSD_TRY(nsd_wilson_second_hop(k->fast, &lower_r));
    NSD_TRY(nsd_krylov_advance(k, (nsd_term){alpha, t}, (nsd_term){0}));
    NSD_TRY(nsd_vectors_sums(&k->fast->vectors, &sums));
    k->last_r2 = k->r2;
    k->r2 = sums.norm2;
    return NSD_OK;
}

/* A step's length is right only while p is orthogonal to r. Otherwise CG can diverge. */
nsd_status nsd_cg_refresh(nsd_krylov *k)
{
    nsd_spinor *r = k->work[NSD_R], *p = k->work[NSD_P];
    nsd_sums sums;
    NSD_TRY(combine_and_sum(k, (nsd_combination){.terms = {{1, p}}, .other = r}, &sums));
    return combine(k, (nsd_combination){.out = p, .terms = {{1, p}, {-sums.dot / k->r2, r}}});
}

nsd_status nsd_bicgstab_refresh(nsd_krylov *k)
{
    nsd_sums sums;
    NSD_TRY(combine_and_sum(
        k, (nsd_combination){.terms = {{1, k->work[NSD_R]}}, .other = k->work[NSD_SHADOW]}, &sums));
    k->rho = sums.dot;
    return NSD_OK;
}

/* The residual is the best shadow, but a point source's can be orthogonal to all that follows. */
static nsd_status restart_bicgstab(nsd_krylov *k)
{
    nsd_spinor *r = k->work[NSD_R], *shadow = k->work[NSD_SHADOW];
    nsd_sums sums;
    if (k->breakdowns > 0)
        NSD_TRY(nsd_spinor_randomize(shadow, k->breakdowns));
    NSD_TRY(combine_and_sum(
        k, (nsd_combination){.out = shadow, .terms = {{1, k->breakdowns ? shadow : r}}}, &sums));
    k->shadow2 = sums.norm2;
    k->restarts = false;
    NSD_TRY(nsd_bicgstab_refresh(k));
    return combine(k, (nsd_combination){.out = k->work[NSD_P], .terms = {{1, r}}});
}

static nsd_status next_bicgstab_direction(nsd_krylov *k)
{
    nsd_spinor *p = k->work[NSD_P];
    if (k->restarts)
        return restart_bicgstab(k);
    const double complex beta = k->rho / k->last_rho * k->alpha / k->omega;
    return combine(
        k, (nsd_combination){
               .out = p,
               .terms = {{1, k->work[NSD_R]}, {beta, p}, {-beta * k->omega, k->work[NSD_V]}}});
}

nsd_status nsd_bicgstab_step(nsd_krylov *k)
{
    const double least_overlap = 1e-14;
    nsd_spinor *r = k->work[NSD_R], *p = k->work[NSD_P];
    nsd_spinor *t = k->work[NSD_PRODUCT], *v = k->work[NSD_V], *shadow = k->work[NSD_SHADOW];
    nsd_sums sums;
    NSD_TRY(next_bicgstab_direction(k));
    NSD_TRY(nsd_wilson_schur(k->fast, &(nsd_schur){.out = v, .in = p, .factor = 1}));
    NSD_TRY(combine_and_sum(k, (nsd_combination){.terms = {{1, v}}, .other = shadow}, &sums));
    k->alpha = k->rho / sums.dot;
    if (!isfinite(cabs(k->alpha)) || cabs(k->rho) < least_overlap * sqrt(k->shadow2) * sqrt(k->r2))
        return break_down(k);

    NSD_TRY(combine(k, (nsd_combination){.out = r, .terms = {{1, r}, {-k->alpha, v}}}));
    NSD_TRY(nsd_wilson_schur(k->fast, &(nsd_schur){.out = t, .in = r, .factor = 1}));
    NSD_TRY(combine_and_sum(k, (nsd_combination){.terms = {{1, t}}, .other = r}, &sums));
    /* t is zero if the first half of the step has already solved the system. */
    k->omega = sums.norm2 > 0 ? conj(sums.dot) / sums.norm2 : 0;
    NSD_TRY(nsd_krylov_advance(k, (nsd_term){k->alpha, p}, (nsd_term){k->omega, r}));
    NSD_TRY(combine_and_sum(
        k, (nsd_combination){.out = r, .terms = {{1, r}, {-k->omega, t}}, .other = shadow}, &sums));
    k->last_rho = k->rho;
    k->rho = sums.dot;
    k->r2 = sums.norm2;
    return NSD_OK;
}
