/* Dot products and updates over many vectors, four to a pass of cl/lattice/multi.cl. */
#include "host/lattice/field/vectors.h"
#include "host/runtime/system.h"

enum {
    PER_PASS = 4,
    SETS_PER_TASK = 2 * PER_PASS / NSD_SUMS_PER_RHS
};

typedef struct {
    nsd_vectors *vectors;
    const nsd_field *v, *x[PER_PASS];
    unsigned count;
} pass;

static pass pass_from(nsd_vectors *vectors, const nsd_field *v, nsd_field *const *x, unsigned left)
{
    pass job = {vectors, v, .count = (unsigned)nsd_min(left, PER_PASS)};
    for (unsigned k = 0; k < job.count; k++)
        job.x[k] = x[k];
    return job;
}

static nsd_status build_once(const nsd_vectors *vectors, unsigned domain, const char *name,
                             nsd_cell_kernel *kernel)
{
    if (kernel->kernel)
        return NSD_OK;
    return nsd_cell_kernel_build(&vectors->decomposition->domains[domain], vectors->format,
                                 (nsd_cell_kernel_recipe){.file = "multi.cl", .name = name},
                                 kernel);
}

static nsd_status launch(const pass *job, unsigned domain, const nsd_cell_kernel *kernel,
                         const nsd_buffer *numbers)
{
    return NSD_LAUNCH_CELLS(kernel, NSD_FIELD_ARGS(job->v, domain),
                            NSD_FIELD_ARGS(job->x[0], domain), NSD_FIELD_ARGS(job->x[1], domain),
                            NSD_FIELD_ARGS(job->x[2], domain), NSD_FIELD_ARGS(job->x[3], domain),
                            NSD_ARG((cl_mem){nsd_buffer_mem(numbers)}));
}

static nsd_status start_dots(const pass *job, unsigned domain)
{
    nsd_vector_domain *own = &job->vectors->domains[domain];
    nsd_cell_kernel *kernel = &own->kernels[NSD_MULTI_DOT];
    NSD_TRY(build_once(job->vectors, domain, "multi_dot", kernel));
    const size_t sets = SETS_PER_TASK * nsd_domain_tasks(kernel).count;
    NSD_TRY(nsd_vectors_prepare_sums(job->vectors, domain, sets));
    NSD_TRY(launch(job, domain, kernel, own->task_sums));
    return nsd_vectors_add_up(job->vectors, domain, sets, SETS_PER_TASK);
}

nsd_status nsd_multi_dot(nsd_vectors *vectors, const nsd_field *v, nsd_field *const *x,
                         unsigned count, double complex *dots)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    const unsigned rhs = vectors->format.rhs;
    for (unsigned first = 0; first < count; first += PER_PASS) {
        const pass job = pass_from(vectors, v, x + first, count - first);
        double totals[NSD_MAX_RHS * 2 * PER_PASS + 1] = {0};
        for (unsigned i = 0; i < decomposition->domain_count; i++)
            NSD_TRY(nsd_defer_failure(decomposition, start_dots(&job, i)));
        NSD_TRY(nsd_task_sums_total(decomposition, vectors->sums, rhs, 2 * PER_PASS, totals));
        for (unsigned i = 0; i < job.count * rhs; i++) {
            const double *parts = totals + 2 * (i % rhs * PER_PASS + i / rhs);
            dots[first * rhs + i] = parts[0] + I * parts[1];
        }
    }
    return NSD_OK;
}

static nsd_status update_domain(const pass *job, unsigned domain)
{
    nsd_vector_domain *own = &job->vectors->domains[domain];
    nsd_cell_kernel *kernel = &own->kernels[NSD_MULTI_UPDATE];
    NSD_TRY(build_once(job->vectors, domain, "multi_update", kernel));
    return launch(job, domain, kernel, own->scalars);
}

nsd_status nsd_multi_update(nsd_vectors *vectors, nsd_field *v, nsd_field *const *x, unsigned count,
                            const double complex *factors)
{
    nsd_decomposition *decomposition = vectors->decomposition;
    for (unsigned first = 0; first < count; first += PER_PASS) {
        const pass job = pass_from(vectors, v, x + first, count - first);
        NSD_TRY(
            nsd_vectors_set_scalars(vectors, 1, job.count, factors + first * vectors->format.rhs));
        for (unsigned i = 0; i < decomposition->domain_count; i++)
            NSD_TRY(nsd_defer_failure(decomposition, update_domain(&job, i)));
    }
    return NSD_OK;
}
