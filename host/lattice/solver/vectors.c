#include "host/lattice/solver/vectors.h"

#include "host/runtime/system.h"
#include "partition/comm.h"

#include <nearside/partition.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SUMS_PER_COMBINATION = 3
};

static nsd_tasks tasks_of(const nsd_stencil *stencil, const nsd_cell_kernel *kernel)
{
    return nsd_cell_tasks(kernel, stencil->layout.cells, stencil->layout.first_on_side_1);
}

static nsd_status create_domain(const nsd_stencil *stencil, const nsd_dslash *narrow,
                                nsd_vector_domain *domain)
{
    static const char *const names[NSD_VECTOR_KERNELS] = {"combine", "apply_clover", "add_narrow",
                                                          "round_to_narrow"};
    const bool is_wide = stencil->layout.precision == NSD_DOUBLE;
    const int kernels = !is_wide ? NSD_APPLY_CLOVER : narrow ? NSD_VECTOR_KERNELS : NSD_ADD_NARROW;
    char defines[32];
    snprintf(defines, sizeof defines, "#define NARROW %u",
             nsd_precision_bits(narrow ? narrow->info.precision : NSD_SINGLE));
    for (int i = 0; i < kernels; i++) {
        const nsd_cell_kernel_recipe recipe = {"vectors.cl", names[i], defines, 0, 0, 0};
        NSD_TRY(
            nsd_cell_kernel_build(stencil->device, &stencil->layout, recipe, &domain->kernels[i]));
    }
    const size_t combining =
        tasks_of(stencil, &domain->kernels[NSD_COMBINE]).count * SUMS_PER_COMBINATION;
    const size_t bytes = nsd_max(combining, nsd_stencil_sums(stencil)) * sizeof(double);
    NSD_TRY(nsd_buffer_create(stencil->device, bytes, &domain->sums));
    return nsd_pinned_create(stencil->device, bytes, &domain->sums_on_host);
}

static nsd_status create_here(nsd_vectors *vectors, const nsd_dslash *narrow)
{
    const nsd_dslash *dslash = vectors->dslash;
    vectors->domains = calloc(dslash->domain_count, sizeof *vectors->domains);
    NSD_REQUIRE_MEMORY(vectors->domains);
    vectors->domain_count = dslash->domain_count;
    for (unsigned i = 0; i < dslash->domain_count; i++) {
        NSD_TRY(create_domain(&dslash->domains[i].stencil, narrow, &vectors->domains[i]));
        vectors->sums[i] = nsd_buffer_mem(vectors->domains[i].sums);
    }
    return NSD_OK;
}

nsd_status nsd_vectors_create(nsd_dslash *dslash, const nsd_dslash *narrow, nsd_blas blas,
                              nsd_vectors *vectors)
{
    *vectors = (nsd_vectors){.dslash = dslash, .blas = blas};
    return nsd_agreed(dslash->geometry.comm, create_here(vectors, narrow));
}

static bool on_sub_device(const nsd_vectors *vectors)
{
    return nsd_partition_get_info(vectors->dslash->domains[0].stencil.device)->isolation ==
           NSD_SUB_DEVICE;
}

void nsd_vectors_release(nsd_vectors *vectors)
{
    for (unsigned i = 0; i < vectors->domain_count; i++) {
        nsd_vector_domain *domain = &vectors->domains[i];
        for (int kernel = 0; kernel < NSD_VECTOR_KERNELS; kernel++)
            nsd_release_kernel(domain->kernels[kernel].kernel);
        nsd_release_event(&domain->fetched);
        nsd_buffer_destroy(domain->sums);
        nsd_pinned_destroy(&domain->sums_on_host);
    }
    if (vectors->blas == NSD_BLAS_CLBLAST && vectors->domain_count > 0 && on_sub_device(vectors))
        nsd_clblast_forget();
    free(vectors->domains);
    *vectors = (nsd_vectors){0};
}

static nsd_status fetch_sums(nsd_vectors *vectors, unsigned index, size_t tasks,
                             size_t sums_per_task)
{
    nsd_device *device = vectors->dslash->domains[index].stencil.device;
    nsd_vector_domain *domain = &vectors->domains[index];
    domain->tasks = tasks;
    domain->sums_per_task = sums_per_task;
    nsd_release_event(&domain->fetched);
    NSD_TRY(nsd_enqueue_read(device, vectors->sums[index], 0,
                             tasks * sums_per_task * sizeof(double), domain->sums_on_host.host,
                             &(nsd_ordering){.done = &domain->fetched}));
    return nsd_opencl(clFlush(nsd_device_queue(device)), "start the device's work");
}

/* Every kernel of vectors.cl begins with the shape and the number of cells. */
static nsd_status launch(const nsd_stencil *stencil, const nsd_cell_kernel *kernel,
                         const nsd_arg *args, size_t count)
{
    const cl_uint cells = (cl_uint)stencil->layout.cells;
    NSD_TRY(NSD_SET_ARGS(kernel->kernel, NSD_ARG(stencil->shape), NSD_ARG(cells)));
    NSD_TRY(nsd_set_args(kernel->kernel, 2, args, count));
    const nsd_tasks tasks = tasks_of(stencil, kernel);
    return nsd_enqueue_tasks(stencil->device, kernel->kernel, &tasks);
}

#define TERM_ARGS(term, index)                                                                     \
    NSD_ARG((term).factor), NSD_FIELD_ARGS(nsd_field_in((term).vector, index))

static nsd_status combine_fused(nsd_vectors *vectors, unsigned index, const nsd_combination *job)
{
    const nsd_stencil *stencil = &vectors->dslash->domains[index].stencil;
    const nsd_cell_kernel *kernel = &vectors->domains[index].kernels[NSD_COMBINE];
    cl_mem sums = job->sums ? vectors->sums[index] : NULL;
    const nsd_arg args[] = {NSD_FIELD_ARGS(nsd_field_in(job->out, index)),
                            TERM_ARGS(job->terms[0], index),
                            TERM_ARGS(job->terms[1], index),
                            TERM_ARGS(job->terms[2], index),
                            NSD_FIELD_ARGS(nsd_field_in(job->other, index)),
                            NSD_ARG(sums)};
    NSD_TRY(launch(stencil, kernel, args, NSD_COUNT_OF(args)));
    if (!job->sums)
        return NSD_OK;
    return fetch_sums(vectors, index, tasks_of(stencil, kernel).count, SUMS_PER_COMBINATION);
}

/* CLBlast's axpy runs at a GPU's full bandwidth. Its reductions do not, anything else takes it
 * several passes, and it knows neither sides nor software partitions. */
static bool suits_clblast(const nsd_vectors *vectors, const nsd_stencil *stencil,
                          const nsd_combination *job)
{
    if (vectors->blas != NSD_BLAS_AUTO)
        return vectors->blas == NSD_BLAS_CLBLAST;
    const bool is_axpy = job->terms[0].vector == job->out && job->terms[0].factor == 1 &&
                         !job->terms[2].vector && !job->sums;
    return is_axpy && stencil->layout.tiled && !stencil->layout.sides &&
           stencil->layout.precision != NSD_HALF &&
           nsd_device_get_info(stencil->device)->type == NSD_DEVICE_GPU &&
           nsd_partition_get_info(stencil->device)->isolation == NSD_WHOLE_DEVICE;
}

nsd_status nsd_combine(nsd_vectors *vectors, const nsd_combination *job)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->domain_count && status == NSD_OK; i++)
        status = suits_clblast(vectors, &vectors->dslash->domains[i].stencil, job)
                     ? nsd_combine_by_clblast(vectors, i, job)
                     : combine_fused(vectors, i, job);
    return nsd_dslash_defer(vectors->dslash, status);
}

nsd_status nsd_vectors_fetch_norm2(nsd_vectors *vectors)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->domain_count && status == NSD_OK; i++)
        status = fetch_sums(vectors, i, nsd_stencil_sums(&vectors->dslash->domains[i].stencil), 1);
    return nsd_dslash_defer(vectors->dslash, status);
}

/* Total k receives every `count`th sum from k on. */
static void add_up(const nsd_vector_domain *domain, size_t count, double *totals)
{
    const double *sums = domain->sums_on_host.host;
    for (size_t which = 0; which < count; which++) {
        double total = 0;
        for (size_t i = which; i < domain->tasks * domain->sums_per_task; i += count)
            total += sums[i];
        totals[which] += total;
    }
}

/* Keeps `copies` apart, which a combination's tasks take in turn. One more total counts the ranks
 * that have failed. */
static nsd_status gather(nsd_vectors *vectors, size_t copies, double *totals)
{
    nsd_dslash *dslash = vectors->dslash;
    const size_t count = copies * SUMS_PER_COMBINATION;
    for (unsigned i = 0; i < vectors->domain_count; i++) {
        NSD_TRY(nsd_dslash_defer(dslash, nsd_await_event(&vectors->domains[i].fetched)));
        add_up(&vectors->domains[i], copies * vectors->domains[i].sums_per_task, totals);
    }
    totals[count] = dslash->failure.status != NSD_OK;
    NSD_TRY(nsd_comm_sum(dslash->geometry.comm, totals, (unsigned)count + 1));
    return totals[count] > 0 ? nsd_dslash_finish(dslash) : NSD_OK;
}

nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums)
{
    double totals[SUMS_PER_COMBINATION + 1] = {0};
    NSD_TRY(gather(vectors, 1, totals));
    *sums = (nsd_sums){totals[0], totals[1] + I * totals[2]};
    return NSD_OK;
}

nsd_status nsd_vectors_add_norms(nsd_vectors *vectors, const nsd_spinor *v, double *norm2)
{
    const size_t copies = vectors->dslash->info.rhs;
    const nsd_combination job = {.terms = {{1, v}}, .sums = true};
    double totals[NSD_MAX_RHS * SUMS_PER_COMBINATION + 1] = {0};
    if (copies == 1)
        NSD_TRY(nsd_combine(vectors, &job));
    /* CLBlast cannot tell the copies apart. */
    for (unsigned i = 0; copies > 1 && i < vectors->domain_count; i++)
        NSD_TRY(nsd_dslash_defer(vectors->dslash, combine_fused(vectors, i, &job)));
    NSD_TRY(gather(vectors, copies, totals));
    for (size_t copy = 0; copy < copies; copy++)
        norm2[copy] += totals[copy * SUMS_PER_COMBINATION];
    return NSD_OK;
}

nsd_status nsd_vectors_add_narrow(nsd_vectors *vectors, nsd_spinor *wide, nsd_term x, nsd_term y)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->domain_count && status == NSD_OK; i++) {
        const nsd_arg args[] = {NSD_FIELD_ARGS(&wide->fields[i]), TERM_ARGS(x, i), TERM_ARGS(y, i)};
        status = launch(&vectors->dslash->domains[i].stencil,
                        &vectors->domains[i].kernels[NSD_ADD_NARROW], args, NSD_COUNT_OF(args));
    }
    return nsd_dslash_defer(vectors->dslash, status);
}

nsd_status nsd_vectors_map(nsd_vectors *vectors, nsd_vector_kernel kernel, const nsd_spinor *first,
                           const nsd_spinor *second, const nsd_spinor *third)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->domain_count && status == NSD_OK; i++) {
        const nsd_arg args[] = {NSD_FIELD_ARGS(nsd_field_in(first, i)),
                                NSD_FIELD_ARGS(nsd_field_in(second, i)),
                                NSD_FIELD_ARGS(nsd_field_in(third, i))};
        status = launch(&vectors->dslash->domains[i].stencil, &vectors->domains[i].kernels[kernel],
                        args, third ? 6 : 4);
    }
    return nsd_dslash_defer(vectors->dslash, status);
}
