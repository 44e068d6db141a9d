/* The Dslash in each precision and link reconstruction, and over volumes. */
#include "bench/experiments/copy.h"
#include "bench/experiments/dslash_subject.h"
#include "host/cli/output.h"
#include "host/lattice/grid/geometry.h"
#include "host/runtime/device.h"

#include <stdio.h>
#include <string.h>

enum {
    TUNED,
    PLAIN,
    COPY,
    SUBJECTS
};

enum {
    NAME_BYTES = 128
};

typedef struct {
    unsigned extent[4];
    nsd_precision precision;
    unsigned link_reals, rhs;
} dslash_case;

static const dslash_case forms[] = {
    {.precision = NSD_DOUBLE, 18, 1}, {.precision = NSD_DOUBLE, 12, 1},
    {.precision = NSD_SINGLE, 18, 1}, {.precision = NSD_SINGLE, 12, 1},
    {.precision = NSD_SINGLE, 8, 1},  {.precision = NSD_HALF, 12, 1},
    {.precision = NSD_HALF, 8, 1},    {.precision = NSD_SINGLE, 12, 12},
};

/* What the cases share. */
typedef struct {
    bench_session *session;
    nsd_gauge *gauge;
    bench_subject subjects[SUBJECTS];
    dslash_case usual;       /* the case that both sweeps include, which is measured once */
    const json_t *usual_row; /* once it is measured */
} bench;

/* The baseline: one site a work-item with coalesced loads, and no vendor extras or placement.
 * It has the same link reconstruction, and its site order is tuned too. */
static nsd_status plain_subject(const bench *all, nsd_dslash_options options,
                                bench_subject *subject)
{
    const nsd_device *device = all->session->run->device;
    nsd_device *portable = NULL;
    nsd_status status = nsd_comm_agree(all->session->run->comm,
                                       nsd_device_wrap(device->context, device->queue, &portable));
    if (status == NSD_OK) {
        nsd_device_forgo_extras(portable);
        options.placement = NSD_PLACE_OFF;
        options.layout = NSD_LAYOUT_TILES;
        status = bench_dslash_subject(portable, all->gauge, &options, subject);
    }
    nsd_device_close(portable);
    strcpy(subject->name, "plain kernel");
    return status;
}

static nsd_status set_up(bench *all, const dslash_case *c)
{
    const cli_run *run = all->session->run;
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.precision = c->precision;
    options.link_reals = c->link_reals;
    options.rhs = c->rhs;
    NSD_TRY(bench_random_gauge(run->comm, c->extent, &all->gauge));
    NSD_TRY(bench_dslash_subject(run->device, all->gauge, &options, &all->subjects[TUNED]));
    return plain_subject(all, options, &all->subjects[PLAIN]);
}

static bool is_usual(const bench *all, const dslash_case *c)
{
    return memcmp(c, &all->usual, sizeof *c) == 0;
}

static nsd_status measure(bench *all, const dslash_case *c, const char *name, json_t **row)
{
    bench_subject *subjects = all->subjects;
    subjects[PLAIN].skipped |= subjects[TUNED].skipped;
    subjects[TUNED].wants_energy = true;
    NSD_TRY(bench_measure(all->session, name, subjects, SUBJECTS));
    *row = bench_add_row(all->session, name, bench_gigaflops, &subjects[TUNED], &subjects[PLAIN]);
    json_set_figure(*row, "sites", (double)nsd_volume(c->extent), NULL);
    bench_set_dslash_figures(*row, &subjects[TUNED], &subjects[COPY]);
    return NSD_OK;
}

/* Measures the rows whose names are not NULL. Both use the same operators. */
static nsd_status measure_case(bench *all, const dslash_case *c, const char *fixed_name,
                               const char *chained_name)
{
    bench_subject *subjects = all->subjects;
    json_t *fixed = NULL, *chained;
    NSD_TRY(bench_admit(all->session, &subjects[TUNED], set_up(all, c)));
    if (fixed_name)
        NSD_TRY(measure(all, c, fixed_name, &fixed));
    if (is_usual(all, c))
        all->usual_row = fixed;
    if (!chained_name)
        return NSD_OK;
    for (int i = TUNED; i <= PLAIN && !subjects[TUNED].skipped; i++)
        NSD_TRY(bench_admit(all->session, &subjects[i], bench_chain_dslash(&subjects[i])));
    NSD_TRY(measure(all, c, chained_name, &chained));
    const json_t *fixed_value = json_object_get(fixed, "value");
    if (json_is_number(fixed_value))
        json_object_set_new(
            chained, "remark",
            json_sprintf("each output is the next input; with a fixed input, %.4g GFLOP/s",
                         json_number_value(fixed_value)));
    return NSD_OK;
}

static nsd_status repeat_usual_row(const bench *all, const char *name)
{
    json_t *row = json_deep_copy(all->usual_row);
    json_object_set_new(row, "name", json_string(name));
    return cli_add_result(all->session->run, row);
}

/* Returns `name`, or NULL if --only leaves the row out. */
static const char *name_row(const bench *all, const char *group, const dslash_case *c,
                            char name[NAME_BYTES])
{
    char rhs[16] = "";
    if (c->rhs > 1)
        snprintf(rhs, sizeof rhs, "-rhs%u", c->rhs);
    snprintf(name, NAME_BYTES, "dslash/%s/%s-%u%s/%s", group, bench_precision_names[c->precision],
             c->link_reals, rhs, nsd_extent_label(c->extent).chars);
    return bench_wants(all->session, name) ? name : NULL;
}

static nsd_status run_case(bench *all, const char *group, const dslash_case *c, bool also_chained)
{
    char names[2][NAME_BYTES];
    const char *fixed = name_row(all, group, c, names[0]);
    const char *chained = also_chained ? name_row(all, "chained", c, names[1]) : NULL;
    if (!fixed && !chained)
        return NSD_OK;
    if (all->usual_row && is_usual(all, c))
        return repeat_usual_row(all, fixed);
    const nsd_status status = measure_case(all, c, fixed, chained);
    bench_release(all->subjects, COPY);
    all->subjects[TUNED] = all->subjects[PLAIN] = (bench_subject){0};
    return status;
}

static nsd_status run_cases(bench *all)
{
    all->usual = (dslash_case){.precision = NSD_SINGLE, .link_reals = 12, .rhs = 1};
    bench_suitable_lattice(all->session, all->usual.extent);
    for (size_t i = 0; i < NSD_COUNT_OF(forms); i++) {
        dslash_case form = forms[i];
        memcpy(form.extent, all->usual.extent, sizeof form.extent);
        NSD_TRY(run_case(all, "form", &form, form.link_reals == 12 && form.rhs == 1));
    }
    dslash_case c = all->usual;
    unsigned lengths[BENCH_MAX_LENGTHS];
    const size_t count = bench_spatial_lengths(all->session, lengths);
    for (size_t i = 0; i < count; i++) {
        c.extent[NSD_X] = c.extent[NSD_Y] = c.extent[NSD_Z] = lengths[i];
        NSD_TRY(run_case(all, "volume", &c, false));
    }
    return NSD_OK;
}

static nsd_status run_dslash(bench_session *session)
{
    bench all = {.session = session};
    nsd_status status = bench_copy_subject(session, &all.subjects[COPY]);
    if (status == NSD_OK)
        status = run_cases(&all);
    bench_release(all.subjects, SUBJECTS);
    nsd_gauge_destroy(all.gauge);
    return status;
}

static const bench_plot plots[] = {
    {.title = "Dslash with each output as the next input",
     .rows = "dslash/chained/",
     .y_label = "GFLOP/s"},
    {.title = "Dslash by precision and reals a link", .rows = "dslash/form/", .y_label = "GFLOP/s"},
    {.title = "Dslash by volume",
     .kind = BENCH_LINES,
     .rows = "dslash/volume/",
     .x = "sites",
     .x_label = "sites",
     .y_label = "GFLOP/s",
     .log_x = true},
    {0},
};

const bench_experiment dslash_experiment = {
    .name = "dslash",
    .plots = plots,
    .run = run_dslash,
    .headlines = {"dslash/chained/*"},
};
