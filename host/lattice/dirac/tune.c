/* Has the selector choose how a Dslash is launched, and how it is stored: the placement of its
 * fields, or the reconstruction of its links. */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <nearside/partition.h>
#include <nearside/select.h>

#include <math.h>
#include <stdio.h>

/* Below this many sites a rank, an application is too short for settings to matter. */
static const size_t min_sites_to_tune = 1 << 17;

static const char stencil_source[] = "#include <nearside/lattice/stencil.cl>";

enum {
    MAX_CANDIDATES = 4
};

static const nsd_site_order tile_orders[] = {
    {2 << 20, {0}}, {2 << 20, {16, 4, 2, 1}}, {4 << 20, {16, 4, 2, 1}}};
static const nsd_site_order lane_orders[] = {
    {0, {0}}, {2 << 20, {0}}, {512 << 10, {0}}, {256 << 10, {0}}};

#define AMONG(orders, index) orders, NSD_COUNT_OF(orders), index

/* Each list starts with the setting for an operator that is not tuned, and ends with no name. */
static const nsd_stencil_candidate for_tiles[MAX_CANDIDATES + 1] = {
    {"rows, blocks of 2 MiB", {128, 0, 1, AMONG(tile_orders, 0)}},
    {"bricks, blocks of 2 MiB", {128, 0, 1, AMONG(tile_orders, 1)}},
    {"bricks, blocks of 4 MiB", {128, 0, 1, AMONG(tile_orders, 2)}},
};

static const nsd_stencil_candidate for_tiles_in_pairs[MAX_CANDIDATES + 1] = {
    {"rows, blocks of 2 MiB", {128, 0, 1, AMONG(tile_orders, 0)}},
    {"bricks, blocks of 4 MiB", {128, 0, 1, AMONG(tile_orders, 2)}},
    {"two at once, bricks, blocks of 4 MiB", {128, 0, 2, AMONG(tile_orders, 2)}},
};

static const nsd_stencil_candidate for_lanes[MAX_CANDIDATES + 1] = {
    {"no blocks", {1, 1, 1, AMONG(lane_orders, 0)}},
    {"blocks of 2 MiB", {1, 1, 1, AMONG(lane_orders, 1)}},
    {"blocks of 512 KiB", {1, 1, 1, AMONG(lane_orders, 2)}},
    {"blocks of 256 KiB", {1, 1, 1, AMONG(lane_orders, 3)}},
};

const nsd_stencil_candidate *nsd_stencil_candidates(const nsd_dslash_options *options)
{
    if (options->layout == NSD_LAYOUT_LANES)
        return for_lanes;
    return options->rhs % 2 == 0 ? for_tiles_in_pairs : for_tiles;
}

typedef struct {
    nsd_device *device;
    const nsd_gauge *gauge;
    nsd_dslash_options asked;
    nsd_dslash_plan plan; /* with the storage of `dslash` */
    const nsd_stencil_candidate *candidates;
    const nsd_stencil_candidate *launch; /* chosen with the first storage, and kept for the other */
    nsd_dslash *dslash;             /* the latest that was assembled: two would double the memory */
    nsd_spinor *in, *out;           /* for timing it, made on first use */
    nsd_dslash_options storages[2]; /* to choose between */
    double seconds[2];              /* of each, once measured */
} tuner;

static void drop_spinors(tuner *job)
{
    nsd_spinor_destroy(job->in);
    nsd_spinor_destroy(job->out);
    job->in = job->out = NULL;
}

static nsd_status time_applications(tuner *job, unsigned count, double *seconds)
{
    const double start = nsd_now();
    for (unsigned i = 0; i < count; i++)
        NSD_TRY(nsd_dslash_apply(job->dslash, job->out, job->in, false));
    NSD_TRY(nsd_dslash_finish(job->dslash));
    *seconds = (nsd_now() - start) / count;
    return nsd_comm_max(job->gauge->geometry.comm, seconds, 1);
}

/* The time of one application, over about `window` seconds. */
static nsd_status time_operator(tuner *job, double window, double *seconds)
{
    if (!job->in) {
        NSD_TRY(nsd_spinor_create(job->dslash, NSD_ODD, &job->in));
        NSD_TRY(nsd_spinor_randomize(job->in, 1));
    }
    if (!job->out)
        NSD_TRY(nsd_spinor_create(job->dslash, NSD_EVEN, &job->out));
    NSD_TRY(time_applications(job, 1, seconds));
    NSD_TRY(time_applications(job, 1, seconds));
    return time_applications(job, (unsigned)fmin(1 + window / *seconds, 1e4), seconds);
}

static nsd_status time_tuning(void *context, unsigned index, double *seconds)
{
    tuner *job = context;
    NSD_TRY(nsd_dslash_build(job->dslash, job->candidates[index].tuning));
    return time_operator(job, 0.02, seconds);
}

static nsd_status select_for(tuner *job, const char *what, nsd_selection selection,
                             unsigned *choice)
{
    const nsd_dslash_options *options = &job->asked;
    const nsd_geometry *geometry = &job->gauge->geometry;
    char key[512];
    snprintf(key, sizeof key,
             "dslash %s: epilogue %d, placement %d, %s on %s, %u bits, %u rhs, %u reals, layout "
             "%d, %u parts as %s, self-exchange %u",
             what, job->plan.epilogue, options->placement, nsd_extent_label(geometry->extent).chars,
             nsd_extent_label(geometry->grid).chars, nsd_precision_bits(options->precision),
             options->rhs, options->link_reals, options->layout, options->partitions,
             nsd_extent_label(options->partition_grid).chars, (unsigned)options->self_exchange);
    selection.size = sizeof selection;
    selection.key = key;
    selection.source = stencil_source;
    selection.context = job;
    selection.comm = geometry->comm;
    return nsd_select(job->device, &selection, choice);
}

/* A Dslash on a shared decomposition makes only a solver's reliable updates. */
static bool worth_tuning(const tuner *job)
{
    return !job->plan.decomposition &&
           nsd_volume(job->gauge->geometry.local.extent) >= min_sites_to_tune;
}

static nsd_status choose_launch(tuner *job)
{
    const char *names[MAX_CANDIDATES];
    nsd_selection tunings = {.names = names, .time = time_tuning};
    for (; job->candidates[tunings.count].name; tunings.count++)
        names[tunings.count] = job->candidates[tunings.count].name;
    unsigned choice = 0;
    if (worth_tuning(job))
        NSD_TRY(select_for(job, "launch", tunings, &choice));
    job->launch = &job->candidates[choice];
    return NSD_OK;
}

/* In double precision a kernel with several orders can be 9% slower, as the compiler then keeps
 * fewer loads in flight. So there the chosen order is worth compiling alone. */
static nsd_stencil_tuning final_tuning(const tuner *job)
{
    nsd_stencil_tuning tuning = job->launch->tuning;
    if (job->asked.precision == NSD_DOUBLE) {
        tuning.orders += tuning.order;
        tuning.order_count = 1;
        tuning.order = 0;
    }
    return tuning;
}

/* Leaves a built operator with this storage in job->dslash. */
static nsd_status prepare(tuner *job, const nsd_dslash_options *storage)
{
    if (job->dslash && job->plan.options.placement == storage->placement &&
        job->plan.options.link_reals == storage->link_reals)
        return NSD_OK;
    drop_spinors(job);
    nsd_dslash_destroy(job->dslash);
    job->plan.options = *storage;
    const nsd_dslash_plan plan = job->plan;
    NSD_TRY(nsd_dslash_assemble(job->device, job->gauge, &plan, &job->dslash));
    if (!job->launch)
        NSD_TRY(choose_launch(job));
    return nsd_dslash_build(job->dslash, final_tuning(job));
}

/* Changing the storage uploads the links again, so each is measured just once, and for longer. */
static nsd_status time_storage(void *context, unsigned index, double *seconds)
{
    tuner *job = context;
    if (job->seconds[index] == 0) {
        NSD_TRY(prepare(job, &job->storages[index]));
        NSD_TRY(time_operator(job, 0.02, seconds));
        NSD_TRY(time_operator(job, 0.2, &job->seconds[index]));
    }
    *seconds = job->seconds[index];
    return NSD_OK;
}

/* A software partition launches as many groups as its units could hold of a small kernel. Fewer of
 * the stencil's fit, and the others start after the work is done, which takes time too. */
static const unsigned group_limits[] = {0, 8, 6, 4};
static const char *const group_limit_names[] = {"all groups", "8 a unit", "6 a unit", "4 a unit"};

static void limit_groups(nsd_dslash *dslash, unsigned index)
{
    for (unsigned i = 0; i < dslash->decomposition->domain_count; i++)
        dslash->stencils[i].groups_per_unit = group_limits[index];
}

static nsd_status time_group_limit(void *context, unsigned index, double *seconds)
{
    tuner *job = context;
    limit_groups(job->dslash, index);
    return time_operator(job, 0.02, seconds);
}

static nsd_status choose_group_limit(tuner *job)
{
    const nsd_device *device = job->dslash->decomposition->domains[0].device;
    const nsd_selection limits = {
        .count = NSD_COUNT_OF(group_limits), .names = group_limit_names, .time = time_group_limit};
    double unsuited = nsd_partition_get_info(device)->isolation != NSD_OWN_UNITS;
    NSD_TRY(nsd_comm_max(job->gauge->geometry.comm, &unsuited, 1));
    unsigned choice = 0;
    if (unsuited == 0 && worth_tuning(job))
        NSD_TRY(select_for(job, "groups", limits, &choice));
    limit_groups(job->dslash, choice);
    return NSD_OK;
}

/* Only tiles can be placed and only lanes leave the links open, so at most one choice remains. */
static nsd_status tune(tuner *job)
{
    static const char *const placements[] = {"off", "sides"};
    static const char *const links[] = {"12 reals", "18 reals"};
    nsd_selection selection = {.count = 2, .time = time_storage};
    job->storages[0] = job->storages[1] = job->plan.options;
    if (job->plan.options.placement == NSD_PLACE_AUTO) {
        selection.names = placements;
        job->storages[0].placement = NSD_PLACE_OFF;
        job->storages[1].placement = NSD_PLACE_SIDES;
    } else if (job->plan.options.link_reals == 0) {
        selection.names = links;
        job->storages[0].link_reals = 12;
        job->storages[1].link_reals = 18;
    }
    unsigned choice = 0;
    if (selection.names && worth_tuning(job))
        NSD_TRY(select_for(job, "storage", selection, &choice));
    NSD_TRY(prepare(job, &job->storages[choice]));
    return choose_group_limit(job);
}

nsd_status nsd_dslash_tune(nsd_device *device, const nsd_gauge *gauge, nsd_dslash_plan plan,
                           nsd_dslash **dslash)
{
    tuner job = {.device = device,
                 .gauge = gauge,
                 .asked = plan.options,
                 .plan = plan,
                 .candidates = nsd_stencil_candidates(&plan.options)};
    const nsd_status status = tune(&job);
    drop_spinors(&job);
    if (status == NSD_OK)
        *dslash = job.dslash;
    else
        nsd_dslash_destroy(job.dslash);
    return status;
}
