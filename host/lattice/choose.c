/* Settles whatever an operator's options leave open. */
#include "host/lattice/gauge.h"
#include "host/lattice/operator.h"

#include <math.h>

static nsd_status check_options(const nsd_device *device, const nsd_dslash_options *options)
{
    NSD_REQUIRE((unsigned)options->precision <= NSD_DOUBLE &&
                    (unsigned)options->time_boundary <= NSD_DIRICHLET &&
                    (unsigned)options->placement <= NSD_PLACE_PARTITIONS &&
                    (unsigned)options->layout <= NSD_LAYOUT_LANES,
                NSD_BAD_ARGUMENT,
                "the precision, boundary, placement or layout is not a known one");
    NSD_REQUIRE(options->link_reals == 0 || options->link_reals == 12 || options->link_reals == 18,
                NSD_BAD_ARGUMENT, "a link is stored in 18 or 12 reals, not %u",
                options->link_reals);
    NSD_REQUIRE(options->partitions <= NSD_MAX_DOMAINS, NSD_BAD_ARGUMENT,
                "%u partitions are over the limit of %d", options->partitions, NSD_MAX_DOMAINS);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        NSD_REQUIRE(isfinite(options->twist[axis]), NSD_BAD_ARGUMENT,
                    "a twist is not a finite number");
    const nsd_device_info *info = nsd_device_get_info(device);
    NSD_REQUIRE(options->precision != NSD_DOUBLE || info->fp64, NSD_UNSUPPORTED,
                "%s has no double precision: use single, or another device", info->name);
    return NSD_OK;
}

/* A few roundings of the precision: a rebuilt row is then as good as a stored one. */
static bool third_row_can_be_rebuilt(const nsd_gauge *gauge, nsd_precision precision)
{
    return gauge->info.third_row_error <= (precision == NSD_DOUBLE ? 5e-14 : 5e-6);
}

/* Why the fields cannot be placed by side on this rank, or NULL. */
static nsd_status find_obstacle(nsd_device *device, const nsd_dslash_options *options,
                                const char **obstacle)
{
    const nsd_sides_info *sides;
    NSD_TRY(nsd_sides_find(device, &sides));
    *obstacle = sides->reason;
    if (sides->found && options->layout == NSD_LAYOUT_LANES)
        *obstacle = "the layout in lanes cannot be placed";
    return NSD_OK;
}

/* Collective. Turns placement off unless every rank can have it. */
static nsd_status settle_sides(nsd_device *device, const nsd_comm *comm,
                               nsd_dslash_options *options, const char **note)
{
    if (options->placement != NSD_PLACE_AUTO && options->placement != NSD_PLACE_SIDES)
        return NSD_OK;
    const char *obstacle = NULL;
    NSD_TRY(nsd_comm_agree(comm, find_obstacle(device, options, &obstacle)));
    double hindered = obstacle != NULL;
    NSD_TRY(nsd_comm_max(comm, &hindered, 1));
    if (hindered == 0) {
        options->layout = NSD_LAYOUT_TILES;
        return NSD_OK;
    }
    if (options->placement == NSD_PLACE_SIDES)
        *note = obstacle ? obstacle : "another rank's device has no sides";
    options->placement = NSD_PLACE_OFF;
    return NSD_OK;
}

static void fill_defaults(const nsd_device *device, const nsd_gauge *gauge,
                          nsd_dslash_options *options)
{
    if (options->layout == NSD_LAYOUT_AUTO)
        options->layout = nsd_device_get_info(device)->type == NSD_DEVICE_CPU ? NSD_LAYOUT_LANES
                                                                              : NSD_LAYOUT_TILES;
    bool twisted = false;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        twisted |= options->twist[axis] != 0;
    if (twisted || !third_row_can_be_rebuilt(gauge, options->precision))
        options->link_reals = 18;
    /* A GPU always waits for memory. A CPU with few cores may wait for arithmetic instead. */
    if (options->link_reals == 0 && options->layout == NSD_LAYOUT_TILES)
        options->link_reals = 12;
    if (options->partitions == 0)
        options->partitions = 2;
}

nsd_status nsd_dslash_create_planned(nsd_device *device, const nsd_gauge *gauge,
                                     nsd_dslash_plan plan, nsd_dslash **dslash)
{
    const nsd_comm *comm = gauge->geometry.comm;
    const char *note = NULL;
    NSD_TRY(nsd_comm_agree(comm, check_options(device, &plan.options)));
    if (plan.twin) {
        plan.options.placement = plan.twin->info.placement;
        plan.options.layout = plan.twin->info.layout;
    }
    NSD_TRY(settle_sides(device, comm, &plan.options, &note));
    fill_defaults(device, gauge, &plan.options);
    NSD_TRY(nsd_dslash_tune(device, gauge, plan, dslash));
    (*dslash)->info.placement_note = note;
    return NSD_OK;
}

nsd_status nsd_dslash_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_dslash_options *options, nsd_dslash **dslash)
{
    NSD_REQUIRE_GIVEN(dslash);
    *dslash = NULL;
    NSD_REQUIRE_GIVEN(device && gauge);
    nsd_dslash_plan plan = {.ending = NSD_END_PLAIN};
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm,
                           nsd_take_options(&plan.options, sizeof plan.options, options)));
    return nsd_dslash_create_planned(device, gauge, plan, dslash);
}
