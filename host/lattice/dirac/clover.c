#include "host/lattice/dirac/clover.h"

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/buffer.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

/* Builds the term in one domain, from its links and those one site around it. */
typedef struct {
    const nsd_gauge *gauge;
    const nsd_domain *domain;
    unsigned index;
    double factor;
    nsd_cell_kernel kernel;
    nsd_block block;
    nsd_buffer *links;
    size_t site_bytes; /* of the links, in the device's widest type */
    char *slab;
    size_t first_site; /* of the slab */
} builder;

static nsd_status fill_slab(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const builder *job = context;
    for (size_t site = begin; site < end; site++) {
        double links[NSD_SITE_REALS];
        const size_t index = job->first_site + site;
        nsd_copy_block(&job->gauge->with_ghosts, &job->block, index, index + 1, links);
        if (job->site_bytes == sizeof links)
            memcpy(job->slab + site * sizeof links, links, sizeof links);
        else
            for (size_t i = 0; i < NSD_SITE_REALS; i++)
                ((float *)job->slab)[site * NSD_SITE_REALS + i] = (float)links[i];
    }
    return NSD_OK;
}

static nsd_status upload_slab(builder *job, size_t sites)
{
    NSD_TRY(nsd_parallel_for(sites, NSD_GAUGE_GRAIN, fill_slab, job));
    return nsd_buffer_write(job->links, job->first_site * job->site_bytes, sites * job->site_bytes,
                            job->slab);
}

static nsd_status upload_links(builder *job)
{
    nsd_device *device = job->domain->device;
    const nsd_box *box = &job->domain->layout.box;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        job->block.origin[axis] =
            (int)(box->origin[axis] - job->gauge->geometry.local.origin[axis]) - 1;
        job->block.extent[axis] = box->extent[axis] + 2;
    }
    job->site_bytes =
        NSD_SITE_REALS * (nsd_device_get_info(device)->fp64 ? sizeof(double) : sizeof(float));
    const size_t slab_sites = NSD_STAGING_BYTES / job->site_bytes;
    const size_t sites = nsd_volume(job->block.extent), bytes = sites * job->site_bytes;
    NSD_TRY(nsd_device_require_room(device, bytes, bytes, "building the clover term"));
    NSD_TRY(nsd_buffer_create(device, bytes, &job->links));
    nsd_status status = nsd_staging_take(device, bytes, (void **)&job->slab);
    for (; status == NSD_OK && job->first_site < sites; job->first_site += slab_sites)
        status = upload_slab(job, nsd_min(slab_sites, sites - job->first_site));
    nsd_staging_give_back(device, job->slab);
    return status;
}

static nsd_status build_field(const builder *job, const nsd_field *field, cl_uint inverts)
{
    const cl_uint parity = field->parity ^ nsd_parity_of(job->domain->layout.box.origin);
    const bool is_double = field->format.precision == NSD_DOUBLE;
    const float factor = (float)job->factor;
    cl_mem links = nsd_buffer_mem(job->links);
    NSD_TRY(NSD_LAUNCH_CELLS(&job->kernel, NSD_FIELD_ARGS(field, job->index), NSD_ARG(links),
                             NSD_ARG(parity), is_double ? NSD_ARG(job->factor) : NSD_ARG(factor),
                             NSD_ARG(inverts)));
    return nsd_device_finish(job->domain->device);
}

static nsd_status build_domain(builder *job, nsd_site_format spinors, const nsd_clover *clover)
{
    nsd_cell_kernel_recipe recipe = {.file = "clover.cl",
                                     .name = "build_clover",
                                     .defines = clover->apply ? "#define PRECISE" : NULL};
    NSD_TRY(upload_links(job));
    NSD_TRY(nsd_cell_kernel_build(job->domain, clover->odd_inverse->format, recipe, &job->kernel));
    NSD_TRY(build_field(job, clover->term[NSD_EVEN], false));
    NSD_TRY(build_field(job, clover->odd_inverse, true));
    if (!clover->term[NSD_ODD])
        return NSD_OK;
    NSD_TRY(build_field(job, clover->term[NSD_ODD], false));
    recipe.name = "apply_clover";
    return nsd_cell_kernel_build(job->domain, spinors, recipe, &clover->apply[job->index]);
}

static nsd_status build_here(nsd_site_format spinors, const nsd_gauge *gauge, double kappa_csw,
                             nsd_clover *clover)
{
    const nsd_decomposition *decomposition = clover->odd_inverse->decomposition;
    if (clover->term[NSD_ODD]) {
        clover->apply = calloc(decomposition->domain_count, sizeof *clover->apply);
        NSD_REQUIRE_MEMORY(clover->apply);
    }
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++) {
        builder job = {gauge, &decomposition->domains[i], i, .factor = -kappa_csw / 8};
        status = build_domain(&job, spinors, clover);
        nsd_release_kernel(job.kernel.kernel);
        nsd_buffer_destroy(job.links);
    }
    return status;
}

nsd_status nsd_clover_create(nsd_decomposition *decomposition, nsd_site_format format,
                             const nsd_gauge *gauge, double kappa_csw, bool is_precise,
                             nsd_clover *clover)
{
    /* Two Hermitian 6x6 blocks are 72 reals; see cl/lattice/clover.clh. */
    const nsd_site_format blocks = {format.precision, .records = 3, .reals = 24, .rhs = 1};
    const char purpose[] = "the clover term";
    NSD_TRY(nsd_field_create(decomposition, blocks, NSD_EVEN, purpose, &clover->term[NSD_EVEN]));
    NSD_TRY(nsd_field_create(decomposition, blocks, NSD_ODD, purpose, &clover->odd_inverse));
    if (is_precise)
        NSD_TRY(nsd_field_create(decomposition, blocks, NSD_ODD, purpose, &clover->term[NSD_ODD]));
    return nsd_comm_agree(decomposition->geometry.comm,
                          build_here(format, gauge, kappa_csw, clover));
}

void nsd_clover_release(nsd_clover *clover)
{
    for (unsigned i = 0; clover->apply && i < clover->odd_inverse->decomposition->domain_count; i++)
        nsd_release_kernel(clover->apply[i].kernel);
    free(clover->apply);
    nsd_field_destroy(clover->term[NSD_EVEN]);
    nsd_field_destroy(clover->term[NSD_ODD]);
    nsd_field_destroy(clover->odd_inverse);
}

nsd_status nsd_clover_invert(const nsd_clover *clover, nsd_field *out, const nsd_field *in)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < out->decomposition->domain_count && status == NSD_OK; i++)
        status = NSD_LAUNCH_CELLS(&clover->apply[i], NSD_FIELD_ARGS(out, i), NSD_FIELD_ARGS(in, i),
                                  NSD_FIELD_ARGS(clover->odd_inverse, i));
    return nsd_defer_failure(out->decomposition, status);
}
