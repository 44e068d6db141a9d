/* The numbers of each right-hand side: its sums, which the device adds up, and its factors. */
#include "host/lattice/field/vectors.h"

#include <string.h>

static nsd_device *device_of(const nsd_vectors *vectors, unsigned domain)
{
    return vectors->decomposition->domains[domain].device;
}

/* Writes `count` reals from place `first` on, in the device's widest type. It waits only for the
 * write before. */
static nsd_status send(nsd_vectors *vectors, unsigned domain, const nsd_buffer *to, size_t first,
                       size_t count, const double *reals)
{
    nsd_vector_domain *own = &vectors->domains[domain];
    const size_t size = nsd_has_fp64(vectors, domain) ? sizeof(double) : sizeof(float);
    NSD_TRY(nsd_await_event(&own->sent));
    if (size == sizeof(double))
        memcpy(own->staged.host, reals, count * size);
    else
        for (size_t i = 0; i < count; i++)
            ((float *)own->staged.host)[i] = (float)reals[i];
    return nsd_enqueue_write(device_of(vectors, domain), nsd_buffer_mem(to), first * size,
                             count * size, own->staged.host, &(nsd_ordering){.done = &own->sent});
}

nsd_status nsd_vectors_set_scalars(nsd_vectors *vectors, unsigned first_row, unsigned count,
                                   const double complex *values)
{
    NSD_REQUIRE(first_row >= 1 && first_row + count <= NSD_SCALAR_ROWS + 1, NSD_BAD_ARGUMENT,
                "the table of scalars lacks some of %u rows from row %u on", count, first_row);
    const size_t row_reals = 2 * (size_t)vectors->format.rhs;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < vectors->decomposition->domain_count && status == NSD_OK; i++)
        status = send(vectors, i, vectors->domains[i].scalars, first_row * row_reals,
                      count * row_reals, (const double *)values);
    return nsd_defer_failure(vectors->decomposition, status);
}

nsd_status nsd_vectors_prepare_sums(nsd_vectors *vectors, unsigned domain, size_t count)
{
    nsd_buffer **own = &vectors->domains[domain].task_sums;
    const size_t bytes = count * NSD_SUMS_PER_RHS * sizeof(double);
    if (*own && nsd_buffer_size(*own) >= bytes)
        return NSD_OK;
    nsd_buffer *larger;
    NSD_TRY(nsd_buffer_create(device_of(vectors, domain), bytes, &larger));
    nsd_buffer_destroy(*own);
    *own = larger;
    return NSD_OK;
}

nsd_status nsd_vectors_add_up(nsd_vectors *vectors, unsigned domain, size_t count, unsigned per_rhs)
{
    const nsd_vector_domain *own = &vectors->domains[domain];
    const nsd_cell_kernel *kernel = &own->kernels[NSD_ADD_UP];
    const cl_uint sets = (cl_uint)count, kinds = per_rhs * vectors->format.rhs;
    nsd_task_sums *totals = &vectors->sums[domain];
    NSD_TRY(nsd_task_sums_prepare(totals, device_of(vectors, domain), vectors->format.rhs,
                                  (size_t)per_rhs * NSD_SUMS_PER_RHS));
    cl_mem from = nsd_buffer_mem(own->task_sums), to = nsd_buffer_mem(totals->on_device);
    NSD_TRY(
        NSD_SET_ARGS(kernel->kernel, NSD_ARG(from), NSD_ARG(sets), NSD_ARG(kinds), NSD_ARG(to)));
    nsd_tasks tasks = nsd_domain_tasks(kernel);
    tasks.count = kinds;
    tasks.on_side_0 = kinds / 2;
    NSD_TRY(nsd_enqueue_tasks(device_of(vectors, domain), kernel->kernel, &tasks));
    return nsd_task_sums_fetch(totals);
}

typedef double all_sums[NSD_MAX_RHS * NSD_SUMS_PER_RHS + 1];

static nsd_status await_sums(nsd_vectors *vectors, all_sums totals, nsd_sums *sums)
{
    NSD_TRY(nsd_task_sums_total(vectors->decomposition, vectors->sums, vectors->format.rhs,
                                NSD_SUMS_PER_RHS, totals));
    for (size_t j = 0; sums && j < vectors->format.rhs; j++) {
        const double *set = totals + j * NSD_SUMS_PER_RHS;
        sums[j] = (nsd_sums){set[0], set[1] + I * set[2], set[3]};
    }
    return NSD_OK;
}

nsd_status nsd_vectors_sums(nsd_vectors *vectors, nsd_sums *sums)
{
    return await_sums(vectors, (all_sums){0}, sums);
}

nsd_status nsd_vectors_share_sums(nsd_vectors *vectors, nsd_sums *sums)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    if (nsd_is_one_domain(decomposition) && vectors->blas != NSD_BLAS_CLBLAST)
        return sums ? nsd_vectors_sums(vectors, sums) : NSD_OK;
    all_sums totals = {0};
    NSD_TRY(await_sums(vectors, totals, sums));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++)
        status = send(vectors, i, vectors->sums[i].on_device, 0,
                      (size_t)vectors->format.rhs * NSD_SUMS_PER_RHS, totals);
    return nsd_defer_failure(decomposition, status);
}
