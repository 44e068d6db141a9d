/* Compares what the kernels made of random spinors with the host's operators: for a caller, and as
 * the self-check of a stencil that is new to a driver. */
#include "host/lattice/dirac/reference.h"
#include "host/lattice/dirac/wilson.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/self_check.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    DIFFERENCE,
    SIZE,
    SITES,
    INPUT_NORM2,
    TALLIES
};

/* The input is random in the first `slices` of every `period` along t, and zero elsewhere. */
typedef struct {
    nsd_host_dslash dslash;
    uint64_t seed;
    unsigned slices, period;
    double share;    /* of the sites that are compared */
    bool has_addend; /* the output is A x + D x, not D x */
    double kappa_csw;
    struct {
        _Alignas(64) double sums[TALLIES];
    } workers[NSD_MAX_WORKERS];
} comparison;

static nsd_site_spinor random_input(const void *context, const int at[NSD_AXES], unsigned rhs)
{
    const comparison *job = context;
    const nsd_geometry *geometry = &job->dslash.gauge->geometry;
    unsigned global[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        global[axis] =
            (geometry->local.origin[axis] + geometry->extent[axis] + (unsigned)at[axis]) %
            geometry->extent[axis];
    nsd_site_spinor psi = {0};
    if (global[NSD_T] % job->period < job->slices)
        nsd_random_site(geometry, job->seed + rhs, global, psi.reals);
    return psi;
}

static void compare_site(void *context, const nsd_visit *site, double *reals)
{
    comparison *job = context;
    const nsd_gauge *gauge = job->dslash.gauge;
    double *sums = job->workers[site->worker].sums;
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        if (!isfinite(reals[i]))
            sums[DIFFERENCE] = NAN;
    const size_t index = nsd_site_index(gauge->geometry.extent, site->at);
    if (fabs(nsd_random_at(nsd_mix(site->rhs), index)) > job->share)
        return;
    int at[NSD_AXES];
    nsd_local_site(&gauge->geometry, site, at);
    const nsd_site_spinor hop = nsd_host_hop(&job->dslash, at, site->rhs);
    nsd_site_spinor addend = {0};
    if (job->has_addend) {
        const nsd_site_clover clover = nsd_host_clover(gauge, job->kappa_csw, at);
        const nsd_site_spinor here = random_input(job, at, site->rhs);
        addend = nsd_times_clover(&clover, &here);
    }
    for (int i = 0; i < NSD_SPINOR_REALS; i++) {
        const double exact = hop.reals[i] + addend.reals[i];
        sums[DIFFERENCE] += (reals[i] - exact) * (reals[i] - exact);
        sums[SIZE] += exact * exact;
    }
    sums[SITES]++;
}

/* Compares about `sites` of the whole lattice, and gives their relative error. */
static nsd_status compare(comparison *job, const nsd_field *out, double sites, double *error,
                          double totals[TALLIES])
{
    const nsd_geometry *geometry = &out->decomposition->geometry;
    job->share = 2 * sites * job->period / job->slices / (double)nsd_volume(geometry->extent) /
                 out->format.rhs;
    NSD_TRY(nsd_field_transfer_slices(out, job->slices, NSD_FROM_DEVICE, compare_site, job));
    for (int tally = 0; tally < TALLIES; tally++) {
        totals[tally] = 0;
        for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
            totals[tally] += job->workers[worker].sums[tally];
    }
    NSD_TRY(nsd_comm_sum(geometry->comm, totals, TALLIES));
    *error = totals[DIFFERENCE] == 0 ? 0 : sqrt(totals[DIFFERENCE] / totals[SIZE]);
    return NSD_OK;
}

nsd_status nsd_dslash_check(const nsd_spinor *out, const nsd_gauge *gauge, uint64_t seed,
                            double *error, uint64_t *sites)
{
    NSD_REQUIRE_GIVEN(out && gauge && error);
    const nsd_geometry *ours = &out->field->decomposition->geometry;
    NSD_REQUIRE(memcmp(ours->extent, gauge->geometry.extent, sizeof ours->extent) == 0 &&
                    memcmp(ours->grid, gauge->geometry.grid, sizeof ours->grid) == 0,
                NSD_BAD_ARGUMENT, "the gauge field is on another lattice than the spinor");
    comparison job = {{gauge, &out->options, random_input, &job},
                      seed,
                      .slices = ours->extent[NSD_T],
                      .period = ours->extent[NSD_T]};
    double totals[TALLIES];
    NSD_TRY(compare(&job, out->field, 1 << 16, error, totals));
    if (sites)
        *sites = (uint64_t)totals[SITES];
    return NSD_OK;
}

static void give_input(void *context, const nsd_visit *site, double *reals)
{
    comparison *job = context;
    int at[NSD_AXES];
    nsd_local_site(&job->dslash.gauge->geometry, site, at);
    memcpy(reals, random_input(job, at, site->rhs).reals, sizeof(nsd_site_spinor));
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        job->workers[site->worker].sums[INPUT_NORM2] += reals[i] * reals[i];
}

/* Adds the solver's own norms of both inputs, on which its verdicts rest. */
static nsd_status norm_on_device(nsd_wilson *wilson, nsd_field *const x[2], double *norm2)
{
    double norms[NSD_MAX_RHS] = {0};
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_vectors_add_norms(&wilson->vectors, x[parity], norms));
    for (unsigned j = 0; j < x[0]->format.rhs; j++)
        *norm2 += norms[j];
    return NSD_OK;
}

/* Two time slices of each domain have hops in all eight directions, and take little time to copy.
 */
static nsd_status run_self_check(nsd_dslash *dslash, const nsd_gauge *gauge, nsd_wilson *wilson,
                                 nsd_field *x[2])
{
    static const double limits[] = {[NSD_DOUBLE] = 1e-11, [NSD_SINGLE] = 1e-4, [NSD_HALF] = 2e-3};
    const unsigned period = dslash->decomposition->domains[0].layout.box.extent[NSD_T];
    comparison job = {{gauge, &dslash->options, random_input, &job},
                      .slices = (unsigned)nsd_min(2, period),
                      .period = period,
                      .has_addend = wilson,
                      .kappa_csw = wilson ? wilson->kappa * wilson->csw : 0};
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_field_create(dslash->decomposition, dslash->format, parity, "a spinor field",
                                 &x[parity]));
        NSD_TRY(nsd_field_transfer_slices(x[parity], job.slices, NSD_TO_DEVICE, give_input, &job));
    }
    nsd_hop hop = {x[NSD_EVEN], x[NSD_ODD], .a = 1, .b = 1, .clover_on_addend = true};
    double error, norm2 = 0, totals[TALLIES];
    if (wilson) {
        hop.addend = x[NSD_EVEN];
        hop.clover = wilson->clover.term[NSD_EVEN];
        NSD_TRY(norm_on_device(wilson, x, &norm2));
    }
    NSD_TRY(nsd_dslash_hop(dslash, &hop));
    NSD_TRY(compare(&job, hop.out, 1024, &error, totals));
    const double limit = limits[dslash->format.precision];
    NSD_REQUIRE(error < limit, NSD_BAD_DATA, "its result differs from the host's by %.1e", error);
    NSD_REQUIRE(!wilson || fabs(norm2 / totals[INPUT_NORM2] - 1) < limit, NSD_BAD_DATA,
                "a squared norm is %g, and on the host %g", norm2, totals[INPUT_NORM2]);
    return NSD_OK;
}

/* The kernels' sources, and all that chooses among their variants. */
static void describe(const nsd_dslash *dslash, char *code, size_t bytes)
{
    const nsd_stencil *stencil = &dslash->stencils[0];
    const nsd_layout *layout = &stencil->domain->layout;
    const char *options =
        nsd_cell_kernel_options(stencil->domain->device, dslash->format.precision);
    snprintf(code, bytes,
             "#include <nearside/lattice/stencil.cl>\n#include <nearside/lattice/pack.cl>\n"
             "#include <nearside/lattice/clover.cl>\n#include <nearside/lattice/vectors.cl>\n"
             "%s %s %d %u %u %d %u %u %d %zu %d %u %s",
             nsd_extent_label(layout->extent).chars, nsd_extent_label(dslash->info.grid).chars,
             layout->tiled, layout->lanes, layout->sides, dslash->format.precision,
             dslash->format.rhs, dslash->info.link_reals, stencil->epilogue,
             stencil->kernels[nsd_main_stage(stencil)].cell_items, dslash->halo.route,
             dslash->decomposition->self_exchange, options ? options : "");
}

nsd_status nsd_check_stencil(nsd_dslash *dslash, const nsd_gauge *gauge, nsd_wilson *wilson)
{
    const char *family = wilson ? "the Wilson operator" : "the Dslash";
    nsd_device *device = dslash->decomposition->domains[0].device;
    char code[512];
    describe(dslash, code, sizeof code);
    double is_new = !nsd_self_check_passed(device, family, code);
    NSD_TRY(nsd_comm_max(gauge->geometry.comm, &is_new, 1));
    /* A clover term that overflows is no fault of the driver's, and the solver reports it. */
    if (is_new == 0 || (wilson && !(fabs(wilson->kappa * wilson->csw) < 1e6)))
        return NSD_OK;
    nsd_field *x[2] = {0};
    const nsd_status verdict = run_self_check(dslash, gauge, wilson, x);
    nsd_field_destroy(x[NSD_EVEN]);
    nsd_field_destroy(x[NSD_ODD]);
    return nsd_self_check_record(device, family, code, verdict);
}
