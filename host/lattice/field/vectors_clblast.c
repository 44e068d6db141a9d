/* A combination as a series of CLBlast calls. A tile's padding is zero, and stays so. */
#include "host/lattice/field/vectors.h"
#include "host/runtime/clblast.h"

#include <string.h>

typedef struct {
    nsd_device *device;
    cl_command_queue queue;
    size_t count;
    bool is_double;
    unsigned domain;
    const nsd_buffer *scalars;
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

/* With a row of the scalars there is one right-hand side. */
static nsd_status factor_of(const arrays *a, nsd_term term, unsigned row, double complex *factor)
{
    double complex wide = 1;
    float complex narrow = 1;
    if (row && nsd_device_get_info(a->device)->fp64)
        NSD_TRY(nsd_buffer_read(a->scalars, row * sizeof wide, sizeof wide, &wide));
    else if (row)
        NSD_TRY(nsd_buffer_read(a->scalars, row * sizeof narrow, sizeof narrow, &narrow));
    *factor = term.factor * wide * narrow;
    return NSD_OK;
}

/* out = the terms, or out += them. */
static nsd_status store_terms(arrays *a, const nsd_field *field, const nsd_term *terms,
                              const unsigned *rows, size_t count, bool replaces)
{
    cl_mem out = nsd_field_mem(field, a->domain);
    double complex factor;
    size_t own = 0;
    while (own < count && terms[own].vector != field)
        own++;
    if (own < count) {
        NSD_TRY(factor_of(a, terms[own], rows[own], &factor));
        NSD_TRY(scale(a, factor, out));
    } else if (replaces) {
        NSD_TRY(clear(a, out));
    }
    for (size_t k = 0; k < count && terms[k].vector; k++) {
        if (k == own)
            continue;
        NSD_TRY(factor_of(a, terms[k], rows[k], &factor));
        NSD_TRY(axpy(a, factor, nsd_field_mem(terms[k].vector, a->domain), out));
    }
    return NSD_OK;
}

static nsd_status take_sums(arrays *a, cl_mem v, cl_mem other, nsd_task_sums *own)
{
    double complex norm2, product = 0, other_norm2 = 0;
    NSD_TRY(nsd_task_sums_prepare(own, a->device, 1, NSD_SUMS_PER_RHS));
    NSD_TRY(dot(a, v, v, own->on_device, &norm2));
    if (other) {
        NSD_TRY(dot(a, other, v, own->on_device, &product));
        NSD_TRY(dot(a, other, other, own->on_device, &other_norm2));
    }
    const double sums[] = {creal(norm2), creal(product), cimag(product), creal(other_norm2)};
    memcpy(own->on_host.host, sums, sizeof sums);
    own->in_floats = false;
    return NSD_OK;
}

nsd_status nsd_combine_by_clblast(nsd_vectors *vectors, unsigned domain, const nsd_combination *job)
{
    const nsd_domain *place = &vectors->decomposition->domains[domain];
    const nsd_precision precision = vectors->format.precision;
    const nsd_accumulation *first = &job->first;
    arrays a = {place->device,
                nsd_device_queue(place->device),
                nsd_field_bytes(&place->layout, vectors->format) / 2 / nsd_real_bytes(precision),
                precision == NSD_DOUBLE,
                domain,
                vectors->domains[domain].scalars};
    if (first->out)
        NSD_TRY(store_terms(&a, first->out, first->terms, first->rows, NSD_COUNT_OF(first->terms),
                            first->replaces));
    if (job->out)
        NSD_TRY(store_terms(&a, job->out, job->terms, job->rows, NSD_COUNT_OF(job->terms), true));
    if (!job->sums)
        return NSD_OK;
    return take_sums(&a, nsd_field_mem(job->out ? job->out : job->terms[0].vector, domain),
                     nsd_field_mem(job->other, domain), &vectors->sums[domain]);
}

void nsd_clblast_forget(void)
{
    CLBlastClearCache();
}
