/* Cuts a rank's box into domains, gives each a device, and puts its links there. */
#include "host/lattice/encoding.h"
#include "host/lattice/gauge.h"
#include "host/lattice/halo.h"
#include "host/runtime/device.h"
#include "partition/comm.h"
#include "partition/split.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two partitions are the device's two NUMA nodes where it has them, as under MIG. */
static nsd_status split_device(nsd_device *device, unsigned count, nsd_device **parts)
{
    unsigned made = 0;
    if (nsd_partition_by_affinity(device, count, parts, &made) == NSD_OK && made == count)
        return NSD_OK;
    nsd_close_parts(parts, made);
    return nsd_partition_equally(device, count, parts);
}

static nsd_status assign_devices(nsd_dslash *dslash, nsd_device *device, const nsd_dslash *twin)
{
    if (twin || dslash->info.placement != NSD_PLACE_PARTITIONS) {
        for (unsigned i = 0; i < dslash->domain_count; i++)
            dslash->domains[i].stencil.device =
                nsd_device_retain(twin ? twin->domains[i].stencil.device : device);
        return NSD_OK;
    }
    nsd_device *parts[NSD_MAX_DOMAINS];
    NSD_TRY(split_device(device, dslash->domain_count, parts));
    for (unsigned i = 0; i < dslash->domain_count; i++)
        dslash->domains[i].stencil.device = parts[i];
    return NSD_OK;
}

static nsd_status lay_out(const nsd_dslash *dslash, const nsd_dslash_plan *plan, unsigned index,
                          nsd_stencil *stencil)
{
    nsd_layout *layout = &stencil->layout;
    *layout = (nsd_layout){
        .box = nsd_grid_box(&dslash->geometry.local, dslash->partition_grid, index),
        .precision = dslash->info.precision,
        .copies = dslash->info.rhs,
        .tiled = dslash->info.layout == NSD_LAYOUT_TILES,
    };
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->cut[axis] = dslash->info.grid[axis] > 1;
    const int side = nsd_partition_get_info(stencil->device)->side;
    if (dslash->info.placement == NSD_PLACE_SIDES) {
        layout->sides = 2;
    } else if (dslash->info.placement == NSD_PLACE_PARTITIONS && layout->tiled && side >= 0 &&
               !plan->stays_unplaced) {
        layout->sides = 1;
        layout->side = (unsigned)side;
    }
    const unsigned native =
        stencil->device->info.float_lanes / (layout->precision == NSD_DOUBLE ? 2 : 1);
    return nsd_layout_complete(layout, plan->twin ? plan->twin->domains[index].stencil.layout.lanes
                                                  : native);
}

static void set_time_factors(const nsd_dslash *dslash, nsd_stencil *stencil)
{
    static const float factors[] = {
        [NSD_PERIODIC] = 1, [NSD_ANTIPERIODIC] = -1, [NSD_DIRICHLET] = 0};
    const nsd_box *box = &stencil->layout.box;
    const bool is_first = box->origin[NSD_T] == 0;
    const bool is_last = box->origin[NSD_T] + box->extent[NSD_T] == dslash->geometry.extent[NSD_T];
    stencil->time_factor[0] = is_first ? factors[dslash->time_boundary] : 1;
    stencil->time_factor[1] = is_last ? factors[dslash->time_boundary] : 1;
}

typedef struct {
    const nsd_gauge *gauge;
    unsigned link_reals;
    const double *twist;
} link_source;

static void turn_link(double *reals, double angle)
{
    const double cosine = cos(angle), sine = sin(angle);
    for (double *z = reals; z < reals + NSD_LINK_REALS; z += 2) {
        const double re = z[0];
        z[0] = cosine * re - sine * z[1];
        z[1] = sine * re + cosine * z[1];
    }
}

static void give_links(void *context, const nsd_visit *site, double *reals)
{
    const link_source *source = context;
    const unsigned *at = site->at;
    int local[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        local[axis] = (int)(at[axis] - source->gauge->geometry.local.origin[axis]);
    for (unsigned mu = NSD_X; mu < NSD_AXES; mu++) {
        const double *link = nsd_gauge_link(source->gauge, local, mu);
        if (source->link_reals == 8)
            nsd_factor_link(link, reals + mu * source->link_reals);
        else
            memcpy(reals + mu * source->link_reals, link, source->link_reals * sizeof *reals);
        if (source->twist[mu] != 0 && at[mu] == source->gauge->geometry.extent[mu] - 1)
            turn_link(reals + mu * source->link_reals, source->twist[mu]);
    }
}

static nsd_status upload_links(const nsd_gauge *gauge, const nsd_dslash_options *options,
                               nsd_stencil *stencil)
{
    link_source source = {gauge, options->link_reals, options->twist};
    for (unsigned parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        stencil->links[parity] = (nsd_field){.layout = &stencil->layout,
                                             .form = {NSD_AXES, options->link_reals, 1},
                                             .parity = parity};
    const size_t bytes = nsd_field_bytes(&stencil->links[NSD_EVEN]);
    const nsd_status room =
        nsd_device_require_room(stencil->device, 2 * bytes, bytes, "the gauge field");
    NSD_REQUIRE(room == NSD_OK, room, "%s: use more ranks, single precision or a smaller lattice",
                nsd_last_error());
    for (unsigned parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_field_allocate(stencil->device, &stencil->links[parity]));
        NSD_TRY(nsd_field_transfer(&stencil->links[parity], NSD_TO_DEVICE, give_links, &source));
    }
    return NSD_OK;
}

static nsd_status cut_into_domains(nsd_dslash *dslash, const nsd_dslash_options *options)
{
    const bool partitioned = options->placement == NSD_PLACE_PARTITIONS;
    const unsigned count = partitioned ? options->partitions : 1;
    if (partitioned)
        memcpy(dslash->partition_grid, options->partition_grid, sizeof dslash->partition_grid);
    NSD_TRY(nsd_settle_grid(dslash->geometry.local.extent, count, "partitions",
                            dslash->partition_grid));
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        dslash->info.grid[axis] = dslash->geometry.grid[axis] * dslash->partition_grid[axis];
    dslash->domains = calloc(count, sizeof *dslash->domains);
    NSD_REQUIRE_MEMORY(dslash->domains);
    dslash->domain_count = count;
    return NSD_OK;
}

static unsigned least_bytes_per_site(const nsd_dslash_options *options)
{
    const unsigned link = nsd_stored_reals(options->precision, options->link_reals);
    const unsigned spinor = nsd_stored_reals(options->precision, NSD_SPINOR_REALS);
    return (8 * link + 2 * options->rhs * spinor) * (unsigned)nsd_real_bytes(options->precision);
}

static nsd_status assemble_here(nsd_device *device, const nsd_gauge *gauge,
                                const nsd_dslash_plan *plan, nsd_dslash **made)
{
    const nsd_dslash_options *options = &plan->options;
    nsd_dslash *dslash = *made = calloc(1, sizeof *dslash);
    NSD_REQUIRE_MEMORY(dslash);
    dslash->geometry = gauge->geometry;
    dslash->time_boundary = options->time_boundary;
    memcpy(dslash->twist, options->twist, sizeof dslash->twist);
    dslash->info = (nsd_dslash_info){
        .precision = options->precision,
        .link_reals = options->link_reals,
        .placement = options->placement,
        .layout = options->layout,
        .bytes_per_site = least_bytes_per_site(options),
        .rhs = options->rhs,
    };
    NSD_TRY(cut_into_domains(dslash, options));
    NSD_TRY(assign_devices(dslash, device, plan->twin));
    for (unsigned i = 0; i < dslash->domain_count; i++) {
        nsd_stencil *stencil = &dslash->domains[i].stencil;
        NSD_TRY(lay_out(dslash, plan, i, stencil));
        stencil->ending = plan->ending;
        set_time_factors(dslash, stencil);
        NSD_TRY(upload_links(gauge, options, stencil));
        NSD_TRY(nsd_halo_create(&dslash->domains[i]));
        dslash->info.halo_bytes += nsd_halo_bytes(&stencil->layout);
    }
    return NSD_OK;
}

/* Faces travel as they lie on the device, so a rank that lays them out otherwise would misread. */
static nsd_status require_like_faces(const nsd_dslash *dslash)
{
    const nsd_layout *layout = &dslash->domains[0].stencil.layout;
    const double form = (layout->copies * 32 + layout->lanes) * 4 + layout->precision;
    double extremes[2] = {form, -form};
    NSD_TRY(nsd_comm_max(dslash->geometry.comm, extremes, 2));
    NSD_REQUIRE(
        extremes[0] == -extremes[1], NSD_UNSUPPORTED,
        "the ranks differ in precision, right-hand sides or vector width: give them the same "
        "options and one kind of device");
    return NSD_OK;
}

nsd_status nsd_dslash_assemble(nsd_device *device, const nsd_gauge *gauge,
                               const nsd_dslash_plan *plan, nsd_dslash **dslash)
{
    nsd_status status =
        nsd_agreed(gauge->geometry.comm, assemble_here(device, gauge, plan, dslash));
    if (status == NSD_OK)
        status = require_like_faces(*dslash);
    if (status != NSD_OK) {
        nsd_dslash_destroy(*dslash);
        *dslash = NULL;
    }
    return status;
}

nsd_status nsd_dslash_build(nsd_dslash *dslash, nsd_stencil_tuning tuning)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < dslash->domain_count && status == NSD_OK; i++)
        status = nsd_stencil_build(&dslash->domains[i].stencil, tuning);
    return nsd_comm_agree(dslash->geometry.comm, status);
}

void nsd_dslash_destroy(nsd_dslash *dslash)
{
    if (!dslash)
        return;
    /* One domain's copies read another's host buffers, so all must end before any is freed. */
    for (unsigned i = 0; i < dslash->domain_count; i++) {
        if (dslash->domains[i].stencil.device)
            clFinish(dslash->domains[i].stencil.device->queue);
        if (dslash->domains[i].halo.queue)
            clFinish(dslash->domains[i].halo.queue);
    }
    for (unsigned i = 0; i < dslash->domain_count; i++) {
        nsd_halo_destroy(&dslash->domains[i].halo);
        nsd_stencil_release(&dslash->domains[i].stencil);
    }
    free(dslash->domains);
    free(dslash);
}
