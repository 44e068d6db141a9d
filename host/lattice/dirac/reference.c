/* The Dslash as its formula reads, with whole gamma matrices and whole links in double precision.
 * It shares no arithmetic and no neighbour indexing with the kernels that it checks. */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/system.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* About this many sites of the whole lattice are compared. */
static const double sites_to_compare = 1 << 16;

static const double complex gammas[NSD_AXES][4][4] = {
    {{0, 0, 0, I}, {0, 0, I, 0}, {0, -I, 0, 0}, {-I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, I, 0}, {0, 0, 0, -I}, {-I, 0, 0, 0}, {0, I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
};

typedef union {
    double complex at[4][3];
    double reals[NSD_SPINOR_REALS];
} site_spinor;

enum {
    DIFFERENCE,
    SIZE,
    SITES,
    TALLIES
};

typedef struct {
    const nsd_gauge *gauge;
    const nsd_dslash_options *options;
    uint64_t seed;
    double share;
    struct {
        _Alignas(64) double sums[TALLIES];
    } workers[NSD_MAX_WORKERS];
} comparison;

/* The neighbour's spinor, with the boundary's factor, carried to `at` by the link between them. */
static site_spinor transported(const comparison *job, const nsd_visit *site, unsigned mu, int step)
{
    const unsigned *at = site->at;
    const nsd_geometry *geometry = &job->gauge->geometry;
    const int length = (int)geometry->extent[mu], reached = (int)at[mu] + step;
    const nsd_boundary boundary = mu == NSD_T ? job->options->time_boundary : NSD_PERIODIC;
    double complex factor = 1;
    if (reached < 0 || reached == length)
        factor = cexp(I * (step * job->options->twist[mu])) * (boundary == NSD_PERIODIC       ? 1
                                                               : boundary == NSD_ANTIPERIODIC ? -1
                                                                                              : 0);

    unsigned there[NSD_AXES];
    int link_site[NSD_AXES];
    for (unsigned axis = NSD_X; axis < NSD_AXES; axis++) {
        there[axis] = axis == mu ? (unsigned)((reached + length) % length) : at[axis];
        link_site[axis] = (int)(at[axis] - geometry->local.origin[axis]) - (axis == mu && step < 0);
    }
    double complex u[3][3];
    site_spinor psi, moved = {0};
    memcpy(u, nsd_gauge_link(job->gauge, link_site, mu), sizeof u);
    nsd_random_site(geometry, job->seed + site->rhs, there, psi.reals);
    for (int spin = 0; spin < 4; spin++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                moved.at[spin][row] += factor * psi.at[spin][column] *
                                       (step > 0 ? u[row][column] : conj(u[column][row]));
    return moved;
}

static site_spinor exact_dslash(const comparison *job, const nsd_visit *site)
{
    site_spinor sum = {0};
    for (unsigned mu = NSD_X; mu < NSD_AXES; mu++) {
        for (int step = -1; step <= 1; step += 2) {
            const site_spinor moved = transported(job, site, mu, step);
            for (int spin = 0; spin < 4; spin++)
                for (int other = 0; other < 4; other++)
                    for (int colour = 0; colour < 3; colour++)
                        sum.at[spin][colour] += ((spin == other) - step * gammas[mu][spin][other]) *
                                                moved.at[other][colour];
        }
    }
    return sum;
}

static void compare_site(void *context, const nsd_visit *site, double *reals)
{
    comparison *job = context;
    double *sums = job->workers[site->worker].sums;
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        if (!isfinite(reals[i]))
            sums[DIFFERENCE] = NAN;
    const size_t index = nsd_site_index(job->gauge->geometry.extent, site->at);
    if (fabs(nsd_random_at(nsd_mix(site->rhs), index)) > job->share)
        return;
    const site_spinor exact = exact_dslash(job, site);
    for (int i = 0; i < NSD_SPINOR_REALS; i++) {
        sums[DIFFERENCE] += (reals[i] - exact.reals[i]) * (reals[i] - exact.reals[i]);
        sums[SIZE] += exact.reals[i] * exact.reals[i];
    }
    sums[SITES]++;
}

nsd_status nsd_dslash_check(const nsd_spinor *out, const nsd_gauge *gauge, uint64_t seed,
                            double *error, uint64_t *sites)
{
    NSD_REQUIRE_GIVEN(out && gauge && error);
    const nsd_geometry *ours = &out->field->decomposition->geometry;
    NSD_REQUIRE(memcmp(ours->extent, gauge->geometry.extent, sizeof ours->extent) == 0 &&
                    memcmp(ours->grid, gauge->geometry.grid, sizeof ours->grid) == 0,
                NSD_BAD_ARGUMENT, "the gauge field is on another lattice than the spinor");
    comparison job = {.gauge = gauge,
                      .options = &out->options,
                      .seed = seed,
                      .share = 2 * sites_to_compare / (double)nsd_volume(ours->extent) /
                               out->options.rhs};
    NSD_TRY(nsd_field_transfer(out->field, NSD_FROM_DEVICE, compare_site, &job));

    double totals[TALLIES] = {0};
    for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
        for (int tally = 0; tally < TALLIES; tally++)
            totals[tally] += job.workers[worker].sums[tally];
    NSD_TRY(nsd_comm_sum(ours->comm, totals, TALLIES));
    *error = totals[DIFFERENCE] == 0 ? 0 : sqrt(totals[DIFFERENCE] / totals[SIZE]);
    if (sites)
        *sites = (uint64_t)totals[SITES];
    return NSD_OK;
}
