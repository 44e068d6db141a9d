#include "host/lattice/dirac/clover.h"

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/buffer.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

/* Builds the field strength in one domain, from its links and those one site around it. */
typedef struct {
    const nsd_gauge *gauge;
    const nsd_domain *domain;
    unsigned index;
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

static nsd_status build_kernel(const nsd_domain *domain, nsd_site_format format, const char *name,
                               nsd_cell_kernel *kernel)
{
    return nsd_cell_kernel_build(
        domain, format, (nsd_cell_kernel_recipe){.file = "clover.cl", .name = name}, kernel);
}

static nsd_status build_strength(builder *job, nsd_field *const of_parity[2])
{
    NSD_TRY(upload_links(job));
    NSD_TRY(build_kernel(job->domain, of_parity[0]->format, "build_strength", &job->kernel));
    cl_mem links = nsd_buffer_mem(job->links);
    for (unsigned i = NSD_EVEN; i <= NSD_ODD; i++) {
        const cl_uint parity = i ^ nsd_parity_of(job->domain->layout.box.origin);
        NSD_TRY(NSD_LAUNCH_CELLS(&job->kernel, NSD_FIELD_ARGS(of_parity[i], job->index),
                                 NSD_ARG(links), NSD_ARG(parity)));
    }
    return nsd_device_finish(job->domain->device);
}

/* Two Hermitian 6x6 blocks are 72 reals; see cl/lattice/clover.clh. */
static nsd_status create_blocks(nsd_decomposition *decomposition, nsd_precision precision,
                                nsd_parity parity, nsd_field **field)
{
    const nsd_site_format blocks = {precision, .records = 3, .reals = 24, .rhs = 1};
    return nsd_field_create(decomposition, blocks, parity, "the clover term", field);
}

nsd_status nsd_field_strength_build(nsd_field_strength *strength, nsd_decomposition *decomposition,
                                    const nsd_gauge *gauge)
{
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        if (!strength->of_parity[parity])
            NSD_TRY(create_blocks(decomposition, strength->precision, parity,
                                  &strength->of_parity[parity]));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++) {
        builder job = {gauge, &decomposition->domains[i], .index = i};
        status = build_strength(&job, strength->of_parity);
        nsd_release_kernel(job.kernel.kernel);
        nsd_buffer_destroy(job.links);
    }
    return nsd_comm_agree(decomposition->geometry.comm, status);
}

void nsd_field_strength_release(nsd_field_strength *strength)
{
    nsd_field_destroy(strength->of_parity[NSD_EVEN]);
    nsd_field_destroy(strength->of_parity[NSD_ODD]);
}

static nsd_status build_domain(const nsd_clover *clover, const nsd_field_strength *strength,
                               double kappa_csw, unsigned domain, nsd_cell_kernel *kernel)
{
    const nsd_field *const fields[] = {clover->term[NSD_EVEN], clover->term[NSD_ODD],
                                       clover->even_inverse, clover->odd_inverse};
    const cl_uint bits = nsd_precision_bits(fields[0]->format.precision);
    const float rounded = (float)kappa_csw;
    NSD_TRY(build_kernel(&fields[0]->decomposition->domains[domain], strength->of_parity[0]->format,
                         "build_clover", kernel));
    for (unsigned i = 0; i < NSD_COUNT_OF(fields); i++) {
        const cl_uint inverts = i / 2;
        if (fields[i])
            NSD_TRY(NSD_LAUNCH_CELLS(kernel, NSD_FIELD_ARGS(fields[i], domain), NSD_ARG(bits),
                                     NSD_FIELD_ARGS(strength->of_parity[i % 2], domain),
                                     strength->precision == NSD_DOUBLE ? NSD_ARG(kappa_csw)
                                                                       : NSD_ARG(rounded),
                                     NSD_ARG(inverts)));
    }
    return nsd_device_finish(kernel->domain->device);
}

nsd_status nsd_clover_build(const nsd_clover *clover, const nsd_field_strength *strength,
                            double kappa_csw)
{
    const nsd_decomposition *decomposition = clover->odd_inverse->decomposition;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++) {
        nsd_cell_kernel kernel = {0};
        status = build_domain(clover, strength, kappa_csw, i, &kernel);
        nsd_release_kernel(kernel.kernel);
    }
    return nsd_comm_agree(decomposition->geometry.comm, status);
}

static nsd_status build_apply(nsd_site_format spinors, nsd_clover *clover)
{
    const nsd_decomposition *decomposition = clover->odd_inverse->decomposition;
    clover->apply = calloc(decomposition->domain_count, sizeof *clover->apply);
    NSD_REQUIRE_MEMORY(clover->apply);
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        NSD_TRY(
            build_kernel(&decomposition->domains[i], spinors, "apply_clover", &clover->apply[i]));
    return NSD_OK;
}

nsd_status nsd_clover_create(nsd_decomposition *decomposition, nsd_site_format format,
                             bool is_precise, nsd_clover *clover)
{
    NSD_TRY(create_blocks(decomposition, format.precision, NSD_EVEN, &clover->term[NSD_EVEN]));
    NSD_TRY(create_blocks(decomposition, format.precision, NSD_EVEN, &clover->even_inverse));
    NSD_TRY(create_blocks(decomposition, format.precision, NSD_ODD, &clover->odd_inverse));
    if (!is_precise)
        return NSD_OK;
    NSD_TRY(create_blocks(decomposition, format.precision, NSD_ODD, &clover->term[NSD_ODD]));
    return nsd_comm_agree(decomposition->geometry.comm, build_apply(format, clover));
}

void nsd_clover_release(nsd_clover *clover)
{
    for (unsigned i = 0; clover->apply && i < clover->odd_inverse->decomposition->domain_count; i++)
        nsd_release_kernel(clover->apply[i].kernel);
    free(clover->apply);
    nsd_field_destroy(clover->term[NSD_EVEN]);
    nsd_field_destroy(clover->term[NSD_ODD]);
    nsd_field_destroy(clover->even_inverse);
    nsd_field_destroy(clover->odd_inverse);
}

nsd_status nsd_clover_invert(const nsd_clover *clover, nsd_field *out, const nsd_field *in)
{
    const nsd_field *inverse = in->parity == NSD_EVEN ? clover->even_inverse : clover->odd_inverse;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < out->decomposition->domain_count && status == NSD_OK; i++)
        status = NSD_LAUNCH_CELLS(&clover->apply[i], NSD_FIELD_ARGS(out, i), NSD_FIELD_ARGS(in, i),
                                  NSD_FIELD_ARGS(inverse, i));
    return nsd_defer_failure(out->decomposition, status);
}
