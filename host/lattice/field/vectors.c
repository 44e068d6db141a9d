#include "host/lattice/field/vectors.h"

#include "host/runtime/device.h"
#include "partition/comm/comm.h"

#include <nearside/partition.h>

#include <stdio.h>
#include <stdlib.h>

static nsd_status create_domain(nsd_vectors *vectors, nsd_precision sloppy, unsigned domain)
{
    static const char *const names[] = {"combine", "add_up", "add_sloppy", "round_to_sloppy"};
    const nsd_domain *place = &vectors->decomposition->domains[domain];
    nsd_vector_domain *own = &vectors->domains[domain];
    const size_t count = sloppy != vectors->format.precision ? NSD_COUNT_OF(names) : NSD_ADD_SLOPPY;
    char defines[32];
    snprintf(defines, sizeof defines, "#define SLOPPY %u", nsd_precision_bits(sloppy));
    for (size_t i = 0; i < count; i++)
        NSD_TRY(nsd_cell_kernel_build(
            place, vectors->format,
            (nsd_cell_kernel_recipe){.file = "vectors.cl", .name = names[i], .defines = defines},
            &own->kernels[i]));
    const double complex zeros[(NSD_SCALAR_ROWS + 1) * NSD_MAX_RHS] = {0};
    const size_t bytes = (NSD_SCALAR_ROWS + 1) * vectors->format.rhs * sizeof *zeros;
    NSD_TRY(nsd_buffer_create_from(place->device, bytes, zeros, &own->scalars));
    NSD_TRY(nsd_pinned_create(place->device, bytes, &own->staged));
    return nsd_vectors_prepare_sums(vectors, domain,
                                    nsd_domain_tasks(&own->kernels[NSD_COMBINE]).count);
}

static nsd_status create_here(nsd_vectors *vectors, nsd_precision sloppy)
{
    const unsigned count = vectors->decomposition->domain_count;
    vectors->domains = calloc(count, sizeof *vectors->domains);
    vectors->sums = calloc(count, sizeof *vectors->sums);
    NSD_REQUIRE_MEMORY(vectors->domains && vectors->sums);
    for (unsigned i = 0; i < count; i++)
        NSD_TRY(create_domain(vectors, sloppy, i));
    return NSD_OK;
}

nsd_status nsd_vectors_create(nsd_decomposition *decomposition, nsd_site_format format,
                              nsd_precision sloppy, nsd_blas blas, nsd_vectors *vectors)
{
    *vectors = (nsd_vectors){nsd_decomposition_retain(decomposition), format, .blas = blas};
    return nsd_agreed(decomposition->geometry.comm, create_here(vectors, sloppy));
}

static void release_domain(nsd_vector_domain *own)
{
    for (int kernel = 0; kernel < NSD_VECTOR_KERNELS; kernel++)
        nsd_release_kernel(own->kernels[kernel].kernel);
    nsd_release_event(&own->sent);
    nsd_pinned_destroy(&own->staged);
    nsd_buffer_destroy(own->scalars);
    nsd_buffer_destroy(own->task_sums);
}

void nsd_vectors_release(nsd_vectors *vectors)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    if (!decomposition)
        return;
    for (unsigned i = 0; vectors->domains && vectors->sums && i < decomposition->domain_count;
         i++) {
        release_domain(&vectors->domains[i]);
        nsd_task_sums_release(&vectors->sums[i]);
    }
    if (vectors->blas == NSD_BLAS_CLBLAST &&
        nsd_partition_get_info(decomposition->domains[0].device)->isolation == NSD_SUB_DEVICE)
        nsd_clblast_forget();
    free(vectors->domains);
    free(vectors->sums);
    nsd_decomposition_release(decomposition);
    *vectors = (nsd_vectors){0};
}

nsd_status nsd_vectors_new_field(const nsd_vectors *vectors, nsd_parity parity, nsd_field **field)
{
    return nsd_field_create(vectors->decomposition, vectors->format, parity, "a spinor field",
                            field);
}

/* A factor is passed in the device's widest type. */
#define FACTOR_ARG(factor, domain)                                                                 \
    (nsd_has_fp64(vectors, domain) ? NSD_ARG(factor)                                               \
                                   : NSD_ARG((float complex){(float complex)(factor)}))

#define TERM_ARGS(of, k, domain)                                                                   \
    FACTOR_ARG((of)->terms[k].factor, domain), NSD_ARG((of)->rows[k]),                             \
        NSD_FIELD_ARGS((of)->terms[k].vector, domain)

static nsd_status combine_fused(nsd_vectors *vectors, unsigned domain, const nsd_combination *job)
{
    const nsd_vector_domain *own = &vectors->domains[domain];
    const nsd_cell_kernel *kernel = &own->kernels[NSD_COMBINE];
    const nsd_accumulation *first = &job->first;
    const cl_uint replaces = first->replaces;
    const nsd_rhs_bits skipped = nsd_bits_of(job->skipped);
    cl_mem scalars = nsd_buffer_mem(own->scalars);
    cl_mem sums = job->sums ? nsd_buffer_mem(own->task_sums) : NULL;
    NSD_TRY(NSD_LAUNCH_CELLS(
        kernel, NSD_FIELD_ARGS(first->out, domain), NSD_ARG(replaces), TERM_ARGS(first, 0, domain),
        TERM_ARGS(first, 1, domain), NSD_FIELD_ARGS(job->out, domain), TERM_ARGS(job, 0, domain),
        TERM_ARGS(job, 1, domain), TERM_ARGS(job, 2, domain), NSD_FIELD_ARGS(job->other, domain),
        NSD_ARG(scalars), NSD_ARG(skipped), NSD_ARG(sums)));
    return job->sums ? nsd_vectors_add_up(vectors, domain, nsd_domain_tasks(kernel).count, 1)
                     : NSD_OK;
}

static bool treats_all_alike(const nsd_vectors *vectors, const nsd_combination *job)
{
    return !(job->sums || job->skipped & nsd_first_rhs(vectors->format.rhs) || job->rows[0] ||
             job->rows[1] || job->rows[2] || job->first.rows[0] || job->first.rows[1]);
}

/* Only CG's step counts. A few reliable updates would never repay CLBlast's compiling, which takes
 * up to seconds in each process. */
static bool is_axpy(const nsd_combination *job)
{
    return job->first.out && !job->out && !job->first.replaces && !job->first.terms[1].vector;
}

/* CLBlast's axpy runs at a GPU's full bandwidth. Its reductions do not, anything else takes it
 * several passes, and it knows neither sides nor software partitions. */
static bool suits_clblast(const nsd_vectors *vectors, const nsd_domain *domain,
                          const nsd_combination *job)
{
    if (vectors->blas != NSD_BLAS_AUTO)
        return vectors->blas == NSD_BLAS_CLBLAST &&
               (vectors->format.rhs == 1 || treats_all_alike(vectors, job));
    return is_axpy(job) && treats_all_alike(vectors, job) && domain->layout.tiled &&
           !domain->layout.sides && vectors->format.precision != NSD_HALF &&
           domain->device->traits.bandwidth_bound &&
           nsd_partition_get_info(domain->device)->isolation == NSD_WHOLE_DEVICE;
}

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    if (!(~job->skipped & nsd_first_rhs(vectors->format.rhs)))
        return NSD_OK;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++)
        status = suits_clblast(vectors, &decomposition->domains[i], job)
                     ? nsd_combine_by_clblast(vectors, i, job)
                     : combine_fused(vectors, i, job);
    return nsd_defer_failure(decomposition, status);
}

nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_field *v, double *norm2)
{
    nsd_sums sums[NSD_MAX_RHS];
    NSD_TRY(nsd_combine(vectors, &(nsd_combination){.terms = {{1, v}}, .sums = true}));
    NSD_TRY(nsd_vectors_sums(vectors, sums));
    for (unsigned j = 0; j < vectors->format.rhs; j++)
        norm2[j] += sums[j].norm2;
    return NSD_OK;
}

nsd_status nsd_vectors_add(nsd_vectors *vectors, nsd_field *out, nsd_term x)
{
    if (x.vector->format.precision == out->format.precision)
        return nsd_combine(vectors, &(nsd_combination){.out = out, .terms = {{1, out}, x}});
    const cl_uint bits = nsd_precision_bits(x.vector->format.precision);
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->decomposition->domain_count && status == NSD_OK; i++)
        status =
            NSD_LAUNCH_CELLS(&vectors->domains[i].kernels[NSD_ADD_SLOPPY], NSD_FIELD_ARGS(out, i),
                             FACTOR_ARG(x.factor, i), NSD_FIELD_ARGS(x.vector, i), NSD_ARG(bits));
    return nsd_defer_failure(vectors->decomposition, status);
}

nsd_status nsd_vectors_copy(nsd_vectors *vectors, nsd_field *out, const nsd_field *in)
{
    if (in->format.precision == out->format.precision)
        return nsd_combine(vectors, &(nsd_combination){.out = out, .terms = {{1, in}}});
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->decomposition->domain_count && status == NSD_OK; i++)
        status = NSD_LAUNCH_CELLS(&vectors->domains[i].kernels[NSD_ROUND_TO_SLOPPY],
                                  NSD_FIELD_ARGS(in, i), NSD_FIELD_ARGS(out, i));
    return nsd_defer_failure(vectors->decomposition, status);
}
