#include "host/lattice/solver/refine.h"

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

static nsd_site_spinor *x_at(const nsd_refinement *refinement, const int at[NSD_AXES], unsigned rhs)
{
    return (nsd_site_spinor *)nsd_host_site(&refinement->x, at) + rhs;
}

static nsd_site_spinor read_x(const void *refinement, const int at[NSD_AXES], unsigned rhs)
{
    return *x_at(refinement, at, rhs);
}

static size_t sites_of(const nsd_refinement *refinement)
{
    return nsd_volume(refinement->x.geometry->local.extent);
}

static nsd_status build_clover(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const nsd_refinement *refinement = context;
    const nsd_gauge *gauge = refinement->dslash.gauge;
    for (size_t site = begin; site < end; site++) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(gauge->geometry.local.extent, site, at);
        refinement->clover[site] =
            nsd_host_clover(gauge, refinement->kappa * refinement->csw, (const int *)at);
    }
    return NSD_OK;
}

nsd_status nsd_refinement_set(nsd_refinement *refinement, const nsd_gauge *gauge, double kappa)
{
    nsd_gauge *before = (nsd_gauge *)refinement->dslash.gauge;
    refinement->dslash.gauge = nsd_gauge_retain(gauge);
    refinement->x.geometry = &gauge->geometry;
    refinement->kappa = kappa;
    nsd_gauge_destroy(before);
    const size_t sites = refinement->clover ? sites_of(refinement) : 0;
    return nsd_comm_agree(gauge->geometry.comm,
                          nsd_parallel_for(sites, 64, build_clover, refinement));
}

static nsd_status allocate(nsd_refinement *refinement)
{
    const size_t sites = sites_of(refinement);
    NSD_TRY(nsd_host_allocate(sites * refinement->x.site_reals * sizeof(double),
                              "the solution in double precision", (void **)&refinement->x.sites));
    if (refinement->csw == 0)
        return NSD_OK;
    return nsd_host_allocate(sites * sizeof *refinement->clover,
                             "the clover term in double precision", (void **)&refinement->clover);
}

nsd_status nsd_refinement_create(const nsd_gauge *gauge, const nsd_dslash_options *options,
                                 double kappa, double csw, nsd_refinement *refinement)
{
    *refinement = (nsd_refinement){
        .dslash = {NULL, options, read_x, refinement},
        .csw = csw,
        .x = {&gauge->geometry, .site_reals = (size_t)options->rhs * NSD_SPINOR_REALS}};
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm, allocate(refinement)));
    return nsd_refinement_set(refinement, gauge, kappa);
}

void nsd_refinement_release(nsd_refinement *refinement)
{
    nsd_free_ghosts(&refinement->x);
    free(refinement->x.sites);
    free(refinement->clover);
    nsd_gauge_destroy((nsd_gauge *)refinement->dslash.gauge);
}

void nsd_refinement_clear(nsd_refinement *refinement, nsd_rhs_set cleared)
{
    const size_t rhs = refinement->x.site_reals / NSD_SPINOR_REALS;
    nsd_site_spinor *spinors = (nsd_site_spinor *)refinement->x.sites;
    for (size_t i = 0; i < sites_of(refinement) * rhs; i++)
        if (nsd_has_rhs(cleared, (unsigned)(i % rhs)))
            spinors[i] = (nsd_site_spinor){0};
}

/* M x at a site */
static nsd_site_spinor product_at(const nsd_refinement *refinement, const nsd_visit *site)
{
    const nsd_geometry *geometry = refinement->x.geometry;
    int at[NSD_AXES];
    nsd_local_site(geometry, site, at);
    const nsd_site_spinor hop = nsd_host_hop(&refinement->dslash, at, site->rhs);
    nsd_site_spinor product = read_x(refinement, at, site->rhs);
    if (refinement->clover)
        product = nsd_times_clover(
            &refinement->clover[nsd_site_index(geometry->local.extent, (const unsigned *)at)],
            &product);
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        product.reals[i] -= refinement->kappa * hop.reals[i];
    return product;
}

typedef struct {
    const nsd_refinement *refinement;
    nsd_host_array array;
    double norm2[NSD_MAX_WORKERS][NSD_MAX_RHS];
} residual_job;

static void give_residual(void *context, const nsd_visit *site, double *reals)
{
    residual_job *job = context;
    const nsd_site_spinor product = product_at(job->refinement, site);
    nsd_copy_site(&job->array, &job->refinement->x.geometry->local, NSD_TO_DEVICE, site, reals);
    for (int i = 0; i < NSD_SPINOR_REALS; i++) {
        reals[i] -= product.reals[i];
        job->norm2[site->worker][site->rhs] += reals[i] * reals[i];
    }
}

nsd_status nsd_refinement_residual(nsd_refinement *refinement, nsd_host_array b,
                                   nsd_field *const r[2], double *norm2)
{
    residual_job job = {refinement, .array = b};
    NSD_TRY(nsd_exchange_ghosts(&refinement->x));
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_field_transfer(r[parity], NSD_TO_DEVICE, give_residual, &job));
    for (unsigned j = 0; j < r[0]->format.rhs; j++) {
        norm2[j] = 0;
        for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
            norm2[j] += job.norm2[worker][j];
    }
    return nsd_comm_sum(refinement->x.geometry->comm, norm2, r[0]->format.rhs);
}

static void add_site(void *context, const nsd_visit *site, double *reals)
{
    const nsd_refinement *refinement = context;
    int at[NSD_AXES];
    nsd_local_site(refinement->x.geometry, site, at);
    double *x = x_at(refinement, at, site->rhs)->reals;
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        x[i] += reals[i];
}

nsd_status nsd_refinement_add(nsd_refinement *refinement, nsd_field *const correction[2])
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_field_transfer(correction[parity], NSD_FROM_DEVICE, add_site, refinement));
    return NSD_OK;
}

typedef struct {
    const nsd_refinement *refinement;
    nsd_direction direction;
    nsd_host_array array;
    bool multiplies;    /* the array receives M x, not x */
    bool times_gamma_5; /* what is copied */
} array_copy;

static void copy_spinor(const array_copy *job, const nsd_visit *site, nsd_site_spinor *x)
{
    const nsd_box *box = &job->refinement->x.geometry->local;
    nsd_site_spinor psi = job->multiplies ? product_at(job->refinement, site) : *x;
    if (job->direction == NSD_TO_DEVICE)
        nsd_copy_site(&job->array, box, NSD_TO_DEVICE, site, psi.reals);
    for (int i = NSD_HALF_SPINOR_REALS; job->times_gamma_5 && i < NSD_SPINOR_REALS; i++)
        psi.reals[i] = -psi.reals[i];
    if (job->direction == NSD_TO_DEVICE)
        *x = psi;
    else
        nsd_copy_site(&job->array, box, NSD_FROM_DEVICE, site, psi.reals);
}

static nsd_status copy_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const array_copy *job = context;
    const nsd_host_field *x = &job->refinement->x;
    const nsd_box *box = &x->geometry->local;
    for (size_t index = begin; index < end; index++) {
        nsd_site_spinor *spinors = (nsd_site_spinor *)(x->sites + index * x->site_reals);
        nsd_visit site = {0};
        nsd_site_coordinates(box->extent, index, site.at);
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            site.at[axis] += box->origin[axis];
        for (; site.rhs < x->site_reals / NSD_SPINOR_REALS; site.rhs++)
            copy_spinor(job, &site, &spinors[site.rhs]);
    }
    return NSD_OK;
}

static nsd_status copy_array(array_copy job)
{
    return nsd_parallel_for(sites_of(job.refinement), 1024, copy_sites, &job);
}

nsd_status nsd_refinement_copy(nsd_refinement *refinement, nsd_direction direction,
                               nsd_host_array array)
{
    return copy_array((array_copy){refinement, direction, .array = array});
}

/* M^+ = g_5 M g_5 */
nsd_status nsd_refinement_apply(nsd_refinement *refinement, nsd_host_array out, nsd_host_array in,
                                bool dagger)
{
    NSD_TRY(copy_array((array_copy){refinement, NSD_TO_DEVICE, in, false, dagger}));
    NSD_TRY(nsd_exchange_ghosts(&refinement->x));
    return copy_array((array_copy){refinement, NSD_FROM_DEVICE, out, true, dagger});
}
