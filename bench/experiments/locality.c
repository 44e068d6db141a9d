/* The gain from keeping data on the NUMA side that uses it. The Dslash runs unplaced, placed by
 * side in one kernel, and cut in t between two partitions as under MIG. */
#include "bench/experiments/dslash_subject.h"
#include "bench/experiments/side_reads.h"
#include "host/cli/output.h"
#include "host/lattice/field/format.h"
#include "host/runtime/text.h"

#include <nearside/sides.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    UNPLACED,
    SIDES,
    PARTITIONS,
    SUBJECTS
};

static const nsd_placement placements[SUBJECTS] = {NSD_PLACE_OFF, NSD_PLACE_SIDES,
                                                   NSD_PLACE_PARTITIONS};
static const char *const variants[SUBJECTS] = {"unplaced", "sides", "partitions"};

typedef struct {
    bench_session *session;
    unsigned extent[4];
    bool is_largest, is_usual;
    nsd_gauge *gauge;
    bench_subject subjects[SUBJECTS];
    double probe_seconds; /* that placing by side took */
} volume_run;

static nsd_status set_up(volume_run *volume, int variant)
{
    nsd_device *device = volume->session->run->device;
    const nsd_sides_info *sides;
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.placement = placements[variant];
    memcpy(options.partition_grid, (unsigned[]){1, 1, 1, 2}, sizeof options.partition_grid);
    NSD_TRY(bench_random_gauge(volume->session->run->comm, volume->extent, &volume->gauge));
    NSD_TRY(bench_require_two_units(volume->session, variant == PARTITIONS));
    NSD_TRY(nsd_comm_agree(volume->session->run->comm, nsd_sides_find(device, &sides)));
    const double probed_before = sides->probe_seconds;
    NSD_TRY(bench_dslash_subject(device, volume->gauge, &options, &volume->subjects[variant]));
    if (variant == SIDES)
        volume->probe_seconds += sides->probe_seconds - probed_before;
    const dslash_job *job = volume->subjects[variant].context;
    const char *note = nsd_dslash_get_info(job->dslash)->placement_note;
    NSD_REQUIRE(!note, NSD_UNSUPPORTED, "no clear NUMA sides: %s", note);
    return NSD_OK;
}

/* Half spinors sent for each site, which for a cut in t alone is 2 / Nt of a partition. */
static void set_halo_figures(json_t *row, const bench_subject *subject)
{
    const dslash_job *job = subject->context;
    const nsd_dslash_info *info = nsd_dslash_get_info(job->dslash);
    const nsd_gauge_info *gauge = nsd_gauge_get_info(job->gauge);
    const double site_bytes = NSD_HALF_SPINOR_REALS * (double)nsd_real_bytes(info->precision);
    const double sites = (double)nsd_volume(gauge->local.extent) / 2;
    json_set_figure(row, "halo_ratio", (double)info->halo_bytes / site_bytes / sites, NULL);
    json_set_figure(row, "surface_ratio", 2.0 * info->grid[NSD_T] / gauge->extent[NSD_T], NULL);
}

static void add_variant_row(const volume_run *volume, int variant)
{
    const bench_subject *subject = &volume->subjects[variant];
    char name[128];
    snprintf(name, sizeof name, "locality/dslash/%s/%s", nsd_extent_label(volume->extent).chars,
             variants[variant]);
    json_t *row = bench_add_row(volume->session, name, bench_gigaflops, subject,
                                variant == UNPLACED ? NULL : &volume->subjects[UNPLACED]);
    json_object_set_new(row, "variant", json_string(variants[variant]));
    json_object_set_new(row, "length", json_integer(volume->extent[NSD_X]));
    bench_set_dslash_figures(row, subject, NULL);
    if (variant == PARTITIONS && !subject->skipped)
        set_halo_figures(row, subject);
}

static void add_summary_row(const volume_run *volume, int variant, const char *name)
{
    const bench_subject *subject = &volume->subjects[variant];
    const bench_subject *unplaced = &volume->subjects[UNPLACED];
    const double sites = (double)nsd_volume(volume->extent) / 2;
    json_t *row = bench_add_speedup(volume->session, name, subject, unplaced);
    json_object_set_new(row, "lattice", json_extent(volume->extent));
    json_set_figure(row, "joules_per_site", subject->joules / sites, subject->joules_reason);
    json_set_figure(row, "baseline_joules_per_site", unplaced->joules / sites,
                    unplaced->joules_reason);
}

static void add_probe_row(const volume_run *volume)
{
    const bench_subject *placed = &volume->subjects[SIDES];
    const bench_row row = {.name = "locality/probe",
                           .value = placed->skipped ? NAN : volume->probe_seconds,
                           .reason = placed->reason,
                           .unit = "s",
                           .spread = NAN,
                           .verified = placed->verified};
    bench_add_derived(volume->session, &row);
}

static nsd_status measure_volume(volume_run *volume)
{
    const bool is_gpu = nsd_device_get_info(volume->session->run->device)->type == NSD_DEVICE_GPU;
    for (int variant = 0; variant < SUBJECTS; variant++) {
        bench_subject *subject = &volume->subjects[variant];
        snprintf(subject->name, sizeof subject->name, "%s", variants[variant]);
        subject->wants_energy = true;
        subject->sustained = volume->is_largest && is_gpu;
        NSD_TRY(bench_admit(volume->session, subject, set_up(volume, variant)));
    }
    NSD_TRY(bench_measure(volume->session, "locality/dslash", volume->subjects, SUBJECTS));
    for (int variant = 0; variant < SUBJECTS; variant++)
        add_variant_row(volume, variant);
    if (volume->is_usual) {
        add_summary_row(volume, SIDES, "locality/usual/sides");
        add_summary_row(volume, PARTITIONS, "locality/usual/partitions");
    }
    if (volume->is_largest) {
        add_summary_row(volume, SIDES, "locality/sides");
        add_summary_row(volume, PARTITIONS, "locality/partitions");
        add_probe_row(volume);
    }
    return NSD_OK;
}

static bool is_wanted(const volume_run *volume)
{
    static const char summaries[] = "locality/sides locality/partitions locality/probe";
    char names[256];
    snprintf(names, sizeof names, "locality/dslash/%s/ %s %s",
             nsd_extent_label(volume->extent).chars,
             volume->is_usual ? "locality/usual/sides locality/usual/partitions" : "",
             volume->is_largest ? summaries : "");
    return bench_wants(volume->session, names);
}

static nsd_status run_locality(bench_session *session)
{
    const nsd_sides_info *sides;
    NSD_TRY(nsd_comm_agree(session->run->comm, nsd_sides_find(session->run->device, &sides)));
    const double device_probe_seconds = sides->probe_seconds;
    NSD_TRY(bench_side_reads(session));

    unsigned lengths[BENCH_MAX_LENGTHS];
    const size_t count = bench_spatial_lengths(session, lengths);
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < count && status == NSD_OK; i++) {
        volume_run volume = {.session = session,
                             .is_largest = i + 1 == count,
                             .probe_seconds = device_probe_seconds};
        bench_suitable_lattice(session, volume.extent);
        volume.is_usual = volume.extent[NSD_X] == lengths[i];
        volume.extent[NSD_X] = volume.extent[NSD_Y] = volume.extent[NSD_Z] = lengths[i];
        if (is_wanted(&volume))
            status = measure_volume(&volume);
        bench_release(volume.subjects, SUBJECTS);
        nsd_gauge_destroy(volume.gauge);
    }
    return status;
}

#define BY_LENGTH .kind = BENCH_LINES, .rows = "locality/dslash/", .x = "length", .x_label = "L"

static const bench_plot plots[] = {
    {.title = "Reading near and far memory", .rows = "locality/read/", .y_label = "GB/s"},
    {.title = "Dslash by placement", BY_LENGTH, .series = "variant", .y_label = "GFLOP/s"},
    {.title = "Energy by placement",
     BY_LENGTH,
     .series = "variant",
     .y = "joules_per_site",
     .y_label = "J a site"},
    {.title = "Speed-up of placing by side, against the power limit",
     .kind = BENCH_LINES,
     .rows = "locality/sides",
     .x = "context.power_limit_watts",
     .x_label = "power limit (W)",
     .y_label = "speed-up"},
    {.title = "Speed-up of two partitions, against the power limit",
     .kind = BENCH_LINES,
     .rows = "locality/partitions",
     .x = "context.power_limit_watts",
     .x_label = "power limit (W)",
     .y_label = "speed-up"},
    {0},
};

const bench_experiment locality_experiment = {
    .name = "locality",
    .plots = plots,
    .run = run_locality,
    .headlines = {"locality/usual/*"},
    .references = {"locality/read/*"},
};
