#include "host/lattice/multigrid/space.h"

static nsd_vectors *vectors_of(void *context)
{
    return ((const nsd_operator *)context)->vectors;
}

static nsd_status create(void *context, void **vector)
{
    nsd_field *field;
    const nsd_status status = nsd_vectors_new_field(vectors_of(context), NSD_EVEN, &field);
    *vector = field;
    return status;
}

static void destroy(void *vector)
{
    nsd_field_destroy(vector);
}

static nsd_status assign(void *context, void *v, void *x)
{
    return nsd_combine(vectors_of(context), &(nsd_combination){.out = v, .terms = {{1, x}}});
}

static nsd_status apply(void *context, void *v, void *x)
{
    return nsd_apply(context, &(nsd_application){.out = v, .in = x, .factor = 1});
}

static nsd_status take_sums(void *context, void *q, void *r, bool applies, nsd_sums *sums)
{
    const nsd_application product = {q, r, .factor = 1, .starts_norm = true, .other = r};
    const nsd_combination alone = {.terms = {{1, q}}, .sums = true, .other = r};
    NSD_TRY(applies ? nsd_apply(context, &product) : nsd_combine(vectors_of(context), &alone));
    return nsd_vectors_sums(vectors_of(context), sums);
}

typedef struct {
    nsd_field *at[NSD_MAX_DIRECTIONS];
} field_list;

static field_list as_fields(void *const *x, unsigned count)
{
    field_list list = {0};
    for (unsigned k = 0; k < count; k++)
        list.at[k] = x[k];
    return list;
}

static nsd_status dot(void *context, void *v, void *const *x, unsigned count, double complex *dots)
{
    const field_list list = as_fields(x, count);
    return nsd_multi_dot(vectors_of(context), v, list.at, count, dots);
}

static nsd_status update(void *context, void *v, void *const *x, unsigned count,
                         const double complex *factors)
{
    nsd_vectors *vectors = vectors_of(context);
    const field_list list = as_fields(x, count);
    if (count > 1 || vectors->blas == NSD_BLAS_CLBLAST)
        return nsd_multi_update(vectors, v, list.at, count, factors);
    /* The smoother needs no program of its own for this. */
    NSD_TRY(nsd_vectors_set_scalars(vectors, 1, 1, factors));
    return nsd_combine(vectors, &(nsd_combination){v, {{1, v}, {1, x[0]}}, .rows = {0, 1}});
}

nsd_space nsd_spinor_space(const nsd_operator *op)
{
    static const nsd_space_methods methods = {create,    destroy, assign, apply,
                                              take_sums, dot,     update, NULL};
    return (nsd_space){&methods, (void *)op, op->vectors->format.rhs};
}
