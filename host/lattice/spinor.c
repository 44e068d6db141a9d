#include "host/lattice/operator.h"
#include "host/runtime/system.h"

#include <math.h>
#include <stdlib.h>

static nsd_status create_here(nsd_dslash *dslash, nsd_parity parity, unsigned records,
                              nsd_spinor **made)
{
    NSD_REQUIRE(parity == NSD_EVEN || parity == NSD_ODD, NSD_BAD_ARGUMENT, "there is no parity %d",
                parity);
    nsd_spinor *spinor = *made =
        calloc(1, sizeof *spinor + dslash->domain_count * sizeof(nsd_field));
    NSD_REQUIRE_MEMORY(spinor);
    spinor->dslash = dslash;
    spinor->parity = parity;
    spinor->field_count = dslash->domain_count;
    for (unsigned i = 0; i < spinor->field_count; i++) {
        const nsd_stencil *stencil = &dslash->domains[i].stencil;
        nsd_field *field = &spinor->fields[i];
        *field = (nsd_field){
            .layout = &stencil->layout,
            .form = {records, NSD_SPINOR_REALS, records == 1 ? stencil->layout.copies : 1},
            .parity = parity};
        const size_t bytes = nsd_field_bytes(field);
        NSD_TRY(nsd_device_require_room(stencil->device, bytes, bytes, "a spinor field"));
        NSD_TRY(nsd_field_allocate(stencil->device, field));
    }
    return NSD_OK;
}

nsd_status nsd_spinor_create_wide(nsd_dslash *dslash, nsd_parity parity, unsigned records,
                                  nsd_spinor **spinor)
{
    *spinor = NULL;
    const nsd_status status =
        nsd_comm_agree(dslash->geometry.comm, create_here(dslash, parity, records, spinor));
    if (status != NSD_OK) {
        nsd_spinor_destroy(*spinor);
        *spinor = NULL;
    }
    return status;
}

nsd_status nsd_spinor_create(nsd_dslash *dslash, nsd_parity parity, nsd_spinor **spinor)
{
    NSD_REQUIRE_GIVEN(spinor);
    *spinor = NULL;
    NSD_REQUIRE_GIVEN(dslash);
    return nsd_spinor_create_wide(dslash, parity, 1, spinor);
}

void nsd_spinor_destroy(nsd_spinor *spinor)
{
    for (unsigned i = 0; spinor && i < spinor->field_count; i++)
        nsd_field_release(&spinor->fields[i]);
    free(spinor);
}

nsd_status nsd_spinor_transfer(const nsd_spinor *spinor, nsd_direction direction,
                               nsd_site_visitor visit, void *context)
{
    NSD_TRY(nsd_dslash_finish(spinor->dslash));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < spinor->field_count && status == NSD_OK; i++)
        status = nsd_field_transfer(&spinor->fields[i], direction, visit, context);
    return nsd_comm_agree(spinor->dslash->geometry.comm, status);
}

typedef struct {
    nsd_host_array array;
    const nsd_box *box;
    nsd_direction direction;
} array_copy;

static size_t position_in(const array_copy *job, const nsd_visit *site)
{
    unsigned local[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        local[axis] = site->at[axis] - job->box->origin[axis];
    const size_t index = nsd_site_index(job->box->extent, local);
    const size_t volume = nsd_volume(job->box->extent), start = site->copy * volume;
    if (job->array.order == NSD_ORDER_LEXICOGRAPHIC)
        return start + index;
    if (job->array.order == NSD_ORDER_ONE_PARITY)
        return (start + index) / 2;
    return start + (index + nsd_parity_of(site->at) * volume) / 2;
}

static double shifted(double value, int exponent)
{
    return exponent ? ldexp(value, exponent) : value;
}

static void copy_site(void *context, const nsd_visit *site, double *reals)
{
    const array_copy *job = context;
    const size_t first = position_in(job, site) * NSD_SPINOR_REALS;
    const int exponent = job->array.exponents ? job->array.exponents[site->copy] : 0;
    const bool is_wide = job->array.precision == NSD_DOUBLE;
    double *wide = job->array.reals;
    float *narrow = job->array.reals;
    for (size_t i = 0; i < NSD_SPINOR_REALS; i++) {
        if (job->direction == NSD_TO_DEVICE)
            reals[i] = shifted(is_wide ? wide[first + i] : narrow[first + i], exponent);
        else if (is_wide)
            wide[first + i] = shifted(reals[i], -exponent);
        else
            narrow[first + i] = (float)shifted(reals[i], -exponent);
    }
}

static nsd_status check_array(nsd_host_array array)
{
    NSD_REQUIRE(array.reals, NSD_BAD_ARGUMENT, "the host array is NULL");
    NSD_REQUIRE((unsigned)array.order <= NSD_ORDER_ONE_PARITY &&
                    (unsigned)array.precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "there is no host array of order %d and precision %d",
                array.order, array.precision);
    return NSD_OK;
}

nsd_status nsd_spinor_copy(const nsd_spinor *spinor, nsd_direction direction, nsd_host_array array)
{
    array_copy job = {array, &spinor->dslash->geometry.local, direction};
    NSD_TRY(nsd_comm_agree(spinor->dslash->geometry.comm, check_array(array)));
    return nsd_spinor_transfer(spinor, direction, copy_site, &job);
}

nsd_status nsd_spinor_upload(nsd_spinor *spinor, const void *host, nsd_order order,
                             nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(spinor);
    return nsd_spinor_copy(spinor, NSD_TO_DEVICE,
                           (nsd_host_array){(void *)host, order, precision, NULL});
}

nsd_status nsd_spinor_download(const nsd_spinor *spinor, void *host, nsd_order order,
                               nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(spinor);
    return nsd_spinor_copy(spinor, NSD_FROM_DEVICE, (nsd_host_array){host, order, precision, NULL});
}

void nsd_random_site(const nsd_geometry *geometry, uint64_t seed, const unsigned at[NSD_AXES],
                     double reals[NSD_SPINOR_REALS])
{
    /* Apart from the stream of the random gauge field with the same seed. */
    const uint64_t stream = nsd_mix(~seed);
    const uint64_t first = nsd_site_index(geometry->extent, at) * NSD_SPINOR_REALS;
    for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
        reals[i] = nsd_random_at(stream, first + i);
}

typedef struct {
    const nsd_geometry *geometry;
    uint64_t seed;
} random_field;

static void give_random(void *context, const nsd_visit *site, double *reals)
{
    const random_field *field = context;
    nsd_random_site(field->geometry, field->seed + site->copy, site->at, reals);
}

nsd_status nsd_spinor_randomize(nsd_spinor *spinor, uint64_t seed)
{
    NSD_REQUIRE_GIVEN(spinor);
    random_field field = {&spinor->dslash->geometry, seed};
    return nsd_spinor_transfer(spinor, NSD_TO_DEVICE, give_random, &field);
}

/* Extra digits make the sum all but independent of the order of the sites. */
typedef struct {
    _Alignas(64) long double total;
} worker_sum;

static void add_squares(void *context, const nsd_visit *site, double *reals)
{
    double squares = 0;
    for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
        squares += reals[i] * reals[i];
    ((worker_sum *)context)[site->worker].total += squares;
}

nsd_status nsd_spinor_norm2(const nsd_spinor *spinor, double *norm2)
{
    NSD_REQUIRE_GIVEN(spinor && norm2);
    worker_sum sums[NSD_MAX_WORKERS] = {0};
    NSD_TRY(nsd_spinor_transfer(spinor, NSD_FROM_DEVICE, add_squares, sums));
    for (unsigned worker = 1; worker < NSD_MAX_WORKERS; worker++)
        sums[0].total += sums[worker].total;
    *norm2 = (double)sums[0].total;
    return nsd_comm_sum(spinor->dslash->geometry.comm, norm2, 1);
}
