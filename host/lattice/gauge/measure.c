/* One pass over a field: the SU(3) check, the plaquette and the link trace.
 *
 * The plaquette is the mean over sites and the six planes of
 * Re tr [U_mu(x) U_nu(x+mu) (U_nu(x) U_mu(x+nu))^+] / 3, around the torus. Zero links count. */
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/boundary.h"

#include <math.h>

/* Links that went through single precision are off by up to about 1e-5. */
static const double su3_tolerance = 1e-4;

/* A complex number of a link, in one vector register. */
typedef double pair __attribute__((vector_size(16), may_alias));

typedef struct {
    double plaquette, link_trace, zero_links, third_row_error, unitarity_error;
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

/* How far the first two rows are from orthonormal. It is a sum, since a maximum could hide a NaN.
 */
static inline double orthonormality_error(const double *link)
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

static const char *defect_of(const double *link)
{
    for (int i = 0; i < NSD_LINK_REALS; i++)
        if (!isfinite(link[i]))
            return "it holds a number that is not finite";
    double rebuilt[NSD_ROW_REALS], re, im;
    nsd_third_row(link, rebuilt);
    const double *third = link + 2 * NSD_ROW_REALS;
    nsd_row_overlap(rebuilt, third, &re, &im);
    if (orthonormality_error(link) + fabs(nsd_row_norm2(third) - 1) + fabs(hypot(re, im) - 1) <=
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
                    fabs(orthonormality_error(link) + third_row_error(link)), su3_tolerance);
}

/* Element (row, col) of a b, as Re(a) b + i Im(a) b. */
static inline pair product_at(const double *a, const double *b, int row, int col)
{
    const double *left = a + row * NSD_ROW_REALS;
    const pair *right = (const pair *)b + col;
    const pair real = left[0] * right[0] + left[2] * right[3] + left[4] * right[6];
    const pair imaginary = left[1] * right[0] + left[3] * right[3] + left[5] * right[6];
    return real + (pair){imaginary[1], imaginary[0]} * (pair){-1, 1};
}

/* Re tr [a b (c d)^+], which is the real dot product of the two products. */
static inline double loop_trace(const double *a, const double *b, const double *c, const double *d)
{
    pair sum = {0, 0};
    for (int row = 0; row < 3; row++)
        for (int col = 0; col < 3; col++)
            sum += product_at(a, b, row, col) * product_at(c, d, row, col);
    return sum[0] + sum[1];
}

static double site_plaquettes(const double *here, const double *const ahead[NSD_AXES])
{
    double sum = 0;
    for (int mu = NSD_X; mu < NSD_AXES; mu++)
        for (int nu = mu + 1; nu < NSD_AXES; nu++)
            sum += loop_trace(here + mu * NSD_LINK_REALS, ahead[mu] + nu * NSD_LINK_REALS,
                              here + nu * NSD_LINK_REALS, ahead[nu] + mu * NSD_LINK_REALS);
    return sum;
}

static nsd_status check_site(const nsd_gauge *gauge, const int at[NSD_AXES], const double *link,
                             tally *line)
{
    for (unsigned mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS) {
        const double error = third_row_error(link), rows = orthonormality_error(link);
        if (rows + error <= su3_tolerance)
            line->unitarity_error = larger(line->unitarity_error, rows);
        else if (nsd_link_is_zero(link))
            line->zero_links++;
        else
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
    for (; at[NSD_X] < (int)extent[NSD_X]; at[NSD_X]++) {
        const double *here = nsd_gauge_link(gauge, at, NSD_X), *ahead[NSD_AXES];
        NSD_TRY(check_site(gauge, at, here, line));
        for (int mu = NSD_X; mu < NSD_AXES; mu++) {
            at[mu]++;
            ahead[mu] = nsd_gauge_link(gauge, at, NSD_X);
            at[mu]--;
        }
        line->plaquette += site_plaquettes(here, ahead);
    }
    return NSD_OK;
}

static void add_tally(tally *total, const tally *part)
{
    total->plaquette += part->plaquette;
    total->link_trace += part->link_trace;
    total->zero_links += part->zero_links;
    total->third_row_error = larger(total->third_row_error, part->third_row_error);
    total->unitarity_error = larger(total->unitarity_error, part->unitarity_error);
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
    double sums[] = {total.plaquette, total.link_trace, total.zero_links};
    NSD_TRY(nsd_comm_sum(geometry->comm, sums, NSD_COUNT_OF(sums)));
    double errors[] = {total.third_row_error, total.unitarity_error};
    NSD_TRY(nsd_comm_max(geometry->comm, errors, NSD_COUNT_OF(errors)));

    const double sites = (double)nsd_volume(geometry->extent);
    gauge->info.plaquette = sums[0] / (3 * 6 * sites);
    gauge->info.link_trace = sums[1] / (3 * NSD_AXES * sites);
    gauge->info.zero_links = (uint64_t)sums[2];
    gauge->info.third_row_error = errors[0];
    gauge->info.unitarity_error = errors[1];
    const nsd_gauge_part part = {geometry->comm, geometry->local, gauge->links};
    return nsd_check_zero_links(&part, geometry->extent, gauge->info.zero_links,
                                gauge->info.open_boundary);
}
