/* Checks the options of a Dslash, and settles what they leave automatic. */
#include "host/lattice/dirac/wilson.h"
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <math.h>

static nsd_status check_options(const nsd_device *device, const nsd_comm *comm,
                                const nsd_dslash_options *options)
{
    NSD_REQUIRE((unsigned)options->precision <= NSD_HALF &&
                    (unsigned)options->time_boundary <= NSD_DIRICHLET &&
                    (unsigned)options->placement <= NSD_PLACE_PARTITIONS &&
                    (unsigned)options->layout <= NSD_LAYOUT_LANES,
                NSD_BAD_ARGUMENT,
                "the precision, boundary, placement or layout is not a known one");
    const unsigned reals = options->link_reals;
    NSD_REQUIRE(reals == 0 || reals == 8 || reals == 12 || reals == 18, NSD_BAD_ARGUMENT,
                "a link is stored in 18, 12 or 8 reals, not %u", reals);
    NSD_REQUIRE(options->rhs <= NSD_MAX_RHS, NSD_BAD_ARGUMENT,
                "%u right-hand sides are over the limit of %d", options->rhs, NSD_MAX_RHS);
    NSD_REQUIRE(options->partitions <= NSD_MAX_DOMAINS, NSD_BAD_ARGUMENT,
                "%u partitions are over the limit of %d", options->partitions, NSD_MAX_DOMAINS);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        NSD_REQUIRE(isfinite(options->twist[axis]), NSD_BAD_ARGUMENT,
                    "a twist is not a finite number");
    NSD_REQUIRE(options->self_exchange < 1 << NSD_AXES, NSD_BAD_ARGUMENT,
                "self_exchange has a bit for each of four axes, and cannot be %ju",
                (uintmax_t)options->self_exchange);
    NSD_REQUIRE(!options->self_exchange || comm, NSD_BAD_ARGUMENT,
                "a self-exchange goes through MPI, so the lattice needs a communicator");
    const nsd_device_info *info = nsd_device_get_info(device);
    NSD_REQUIRE(options->precision != NSD_DOUBLE || info->fp64, NSD_UNSUPPORTED,
                "%s has no double precision: use single, or another device", info->name);
    return NSD_OK;
}

/* Their stencil is bound by arithmetic, and the links are a small part of its traffic. */
static bool has_many_rhs(const nsd_dslash_options *options)
{
    return options->rhs >= 4;
}

/* A link that is rebuilt to a few roundings of the precision is as good as a stored one. */
unsigned nsd_fewest_link_reals(const nsd_gauge_info *gauge, const nsd_dslash_options *options)
{
    static const double limits[] = {[NSD_DOUBLE] = 5e-14, [NSD_SINGLE] = 5e-6, [NSD_HALF] = 5e-5};
    const double limit = limits[options->precision];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        if (options->twist[axis] != 0)
            return 18;
    if (gauge->third_row_error > limit)
        return 18;
    return gauge->zero_links > 0 || gauge->unitarity_error > limit ? 12 : 8;
}

/* Sets `*obstacle` to why this rank's fields cannot be placed by side, or to NULL. */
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

/* Placement adds instructions to save traffic, which is a loss where instructions set the time. */
static bool is_bound_by_arithmetic(const nsd_dslash_options *options)
{
    return options->precision == NSD_HALF || has_many_rhs(options);
}

/* Collective. Turns placement off unless every rank can have it. */
static nsd_status settle_sides(nsd_device *device, const nsd_comm *comm,
                               nsd_dslash_options *options, const char **note)
{
    if (options->placement != NSD_PLACE_AUTO && options->placement != NSD_PLACE_SIDES)
        return NSD_OK;
    const char *obstacle = NULL;
    const bool pointless = options->placement == NSD_PLACE_AUTO && is_bound_by_arithmetic(options);
    NSD_TRY(nsd_comm_agree(comm, pointless ? NSD_OK : find_obstacle(device, options, &obstacle)));
    double hindered = pointless || obstacle != NULL;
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
    /* In lanes a complex number must be a struct. */
    const bool suits_lanes = device->traits.simd_width == 1 && !device->traits.loses_struct_stores;
    if (options->layout == NSD_LAYOUT_AUTO)
        options->layout = suits_lanes ? NSD_LAYOUT_LANES : NSD_LAYOUT_TILES;
    if (options->rhs == 0)
        options->rhs = 1;
    if (options->link_reals == 0 && options->layout == NSD_LAYOUT_TILES && has_many_rhs(options))
        options->link_reals = 12;
    const unsigned fewest = nsd_fewest_link_reals(&gauge->info, options);
    /* Otherwise a GPU waits for memory. A CPU with few cores may wait for arithmetic instead. */
    if (options->link_reals != 0 || options->layout == NSD_LAYOUT_TILES || fewest == 18)
        options->link_reals = (unsigned)nsd_max(options->link_reals, fewest);
    if (options->partitions == 0)
        options->partitions = 2;
}

nsd_status nsd_dslash_create_planned(nsd_device *device, const nsd_gauge *gauge,
                                     nsd_dslash_plan plan, nsd_dslash **dslash)
{
    const nsd_comm *comm = gauge->geometry.comm;
    const char *note = NULL;
    NSD_TRY(nsd_comm_agree(comm, check_options(device, comm, &plan.options)));
    if (plan.decomposition) {
        const bool tiled = plan.decomposition->domains[0].layout.tiled;
        plan.options.placement = plan.decomposition->placement;
        plan.options.layout = tiled ? NSD_LAYOUT_TILES : NSD_LAYOUT_LANES;
    } else {
        NSD_TRY(settle_sides(device, comm, &plan.options, &note));
    }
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
    nsd_dslash_plan plan = {.epilogue = NSD_EPILOGUE_XPAY};
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm,
                           nsd_take_options(&plan.options, sizeof plan.options, options)));
    NSD_TRY(nsd_dslash_create_planned(device, gauge, plan, dslash));
    const nsd_status status = nsd_check_stencil(*dslash, gauge, NULL);
    if (status != NSD_OK) {
        nsd_dslash_destroy(*dslash);
        *dslash = NULL;
    }
    return status;
}
