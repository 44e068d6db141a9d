#include "host/lattice/field/spinor.h"

#include "host/runtime/system.h"

#include <math.h>

typedef struct {
    nsd_host_array array;
    const nsd_box *box;
    nsd_direction direction;
} array_copy;

static size_t position_in(nsd_order order, const nsd_box *box, const nsd_visit *site)
{
    unsigned local[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        local[axis] = site->at[axis] - box->origin[axis];
    const size_t index = nsd_site_index(box->extent, local);
    const size_t volume = nsd_volume(box->extent), start = site->rhs * volume;
    if (order == NSD_ORDER_LEXICOGRAPHIC)
        return start + index;
    if (order == NSD_ORDER_ONE_PARITY)
        return (start + index) / 2;
    return start + (index + nsd_parity_of(site->at) * volume) / 2;
}

static double shifted(double value, int exponent)
{
    return exponent ? ldexp(value, exponent) : value;
}

void nsd_copy_site(const nsd_host_array *array, const nsd_box *box, nsd_direction direction,
                   const nsd_visit *site, double *reals)
{
    const size_t first = position_in(array->order, box, site) * NSD_SPINOR_REALS;
    const int exponent = array->exponents ? array->exponents[site->rhs] : 0;
    const bool is_double = array->precision == NSD_DOUBLE;
    double *doubles = array->reals;
    float *floats = array->reals;
    for (size_t i = 0; i < NSD_SPINOR_REALS; i++) {
        if (direction == NSD_TO_DEVICE)
            reals[i] = shifted(is_double ? doubles[first + i] : floats[first + i], exponent);
        else if (is_double)
            doubles[first + i] = shifted(reals[i], -exponent);
        else
            floats[first + i] = (float)shifted(reals[i], -exponent);
    }
}

static void copy_site(void *context, const nsd_visit *site, double *reals)
{
    const array_copy *job = context;
    nsd_copy_site(&job->array, job->box, job->direction, site, reals);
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

nsd_status nsd_copy_spinors(const nsd_field *field, nsd_direction direction, nsd_host_array array)
{
    array_copy job = {array, &field->decomposition->geometry.local, direction};
    NSD_TRY(nsd_comm_agree(field->decomposition->geometry.comm, check_array(array)));
    return nsd_field_transfer(field, direction, copy_site, &job);
}

void nsd_random_site(const nsd_geometry *geometry, uint64_t seed, const unsigned at[NSD_AXES],
                     double reals[NSD_SPINOR_REALS])
{
    /* This stream differs from that of the random gauge field with the same seed. */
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
    nsd_random_site(field->geometry, field->seed + site->rhs, site->at, reals);
}

nsd_status nsd_randomize_spinors(nsd_field *field, uint64_t seed)
{
    random_field numbers = {&field->decomposition->geometry, seed};
    return nsd_field_transfer(field, NSD_TO_DEVICE, give_random, &numbers);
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

nsd_status nsd_norm2_on_host(const nsd_field *field, double *norm2)
{
    worker_sum sums[NSD_MAX_WORKERS] = {0};
    NSD_TRY(nsd_field_transfer(field, NSD_FROM_DEVICE, add_squares, sums));
    for (unsigned worker = 1; worker < NSD_MAX_WORKERS; worker++)
        sums[0].total += sums[worker].total;
    *norm2 = (double)sums[0].total;
    return nsd_comm_sum(field->decomposition->geometry.comm, norm2, 1);
}
