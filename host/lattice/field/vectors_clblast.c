/* A combination as a series of CLBlast calls. A tile's padding is zero, and stays so. */
#include "host/lattice/field/vectors.h"
#include "host/runtime/clblast.h"

typedef struct {
    nsd_device *device;
    cl_command_queue queue;
    size_t count;
    bool is_double;
} arrays;

static cl_double2 as_double2(double complex z)
{
    return (cl_double2){{creal(z), cimag(z)}};
}

static cl_float2 as_float2(double complex z)
{
    return (cl_float2){{(float)creal(z), (float)cimag(z)}};
}

static nsd_status scale(arrays *a, double complex factor, cl_mem x)
{
    if (factor == 1)
        return NSD_OK;
    return NSD_CLBLAST(a->is_double
                           ? CLBlastZscal(a->count, as_double2(factor), x, 0, 1, &a->queue, NULL)
                           : CLBlastCscal(a->count, as_float2(factor), x, 0, 1, &a->queue, NULL),
                       "scal");
}

static nsd_status axpy(arrays *a, double complex factor, cl_mem x, cl_mem y)
{
    return NSD_CLBLAST(
        a->is_double ? CLBlastZaxpy(a->count, as_double2(factor), x, 0, 1, y, 0, 1, &a->queue, NULL)
                     : CLBlastCaxpy(a->count, as_float2(factor), x, 0, 1, y, 0, 1, &a->queue, NULL),
        "axpy");
}

/* Scaling by zero would keep a NaN. */
static nsd_status clear(arrays *a, cl_mem x)
{
    const cl_float2 zero = {{0, 0}};
    return nsd_enqueue_fill(a->device, x, 0, a->count * (a->is_double ? 2 : 1) * sizeof zero,
                            NSD_ARG(zero), NULL);
}

static nsd_status dot(arrays *a, cl_mem x, cl_mem y, const nsd_buffer *scratch,
                      double complex *result)
{
    cl_mem to = nsd_buffer_mem(scratch);
    union {
        cl_double2 doubles;
        cl_float2 floats;
    } answer;
    NSD_TRY(NSD_CLBLAST(a->is_double
                            ? CLBlastZdotc(a->count, to, 0, x, 0, 1, y, 0, 1, &a->queue, NULL)
                            : CLBlastCdotc(a->count, to, 0, x, 0, 1, y, 0, 1, &a->queue, NULL),
                        "dotc"));
    NSD_TRY(nsd_buffer_read(scratch, 0, sizeof answer, &answer));
    *result = a->is_double ? answer.doubles.s[0] + I * answer.doubles.s[1]
                           : answer.floats.s[0] + I * answer.floats.s[1];
    return NSD_OK;
}

static nsd_status store_terms(arrays *a, unsigned domain, const nsd_combination *job)
{
    cl_mem out = nsd_field_mem(job->out, domain);
    const nsd_term *const end = job->terms + NSD_COUNT_OF(job->terms), *own = job->terms;
    while (own < end && own->vector != job->out)
        own++;
    NSD_TRY(own < end ? scale(a, own->factor, out) : clear(a, out));
    for (const nsd_term *term = job->terms; term < end && term->vector; term++)
        if (term != own)
            NSD_TRY(axpy(a, term->factor, nsd_field_mem(term->vector, domain), out));
    return NSD_OK;
}

nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain, const nsd_combination *job)
{
    const nsd_domain *place = &vectors->decomposition->domains[domain];
    const nsd_precision precision = vectors->format.precision;
    cl_mem v = nsd_field_mem(job->out ? job->out : job->terms[0].vector, domain);
    arrays a = {place->device, nsd_device_queue(place->device),
                nsd_field_bytes(&place->layout, vectors->format) / 2 / nsd_real_bytes(precision),
                precision == NSD_DOUBLE};
    if (job->out)
        NSD_TRY(store_terms(&a, domain, job));
    if (!job->sums)
        return NSD_OK;

    nsd_task_sums *own = &vectors->sums[domain];
    double complex norm2, product = 0;
    NSD_TRY(nsd_task_sums_prepare(own, place->device, 1, NSD_SUMS_PER_COMBINATION));
    NSD_TRY(dot(&a, v, v, own->on_device, &norm2));
    if (job->other)
        NSD_TRY(dot(&a, nsd_field_mem(job->other, domain), v, own->on_device, &product));
    double *sums = own->on_host.host;
    own->in_floats = false;
    sums[0] = creal(norm2);
    sums[1] = creal(product);
    sums[2] = cimag(product);
    return NSD_OK;
}

void nsd_clblast_forget(void)
{
    CLBlastClearCache();
}
