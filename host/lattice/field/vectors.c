#include "host/lattice/field/vectors.h"

#include "host/runtime/device.h"
#include "partition/comm/comm.h"

#include <nearside/partition.h>

#include <stdio.h>
#include <stdlib.h>

static nsd_status prepare_sums(nsd_vectors *vectors, unsigned domain)
{
    const nsd_cell_kernel *kernel = &vectors->domains[domain].kernels[NSD_COMBINE];
    return nsd_task_sums_prepare(&vectors->sums[domain], kernel->domain->device,
                                 nsd_domain_tasks(kernel).count, NSD_SUMS_PER_COMBINATION);
}

static nsd_status create_domain(nsd_vectors *vectors, nsd_precision sloppy, unsigned domain)
{
    static const char *const names[] = {"combine", "add_sloppy", "round_to_sloppy"};
    const bool converts = sloppy != vectors->format.precision;
    char defines[32];
    snprintf(defines, sizeof defines, "#define SLOPPY %u", nsd_precision_bits(sloppy));
    for (size_t i = 0; i < (converts ? NSD_COUNT_OF(names) : 1); i++)
        NSD_TRY(nsd_cell_kernel_build(
            &vectors->decomposition->domains[domain], vectors->format,
            (nsd_cell_kernel_recipe){.file = "vectors.cl", .name = names[i], .defines = defines},
            &vectors->domains[domain].kernels[i]));
    return prepare_sums(vectors, domain);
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

void nsd_vectors_release(nsd_vectors *vectors)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    if (!decomposition)
        return;
    for (unsigned i = 0; vectors->domains && vectors->sums && i < decomposition->domain_count;
         i++) {
        for (int kernel = 0; kernel < NSD_VECTOR_KERNELS; kernel++)
            nsd_release_kernel(vectors->domains[i].kernels[kernel].kernel);
        nsd_buffer_destroy(vectors->domains[i].factors);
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
#define TERM_ARGS(term, domain)                                                                    \
    (nsd_has_fp64(vectors, domain) ? NSD_ARG((term).factor)                                        \
                                   : NSD_ARG((float complex){(float complex)(term).factor})),      \
        NSD_FIELD_ARGS((term).vector, domain)

static nsd_status combine_fused(nsd_vectors *vectors, unsigned domain, const nsd_combination *job)
{
    if (job->sums)
        NSD_TRY(prepare_sums(vectors, domain));
    cl_mem sums = job->sums ? nsd_buffer_mem(vectors->sums[domain].on_device) : NULL;
    NSD_TRY(NSD_LAUNCH_CELLS(&vectors->domains[domain].kernels[NSD_COMBINE],
                             NSD_FIELD_ARGS(job->out, domain), TERM_ARGS(job->terms[0], domain),
                             TERM_ARGS(job->terms[1], domain), TERM_ARGS(job->terms[2], domain),
                             NSD_FIELD_ARGS(job->other, domain), NSD_ARG(sums)));
    return job->sums ? nsd_task_sums_fetch(&vectors->sums[domain]) : NSD_OK;
}

/* CLBlast's axpy runs at a GPU's full bandwidth. Its reductions do not, anything else takes it
 * several passes, and it knows neither sides nor software partitions. */
static bool suits_clblast(const nsd_vectors *vectors, const nsd_domain *domain,
                          const nsd_combination *job)
{
    if (vectors->blas != NSD_BLAS_AUTO)
        return vectors->blas == NSD_BLAS_CLBLAST;
    const bool is_axpy = job->terms[0].vector == job->out && job->terms[0].factor == 1 &&
                         !job->terms[2].vector && !job->sums;
    return is_axpy && domain->layout.tiled && !domain->layout.sides &&
           vectors->format.precision != NSD_HALF && domain->device->traits.bandwidth_bound &&
           nsd_partition_get_info(domain->device)->isolation == NSD_WHOLE_DEVICE;
}

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++)
        status = suits_clblast(vectors, &decomposition->domains[i], job)
                     ? nsd_combine_by_clblast(vectors, i, job)
                     : combine_fused(vectors, i, job);
    return nsd_defer_failure(decomposition, status);
}

nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums)
{
    double totals[NSD_SUMS_PER_COMBINATION + 1] = {0};
    NSD_TRY(nsd_task_sums_total(vectors->decomposition, vectors->sums, 1, NSD_SUMS_PER_COMBINATION,
                                totals));
    *sums = (nsd_sums){totals[0], totals[1] + I * totals[2]};
    return NSD_OK;
}

nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_field *v, double *norm2)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    const unsigned rhs = vectors->format.rhs;
    const nsd_combination job = {.terms = {{1, v}}, .sums = true};
    double totals[NSD_MAX_RHS * NSD_SUMS_PER_COMBINATION + 1] = {0};
    if (rhs == 1)
        NSD_TRY(nsd_combine(vectors, &job));
    /* CLBlast cannot tell the right-hand sides apart. */
    for (unsigned i = 0; rhs > 1 && i < decomposition->domain_count; i++)
        NSD_TRY(nsd_defer_failure(decomposition, combine_fused(vectors, i, &job)));
    NSD_TRY(
        nsd_task_sums_total(decomposition, vectors->sums, rhs, NSD_SUMS_PER_COMBINATION, totals));
    for (unsigned j = 0; j < rhs; j++)
        norm2[j] += totals[j * NSD_SUMS_PER_COMBINATION];
    return NSD_OK;
}

nsd_status nsd_vectors_add(nsd_vectors *vectors, nsd_field *out, nsd_term x, nsd_term y)
{
    if (x.vector->format.precision == out->format.precision)
        return nsd_combine(vectors, &(nsd_combination){.out = out, .terms = {{1, out}, x, y}});
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->decomposition->domain_count && status == NSD_OK; i++)
        status = NSD_LAUNCH_CELLS(&vectors->domains[i].kernels[NSD_ADD_SLOPPY],
                                  NSD_FIELD_ARGS(out, i), TERM_ARGS(x, i), TERM_ARGS(y, i));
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
