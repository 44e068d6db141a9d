#include "bench/experiments/dslash_subject.h"

#include "host/cli/output.h"
#include "host/lattice/dirac/dslash.h"

#include <math.h>
#include <stdlib.h>

enum {
    SEED = 1,
    /* A chain starts again from the source after this many applications. As |D| <= 8, its numbers
     * stay below 2^100 or so, which fits a float and so the scale of a half-precision site. */
    CHAIN_LENGTH = 32
};

const char *const bench_precision_names[] = {
    [NSD_SINGLE] = "single", [NSD_DOUBLE] = "double", [NSD_HALF] = "half"};

const char *const bench_placement_names[] = {[NSD_PLACE_AUTO] = "auto",
                                             [NSD_PLACE_OFF] = "off",
                                             [NSD_PLACE_SIDES] = "sides",
                                             [NSD_PLACE_PARTITIONS] = "partitions"};

static nsd_status apply(void *context, size_t iterations)
{
    dslash_job *job = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(nsd_dslash_apply(job->dslash, job->out, job->in, false));
    return nsd_dslash_finish(job->dslash);
}

static void give_nan(void *context, const nsd_visit *site, double *reals)
{
    (void)context, (void)site;
    for (int i = 0; i < NSD_SPINOR_REALS; i++)
        reals[i] = NAN;
}

/* The check compares only a sample of the sites, but finds a NaN left at any of them. */
static nsd_status poison_output(void *context)
{
    return nsd_field_transfer(((dslash_job *)context)->out->field, NSD_TO_DEVICE, give_nan, NULL);
}

static nsd_status check_output(void *context)
{
    dslash_job *job = context;
    static const double limits[] = {[NSD_DOUBLE] = 1e-13, [NSD_SINGLE] = 1e-5, [NSD_HALF] = 2e-4};
    const double limit = limits[nsd_dslash_get_info(job->dslash)->precision];
    NSD_TRY(nsd_spinor_norm2(job->out, &job->norm2));
    NSD_TRY(nsd_dslash_check(job->out, job->gauge, SEED, &job->error, &job->sites_checked));
    NSD_REQUIRE(job->error < limit, NSD_BAD_DATA,
                "the Dslash differs from the host reference by %.1e, over the limit of %.0e",
                job->error, limit);
    return NSD_OK;
}

static void destroy(void *context)
{
    dslash_job *job = context;
    nsd_spinor_destroy(job->in);
    nsd_spinor_destroy(job->out);
    nsd_spinor_destroy(job->back);
    nsd_dslash_destroy(job->dslash);
    free(job);
}

static double sites_of(const nsd_gauge *gauge)
{
    return (double)nsd_volume(nsd_gauge_get_info(gauge)->extent) / 2;
}

nsd_status bench_dslash_subject(nsd_device *device, const nsd_gauge *gauge,
                                const nsd_dslash_options *options, bench_subject *subject)
{
    dslash_job *job = malloc(sizeof *job);
    NSD_REQUIRE_MEMORY(job);
    *job = (dslash_job){.gauge = gauge, .error = NAN, .norm2 = NAN};
    subject->context = job;
    subject->run = apply;
    subject->reset = poison_output;
    subject->check = check_output;
    subject->destroy = destroy;
    NSD_TRY(nsd_dslash_create(device, gauge, options, &job->dslash));
    subject->work = NSD_DSLASH_FLOPS_PER_SITE * sites_of(gauge) * job->dslash->info.rhs;
    NSD_TRY(nsd_spinor_create(job->dslash, NSD_ODD, &job->in));
    NSD_TRY(nsd_spinor_create(job->dslash, NSD_EVEN, &job->out));
    return nsd_spinor_randomize(job->in, SEED);
}

static nsd_status apply_chained(void *context, size_t iterations)
{
    dslash_job *job = context;
    for (size_t i = 0; i < iterations; i++) {
        const nsd_spinor *odd = job->position == 0 ? job->in : job->back;
        NSD_TRY(job->position % 2 ? nsd_dslash_apply(job->dslash, job->back, job->out, true)
                                  : nsd_dslash_apply(job->dslash, job->out, odd, false));
        job->position = (job->position + 1) % CHAIN_LENGTH;
    }
    return nsd_dslash_finish(job->dslash);
}

static nsd_status restart_chain(void *context)
{
    ((dslash_job *)context)->position = 0;
    return NSD_OK;
}

/* The first application is compared with the host's. The whole chain is A^+ A, where A is its first
 * half, so its output z must have <x, z> = |A x|^2 for the source x. That product is found from
 * |x + a z|^2, with `a` chosen to make both terms equally large. */
static nsd_status check_chain(void *context)
{
    dslash_job *job = context;
    double source, middle, end, sum;
    NSD_TRY(check_output(job));
    NSD_TRY(nsd_spinor_norm2(job->in, &source));
    NSD_TRY(apply_chained(job, CHAIN_LENGTH / 2 - 1));
    NSD_TRY(nsd_spinor_norm2(job->back, &middle));
    NSD_TRY(apply_chained(job, CHAIN_LENGTH / 2));
    NSD_TRY(nsd_spinor_norm2(job->back, &end));
    NSD_REQUIRE(isfinite(end) && end > source, NSD_BAD_DATA,
                "%d chained applications take the squared norm from %g to %g", CHAIN_LENGTH, source,
                end);
    const double a = sqrt(source / end);
    NSD_TRY(nsd_dslash_xpay(job->dslash, job->back, job->in, a, job->out, true));
    NSD_TRY(nsd_spinor_norm2(job->back, &sum));
    const double error = fabs((sum / 2 - source) / (a * middle) - 1);
    static const double limits[] = {[NSD_DOUBLE] = 1e-11, [NSD_SINGLE] = 1e-4, [NSD_HALF] = 2e-3};
    NSD_REQUIRE(error < limits[nsd_dslash_get_info(job->dslash)->precision], NSD_BAD_DATA,
                "the chained Dslash misses <x, A^+ A x> = |A x|^2 by %.1e", error);
    return NSD_OK;
}

nsd_status bench_chain_dslash(bench_subject *subject)
{
    dslash_job *job = subject->context;
    subject->run = apply_chained;
    subject->reset = restart_chain;
    subject->check = check_chain;
    return nsd_spinor_create(job->dslash, NSD_ODD, &job->back);
}

static void set_settings(json_t *result, const dslash_job *job)
{
    const nsd_dslash_info *info = nsd_dslash_get_info(job->dslash);
    json_object_update_new(
        result, json_pack("{s:o, s:s, s:i, s:i, s:s, s:s, s:o, s:i, s:I}", "lattice",
                          json_extent(nsd_gauge_get_info(job->gauge)->extent), "precision",
                          bench_precision_names[info->precision], "rhs", (int)info->rhs, "links",
                          (int)info->link_reals, "layout",
                          info->layout == NSD_LAYOUT_TILES ? "tiles" : "lanes", "placement",
                          bench_placement_names[info->placement], "grid", json_extent(info->grid),
                          "bytes_per_site", (int)info->bytes_per_site, "halo_bytes",
                          (json_int_t)info->halo_bytes));
}

void bench_set_dslash_figures(json_t *result, const bench_subject *subject,
                              const bench_subject *copy)
{
    if (subject->skipped)
        return;
    const dslash_job *job = subject->context;
    const double sites = sites_of(job->gauge);
    const double bytes = sites * nsd_dslash_get_info(job->dslash)->bytes_per_site;
    set_settings(result, job);
    json_set_figure(result, "seconds", subject->seconds, NULL);
    json_set_figure(result, "gflops", 1e-9 * subject->work / subject->seconds, NULL);
    json_set_figure(result, "sustained_gflops", 1e-9 * subject->work / subject->sustained_seconds,
                    subject->joules_reason);
    json_set_figure(result, "flops_per_byte", subject->work / bytes, NULL);
    if (copy) {
        const double bandwidth = copy->verified ? copy->work / copy->seconds : NAN;
        json_set_figure(result, "roofline", bytes / bandwidth / subject->seconds, copy->reason);
        json_set_figure(result, "copy_gigabytes_per_second", 1e-9 * bandwidth, copy->reason);
    }
    json_set_figure(result, "error", job->error, subject->reason);
    json_set_figure(result, "norm2", job->norm2, subject->reason);
    json_set_figure(result, "joules_per_site", subject->joules / sites, subject->joules_reason);
}
