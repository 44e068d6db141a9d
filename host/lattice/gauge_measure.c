/* One pass over a field: the SU(3) check, the plaquette and the link trace.
 *
 * The plaquette is the mean over sites and the six planes of
 * Re tr [U_mu(x) U_nu(x+mu) (U_nu(x) U_mu(x+nu))^+] / 3, around the torus. Zero links count. */
#include "host/lattice/gauge.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <math.h>

/* Links that went through single precision are off by up to about 1e-5. */
static const double su3_tolerance = 1e-4;

typedef struct {
    double plaquette, link_trace, third_row_error;
} tally;

typedef struct {
    const nsd_gauge *gauge;
    nsd_progress progress;
    tally tallies[NSD_MAX_WORKERS];
} measurement;

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* How far the first two rows are from orthonormal. A sum, so that a NaN is not lost. */
static double frame_error(const double *link)
{
    double re, im;
    nsd_row_overlap(link, link + NSD_ROW_REALS, &re, &im);
    return fabs(nsd_row_norm2(link) - 1) + fabs(nsd_row_norm2(link + NSD_ROW_REALS) - 1) +
           fabs(re) + fabs(im);
}

static double third_row_error(const double *link)
{
    double rebuilt[NSD_ROW_REALS], largest = 0, sum = 0;
    nsd_third_row(link, rebuilt);
    for (int i = 0; i < NSD_ROW_REALS; i++) {
        const double error = fabs(link[2 * NSD_ROW_REALS + i] - rebuilt[i]);
        largest = larger(largest, error);
        sum += error;
    }
    return isnan(sum) ? sum : largest;
}

static bool is_zero(const double *link)
{
    for (int i = 0; i < NSD_LINK_REALS; i++)
        if (link[i] != 0)
            return false;
    return true;
}

static const char *defect_of(const double *link)
{
    for (int i = 0; i < NSD_LINK_REALS; i++)
        if (!isfinite(link[i]))
            return "it holds a number that is not finite";
    double rebuilt[NSD_ROW_REALS], re, im;
    nsd_third_row(link, rebuilt);
    const double *third = link + 2 * NSD_ROW_REALS;
    nsd_row_overlap(rebuilt, third, &re, &im);
    if (frame_error(link) + fabs(nsd_row_norm2(third) - 1) + fabs(hypot(re, im) - 1) <=
        su3_tolerance)
        return "its determinant is not 1, as if boundary or staggered phases were multiplied in";
    return "it is not unitary";
}

static nsd_status refuse_link(const nsd_gauge *gauge, const int at[NSD_AXES], unsigned mu)
{
    const double *link = nsd_gauge_link(gauge, at, mu);
    unsigned site[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        site[axis] = gauge->geometry.local.origin[axis] + (unsigned)at[axis];
    return NSD_FAIL(NSD_BAD_DATA,
                    "the %c link at site (%u,%u,%u,%u) is not in SU(3): %s (off by %.1e, limit "
                    "%.0e)",
                    "xyzt"[mu], site[NSD_X], site[NSD_Y], site[NSD_Z], site[NSD_T], defect_of(link),
                    fabs(frame_error(link) + third_row_error(link)), su3_tolerance);
}

/* A row of the product is a combination of the rows of b and of i b, which vectorises well. */
static inline void multiply(const double *restrict a, const double *restrict b,
                            double *restrict product)
{
    double turned[NSD_LINK_REALS];
    for (int i = 0; i < NSD_LINK_REALS; i += 2) {
        turned[i] = -b[i + 1];
        turned[i + 1] = b[i];
    }
    for (int row = 0; row < NSD_LINK_REALS; row += NSD_ROW_REALS)
        for (int i = 0; i < NSD_ROW_REALS; i++)
            product[row + i] = (a[row] * b[i] + a[row + 1] * turned[i]) +
                               (a[row + 2] * b[6 + i] + a[row + 3] * turned[6 + i]) +
                               (a[row + 4] * b[12 + i] + a[row + 5] * turned[12 + i]);
}

/* Adds the plaquettes of a site, element by element: Re tr (A B^+) is a real dot product. */
static void add_plaquettes(const double *here, const double *const ahead[NSD_AXES],
                           double sums[restrict NSD_LINK_REALS])
{
    for (int mu = NSD_X; mu < NSD_AXES; mu++) {
        for (int nu = mu + 1; nu < NSD_AXES; nu++) {
            double lower[NSD_LINK_REALS], upper[NSD_LINK_REALS];
            multiply(here + mu * NSD_LINK_REALS, ahead[mu] + nu * NSD_LINK_REALS, lower);
            multiply(here + nu * NSD_LINK_REALS, ahead[nu] + mu * NSD_LINK_REALS, upper);
            for (int i = 0; i < NSD_LINK_REALS; i++)
                sums[i] += lower[i] * upper[i];
        }
    }
}

static nsd_status check_site(const nsd_gauge *gauge, const int at[NSD_AXES], const double *link,
                             tally *line)
{
    for (unsigned mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS) {
        const double error = third_row_error(link);
        if (!(frame_error(link) + error <= su3_tolerance) && !is_zero(link))
            return refuse_link(gauge, at, mu);
        line->third_row_error = larger(line->third_row_error, error);
        line->link_trace += link[0] + link[8] + link[16];
    }
    return NSD_OK;
}

static nsd_status measure_line(const nsd_gauge *gauge, size_t index, tally *line)
{
    const unsigned *extent = gauge->geometry.local.extent;
    unsigned first[NSD_AXES];
    nsd_site_coordinates(extent, index * extent[NSD_X], first);
    int at[NSD_AXES] = {0, (int)first[NSD_Y], (int)first[NSD_Z], (int)first[NSD_T]};
    double sums[NSD_LINK_REALS] = {0};
    for (; at[NSD_X] < (int)extent[NSD_X]; at[NSD_X]++) {
        const double *here = nsd_gauge_link(gauge, at, NSD_X), *ahead[NSD_AXES];
        NSD_TRY(check_site(gauge, at, here, line));
        for (int mu = NSD_X; mu < NSD_AXES; mu++) {
            at[mu]++;
            ahead[mu] = nsd_gauge_link(gauge, at, NSD_X);
            at[mu]--;
        }
        add_plaquettes(here, ahead, sums);
    }
    for (int i = 0; i < NSD_LINK_REALS; i++)
        line->plaquette += sums[i];
    return NSD_OK;
}

static void add_tally(tally *total, const tally *part)
{
    total->plaquette += part->plaquette;
    total->link_trace += part->link_trace;
    total->third_row_error = larger(total->third_row_error, part->third_row_error);
}

static nsd_status measure_lines(void *context, size_t begin, size_t end, unsigned worker)
{
    measurement *job = context;
    tally total = {0};
    for (size_t index = begin; index < end; index++) {
        tally line = {0};
        NSD_TRY(measure_line(job->gauge, index, &line));
        add_tally(&total, &line);
        nsd_progress_tell(&job->progress, worker, index + 1 - begin, end - begin);
    }
    job->tallies[worker] = total;
    return NSD_OK;
}

nsd_status nsd_gauge_measure(nsd_gauge *gauge, nsd_progress progress)
{
    const nsd_geometry *geometry = &gauge->geometry;
    const size_t line_sites = geometry->local.extent[NSD_X];
    measurement job = {.gauge = gauge, .progress = progress};
    NSD_TRY(nsd_comm_agree(geometry->comm,
                           nsd_parallel_for(nsd_volume(geometry->local.extent) / line_sites,
                                            NSD_GAUGE_GRAIN / line_sites, measure_lines, &job)));
    tally total = {0};
    for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
        add_tally(&total, &job.tallies[worker]);
    double sums[] = {total.plaquette, total.link_trace};
    NSD_TRY(nsd_comm_sum(geometry->comm, sums, NSD_COUNT_OF(sums)));
    NSD_TRY(nsd_comm_max(geometry->comm, &total.third_row_error, 1));

    const double sites = (double)nsd_volume(geometry->extent);
    gauge->info.plaquette = sums[0] / (3 * 6 * sites);
    gauge->info.link_trace = sums[1] / (3 * NSD_AXES * sites);
    gauge->info.third_row_error = total.third_row_error;
    return NSD_OK;
}
