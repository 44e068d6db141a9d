/* A combination as a series of CLBlast calls. A tile's padding is zero, and stays so. */
#include "host/lattice/solver/vectors.h"
#include "host/runtime/clblast.h"

typedef struct {
    cl_command_queue queue;
    size_t count;
    bool wide;
} arrays;

static cl_double2 as_wide(double complex z)
{
    return (cl_double2){{creal(z), cimag(z)}};
}

static cl_float2 as_narrow(double complex z)
{
    return (cl_float2){{(float)creal(z), (float)cimag(z)}};
}

static nsd_status scale(arrays *a, double complex factor, cl_mem x)
{
    if (factor == 1)
        return NSD_OK;
    return NSD_CLBLAST(a->wide
                           ? CLBlastZscal(a->count, as_wide(factor), x, 0, 1, &a->queue, NULL)
                           : CLBlastCscal(a->count, as_narrow(factor), x, 0, 1, &a->queue, NULL),
                       "scal");
}

static nsd_status axpy(arrays *a, double complex factor, cl_mem x, cl_mem y)
{
    return NSD_CLBLAST(
        a->wide ? CLBlastZaxpy(a->count, as_wide(factor), x, 0, 1, y, 0, 1, &a->queue, NULL)
                : CLBlastCaxpy(a->count, as_narrow(factor), x, 0, 1, y, 0, 1, &a->queue, NULL),
        "axpy");
}

/* Scaling by zero would keep a NaN. */
static nsd_status clear(arrays *a, cl_mem x)
{
    const cl_float2 zero = {{0, 0}};
    return nsd_opencl(clEnqueueFillBuffer(a->queue, x, &zero, sizeof zero, 0,
                                          a->count * (a->wide ? 2 : 1) * sizeof zero, 0, NULL,
                                          NULL),
                      "clear a field");
}

static nsd_status dot(arrays *a, cl_mem x, cl_mem y, const nsd_buffer *scratch,
                      double complex *result)
{
    cl_mem to = nsd_buffer_mem(scratch);
    union {
        cl_double2 wide;
        cl_float2 narrow;
    } answer;
    NSD_TRY(NSD_CLBLAST(a->wide ? CLBlastZdotc(a->count, to, 0, x, 0, 1, y, 0, 1, &a->queue, NULL)
                                : CLBlastCdotc(a->count, to, 0, x, 0, 1, y, 0, 1, &a->queue, NULL),
                        "dotc"));
    NSD_TRY(nsd_buffer_read(scratch, 0, sizeof answer, &answer));
    *result = a->wide ? answer.wide.s[0] + I * answer.wide.s[1]
                      : answer.narrow.s[0] + I * answer.narrow.s[1];
    return NSD_OK;
}

static nsd_status store_terms(arrays *a, unsigned domain, const nsd_combination *job)
{
    cl_mem out = nsd_field_mem(nsd_field_in(job->out, domain));
    const nsd_term *const end = job->terms + NSD_COUNT_OF(job->terms), *own = job->terms;
    while (own < end && own->vector != job->out)
        own++;
    NSD_TRY(own < end ? scale(a, own->factor, out) : clear(a, out));
    for (const nsd_term *term = job->terms; term < end && term->vector; term++)
        if (term != own)
            NSD_TRY(axpy(a, term->factor, nsd_field_mem(nsd_field_in(term->vector, domain)), out));
    return NSD_OK;
}

nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain, const nsd_combination *job)
{
    const nsd_stencil *stencil = &vectors->dslash->domains[domain].stencil;
    const nsd_field *v = &(job->out ? job->out : job->terms[0].vector)->fields[domain];
    arrays a = {nsd_device_queue(stencil->device),
                nsd_field_bytes(v) / 2 / nsd_real_bytes(stencil->layout.precision),
                stencil->layout.precision == NSD_DOUBLE};
    if (job->out)
        NSD_TRY(store_terms(&a, domain, job));
    if (!job->sums)
        return NSD_OK;

    nsd_vector_domain *own = &vectors->domains[domain];
    double complex norm2, product = 0;
    NSD_TRY(dot(&a, nsd_field_mem(v), nsd_field_mem(v), own->sums, &norm2));
    if (job->other)
        NSD_TRY(dot(&a, nsd_field_mem(&job->other->fields[domain]), nsd_field_mem(v), own->sums,
                    &product));
    double *sums = own->sums_on_host.host;
    sums[0] = creal(norm2);
    sums[1] = creal(product);
    sums[2] = cimag(product);
    own->tasks = 1;
    own->sums_per_task = 3;
    return NSD_OK;
}

void nsd_clblast_forget(void)
{
    CLBlastClearCache();
}
