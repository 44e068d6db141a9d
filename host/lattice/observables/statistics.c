/* Effective masses, and means over configurations with their jackknife errors. */
#include "host/runtime/error.h"

#include <nearside/correlator.h>

#include <math.h>

/* The correlator at slices n - 1, n and n + 1. */
typedef struct {
    double previous, here, next;
} neighbours;

static neighbours around(const double *correlator, size_t slices, size_t n)
{
    return (neighbours){correlator[(n + slices - 1) % slices], correlator[n],
                        correlator[(n + 1) % slices]};
}

static neighbours plus(neighbours sum, double factor, neighbours term)
{
    return (neighbours){sum.previous + factor * term.previous, sum.here + factor * term.here,
                        sum.next + factor * term.next};
}

/* It does not depend on the correlator's scale. */
static double mass_of(neighbours c, size_t before_boundary, size_t n)
{
    if (before_boundary ? n + 1 == before_boundary || n == before_boundary : n == 0)
        return NAN;
    const double mass = !before_boundary
                            ? acosh((c.previous + c.next) / (2 * c.here))
                            : log(c.here / (n < before_boundary ? c.next : c.previous));
    return isfinite(mass) ? mass : NAN;
}

double nsd_effective_mass(const double *correlator, size_t slices, size_t before_boundary, size_t n)
{
    return n < slices ? mass_of(around(correlator, slices, n), before_boundary, n) : NAN;
}

/* Welford's running mean and sum of squared deviations. */
typedef struct {
    double count, mean, squares;
} moments;

static void add_sample(moments *sums, double sample)
{
    const double deviation = sample - sums->mean;
    sums->mean += deviation / ++sums->count;
    sums->squares += deviation * (sample - sums->mean);
}

static double jackknife_error(moments sums)
{
    return sqrt((sums.count - 1) / sums.count * sums.squares);
}

static nsd_slice_average average_slice(const double *correlators, size_t count, size_t slices,
                                       size_t before_boundary, size_t n)
{
    neighbours total = {0};
    moments values = {0}, masses = {0};
    for (size_t i = 0; i < count; i++)
        total = plus(total, 1, around(correlators + i * slices, slices, n));
    for (size_t i = 0; i < count; i++) {
        const neighbours others = plus(total, -1, around(correlators + i * slices, slices, n));
        add_sample(&values, others.here / (double)(count - 1));
        add_sample(&masses, mass_of(others, before_boundary, n));
    }
    return (nsd_slice_average){total.here / (double)count, jackknife_error(values),
                               mass_of(total, before_boundary, n), jackknife_error(masses)};
}

nsd_status nsd_average_correlators(const double *correlators, size_t count, size_t slices,
                                   size_t before_boundary, nsd_slice_average *averages)
{
    NSD_REQUIRE_GIVEN(correlators && averages);
    NSD_REQUIRE(count >= 2, NSD_BAD_ARGUMENT, "a jackknife needs two configurations or more");
    NSD_REQUIRE(before_boundary <= slices, NSD_BAD_ARGUMENT,
                "%zu of %zu slices cannot lie before the boundary", before_boundary, slices);
    for (size_t i = 0; i < count * slices; i++)
        NSD_REQUIRE(isfinite(correlators[i]), NSD_BAD_DATA,
                    "correlator %zu holds a number that is not finite", i / slices);
    for (size_t n = 0; n < slices; n++)
        averages[n] = average_slice(correlators, count, slices, before_boundary, n);
    return NSD_OK;
}
