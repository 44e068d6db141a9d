#include "host/lattice/solver/refine.h"

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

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

typedef struct {
    nsd_refinement *refinement;
    double kappa_csw;
} clover_job;

static nsd_status build_clover(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const clover_job *job = context;
    const nsd_gauge *gauge = job->refinement->dslash.gauge;
    for (size_t site = begin; site < end; site++) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(gauge->geometry.local.extent, site, at);
        job->refinement->clover[site] = nsd_host_clover(gauge, job->kappa_csw, (const int *)at);
    }
    return NSD_OK;
}

static nsd_status create_here(nsd_refinement *refinement, double csw)
{
    const size_t sites = sites_of(refinement);
    NSD_TRY(nsd_host_allocate(sites * refinement->x.site_reals * sizeof(double),
                              "the solution in double precision", (void **)&refinement->x.sites));
    if (csw == 0)
        return NSD_OK;
    NSD_TRY(nsd_host_allocate(sites * sizeof *refinement->clover,
                              "the clover term in double precision", (void **)&refinement->clover));
    return nsd_parallel_for(sites, 64, build_clover,
                            &(clover_job){refinement, refinement->kappa * csw});
}

nsd_status nsd_refinement_create(const nsd_gauge *gauge, const nsd_dslash_options *options,
                                 double kappa, double csw, nsd_refinement *refinement)
{
    *refinement = (nsd_refinement){
        .dslash = {nsd_gauge_retain(gauge), options, read_x, refinement},
        .kappa = kappa,
        .x = {&gauge->geometry, .site_reals = (size_t)options->rhs * NSD_SPINOR_REALS}};
    return nsd_comm_agree(gauge->geometry.comm, create_here(refinement, csw));
}

void nsd_refinement_release(nsd_refinement *refinement)
{
    nsd_free_ghosts(&refinement->x);
    free(refinement->x.sites);
    free(refinement->clover);
    nsd_gauge_destroy((nsd_gauge *)refinement->dslash.gauge);
}

void nsd_refinement_begin(nsd_refinement *refinement)
{
    memset(refinement->x.sites, 0,
           sites_of(refinement) * refinement->x.site_reals * sizeof(double));
}

typedef struct {
    const nsd_refinement *refinement;
    nsd_host_array array;
    double norm2[NSD_MAX_WORKERS][NSD_MAX_RHS];
} array_job;

static void give_residual(void *context, const nsd_visit *site, double *reals)
{
    array_job *job = context;
    const nsd_refinement *refinement = job->refinement;
    const nsd_geometry *geometry = refinement->x.geometry;
    int at[NSD_AXES];
    nsd_local_site(geometry, site, at);
    const nsd_site_spinor hop = nsd_host_hop(&refinement->dslash, at, site->rhs);
    nsd_site_spinor diagonal = read_x(refinement, at, site->rhs);
    if (refinement->clover)
        diagonal = nsd_times_clover(
            &refinement->clover[nsd_site_index(geometry->local.extent, (const unsigned *)at)],
            &diagonal);
    nsd_copy_site(&job->array, &geometry->local, NSD_TO_DEVICE, site, reals);
    for (int i = 0; i < NSD_SPINOR_REALS; i++) {
        reals[i] -= diagonal.reals[i] - refinement->kappa * hop.reals[i];
        job->norm2[site->worker][site->rhs] += reals[i] * reals[i];
    }
}

nsd_status nsd_refinement_residual(nsd_refinement *refinement, nsd_host_array b,
                                   nsd_field *const r[2], double *norm2)
{
    array_job job = {refinement, .array = b};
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

static nsd_status copy_out(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const array_job *job = context;
    const nsd_host_field *x = &job->refinement->x;
    const nsd_box *box = &x->geometry->local;
    for (size_t index = begin; index < end; index++) {
        nsd_visit site = {0};
        nsd_site_coordinates(box->extent, index, site.at);
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            site.at[axis] += box->origin[axis];
        for (; site.rhs < x->site_reals / NSD_SPINOR_REALS; site.rhs++)
            nsd_copy_site(&job->array, box, NSD_FROM_DEVICE, &site,
                          x->sites + index * x->site_reals + site.rhs * NSD_SPINOR_REALS);
    }
    return NSD_OK;
}

nsd_status nsd_refinement_end(const nsd_refinement *refinement, nsd_host_array x)
{
    return nsd_parallel_for(sites_of(refinement), 1024, copy_out,
                            &(array_job){refinement, .array = x});
}
