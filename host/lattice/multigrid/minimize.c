#include "host/lattice/multigrid/minimize.h"

#include "partition/comm/comm.h"

#include <math.h>
#include <stdlib.h>

static nsd_status allocate(nsd_space space, unsigned capacity, nsd_gcr_basis **basis)
{
    *basis = calloc(1, sizeof **basis);
    NSD_REQUIRE_MEMORY(*basis);
    (*basis)->space = space;
    (*basis)->capacity = capacity;
    return NSD_OK;
}

nsd_status nsd_gcr_create(nsd_space space, const nsd_comm *comm, unsigned capacity,
                          nsd_gcr_basis **basis)
{
    NSD_TRY(nsd_agreed(comm, allocate(space, capacity, basis)));
    for (unsigned k = 0; k < capacity; k++) {
        NSD_TRY(NSD_IN(&space, create, &(*basis)->z[k]));
        NSD_TRY(NSD_IN(&space, create, &(*basis)->q[k]));
    }
    return NSD_OK;
}

void nsd_gcr_destroy(nsd_gcr_basis *basis)
{
    for (unsigned k = 0; basis && k < basis->capacity; k++) {
        basis->space.methods->destroy(basis->z[k]);
        basis->space.methods->destroy(basis->q[k]);
    }
    free(basis);
}

/* A vector of zero is no direction. */
static double complex component(double complex dot, double norm2)
{
    return norm2 == 0 ? 0 : dot / norm2;
}

/* Gives each |q|^2, and the multiple of q that is nearest to r. */
static nsd_status nearest_multiple(const nsd_space *space, void *q, void *r, bool applies,
                                   double *q2, double complex *alpha)
{
    nsd_sums sums[NSD_MAX_RHS];
    NSD_TRY(NSD_IN(space, sums, q, r, applies, sums));
    for (unsigned j = 0; j < space->rhs; j++) {
        q2[j] = sums[j].norm2;
        alpha[j] = component(conj(sums[j].dot), q2[j]);
    }
    return NSD_OK;
}

static nsd_status subtract(const nsd_space *space, void *r, const double complex *alpha, void *q)
{
    double complex factors[NSD_MAX_RHS];
    for (unsigned j = 0; j < space->rhs; j++)
        factors[j] = -alpha[j];
    return NSD_IN(space, update, r, &q, 1, factors);
}

static nsd_status orthogonalize(nsd_gcr_basis *basis, nsd_rhs_set stopped)
{
    const nsd_space *space = &basis->space;
    const unsigned n = basis->count, rhs = space->rhs;
    double complex *beta = basis->beta[n];
    NSD_TRY(NSD_IN(space, dot, basis->q[n], basis->q, n, beta));
    for (unsigned i = 0; i < n * rhs; i++)
        beta[i] =
            nsd_has_rhs(stopped, i % rhs) ? 0 : -component(beta[i], basis->q2[i / rhs][i % rhs]);
    return NSD_IN(space, update, basis->q[n], basis->q, n, beta);
}

/* Each of these two orthogonalises the newest q, takes it out of r, and notes the coefficients. */
static nsd_status advance_by_host(nsd_gcr_basis *basis, void *r, nsd_rhs_set stopped)
{
    const nsd_space *space = &basis->space;
    const unsigned n = basis->count;
    if (n > 0)
        NSD_TRY(orthogonalize(basis, stopped));
    NSD_TRY(nearest_multiple(space, basis->q[n], r, false, basis->q2[n], basis->alpha[n]));
    for (unsigned j = 0; j < space->rhs; j++)
        if (nsd_has_rhs(stopped, j))
            basis->alpha[n][j] = basis->q2[n][j] = 0;
    return subtract(space, r, basis->alpha[n], basis->q[n]);
}

static nsd_status advance_on_device(nsd_gcr_basis *basis, void *r)
{
    const unsigned n = basis->count, rhs = basis->space.rhs;
    nsd_projection found[NSD_MAX_DIRECTIONS * NSD_MAX_RHS];
    NSD_TRY(NSD_IN(&basis->space, project, r, basis->q, n, found));
    for (unsigned i = 0; i < n * rhs; i++)
        basis->beta[n][i] = found[i].factor;
    for (unsigned j = 0; j < rhs; j++) {
        basis->alpha[n][j] = -found[n * rhs + j].factor;
        basis->q2[n][j] = found[n * rhs + j].norm2;
    }
    return NSD_OK;
}

nsd_status nsd_gcr_step(nsd_gcr_basis *basis, void *r, nsd_rhs_set stopped, double *r2)
{
    const nsd_space *space = &basis->space;
    const unsigned n = basis->count;
    NSD_TRY(NSD_IN(space, apply, basis->q[n], basis->z[n]));
    NSD_TRY(space->methods->project && !stopped ? advance_on_device(basis, r)
                                                : advance_by_host(basis, r, stopped));
    basis->count++;
    for (unsigned j = 0; j < space->rhs; j++) {
        const double complex alpha = basis->alpha[n][j];
        /* The difference is lost in rounding once it is far below what it was. */
        const double left = r2[j] - creal(alpha * conj(alpha)) * basis->q2[n][j];
        r2[j] = isfinite(left) ? fmax(left, 1e-12 * r2[j]) : NAN;
    }
    return NSD_OK;
}

nsd_status nsd_gcr_flush(nsd_gcr_basis *basis, void *x)
{
    const unsigned count = basis->count, rhs = basis->space.rhs;
    double complex factors[NSD_MAX_DIRECTIONS * NSD_MAX_RHS];
    for (unsigned i = count * rhs; i-- > 0;) {
        factors[i] = basis->alpha[i / rhs][i % rhs];
        for (unsigned n = i / rhs + 1; n < count; n++)
            factors[i] += basis->beta[n][i] * factors[n * rhs + i % rhs];
    }
    basis->count = 0;
    return count ? NSD_IN(&basis->space, update, x, basis->z, count, factors) : NSD_OK;
}

nsd_status nsd_smooth(const nsd_space *space, unsigned steps, void *x, void *r, void *q)
{
    double complex alpha[NSD_MAX_RHS];
    double q2[NSD_MAX_RHS];
    for (unsigned step = 0; step < steps; step++) {
        NSD_TRY(nearest_multiple(space, q, r, true, q2, alpha));
        NSD_TRY(NSD_IN(space, update, x, &r, 1, alpha));
        if (step + 1 < steps)
            NSD_TRY(subtract(space, r, alpha, q));
    }
    return NSD_OK;
}
