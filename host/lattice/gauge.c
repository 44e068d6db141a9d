/* A gauge field's storage: the local box and the rim around it. */
#include "host/lattice/gauge.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE_BYTES (NSD_SITE_REALS * sizeof(double))

static size_t slice_sites(const nsd_box *box, unsigned axis)
{
    return nsd_volume(box->extent) / box->extent[axis];
}

static nsd_status allocate_sites(const nsd_gauge *gauge, size_t sites, double **links)
{
    char purpose[96];
    snprintf(purpose, sizeof purpose, "a %s gauge field",
             nsd_extent_label(gauge->geometry.extent).chars);
    return nsd_host_allocate(sites * SITE_BYTES, purpose, (void **)links);
}

static nsd_status allocate(const nsd_lattice *lattice, nsd_gauge **made)
{
    nsd_geometry geometry;
    NSD_TRY(nsd_geometry_from(lattice, &geometry));
    nsd_gauge *gauge = *made = calloc(1, sizeof *gauge);
    NSD_REQUIRE_MEMORY(gauge);
    gauge->geometry = geometry;
    memcpy(gauge->info.extent, geometry.extent, sizeof geometry.extent);
    memcpy(gauge->info.grid, geometry.grid, sizeof geometry.grid);
    gauge->info.local = geometry.local;

    NSD_TRY(allocate_sites(gauge, nsd_volume(geometry.local.extent), &gauge->links));
    for (unsigned axis = NSD_X; axis < NSD_AXES; axis++)
        for (int side = 0; side < 2 && geometry.grid[axis] > 1; side++)
            NSD_TRY(
                allocate_sites(gauge, slice_sites(&geometry.local, axis), &gauge->rim[axis][side]));
    return NSD_OK;
}

static nsd_status keep_if_ok(nsd_gauge **gauge, nsd_status status)
{
    if (status != NSD_OK) {
        nsd_gauge_destroy(*gauge);
        *gauge = NULL;
    }
    return status;
}

nsd_status nsd_gauge_begin(const nsd_lattice *lattice, nsd_gauge **gauge)
{
    NSD_REQUIRE(gauge, NSD_BAD_ARGUMENT, "the place for the gauge field's handle is NULL");
    *gauge = NULL;
    NSD_REQUIRE(lattice, NSD_BAD_ARGUMENT, "the gauge field's lattice is NULL");
    nsd_lattice given;
    NSD_TRY(nsd_take_options(&given, sizeof given, lattice));
    return keep_if_ok(gauge, nsd_comm_agree(given.comm, allocate(&given, gauge)));
}

void nsd_copy_slice(double *links, const unsigned extent[NSD_AXES], unsigned axis,
                    unsigned position, double *slice, bool to_slice)
{
    size_t run = 1;
    for (unsigned faster = NSD_X; faster < axis; faster++)
        run *= extent[faster];
    for (size_t site = 0; site < nsd_volume(extent) / extent[axis]; site += run) {
        double *in_slice = slice + site * NSD_SITE_REALS;
        double *in_box = links + (site * extent[axis] + position * run) * NSD_SITE_REALS;
        memcpy(to_slice ? in_slice : in_box, to_slice ? in_box : in_slice, run * SITE_BYTES);
    }
}

/* Fills the rim on one side with the far slice of the neighbour on that side. */
static nsd_status shift_rim(nsd_gauge *gauge, unsigned axis, unsigned side, double *outgoing)
{
    const nsd_geometry *geometry = &gauge->geometry;
    const size_t bytes = slice_sites(&geometry->local, axis) * SITE_BYTES;
    const int step = side ? +1 : -1;
    nsd_copy_slice(gauge->links, geometry->local.extent, axis,
                   side ? 0 : geometry->local.extent[axis] - 1, outgoing, true);
    const nsd_message messages[] = {
        {gauge->rim[axis][side], bytes, nsd_neighbour_rank(geometry, axis, step), side, false},
        {outgoing, bytes, nsd_neighbour_rank(geometry, axis, -step), side, true}};
    return nsd_comm_agree(geometry->comm,
                          nsd_comm_exchange(geometry->comm, messages, NSD_COUNT_OF(messages)));
}

static nsd_status exchange_rim(nsd_gauge *gauge, unsigned axis)
{
    const nsd_geometry *geometry = &gauge->geometry;
    double *outgoing;
    nsd_status status = nsd_comm_agree(
        geometry->comm, allocate_sites(gauge, slice_sites(&geometry->local, axis), &outgoing));
    for (unsigned side = 0; side < 2 && status == NSD_OK; side++)
        status = shift_rim(gauge, axis, side, outgoing);
    free(outgoing);
    return status;
}

static nsd_status complete(nsd_gauge *gauge, nsd_status status, nsd_progress progress)
{
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm, status));
    for (unsigned axis = NSD_X; axis < NSD_AXES; axis++)
        if (gauge->geometry.grid[axis] > 1)
            NSD_TRY(exchange_rim(gauge, axis));
    return nsd_gauge_measure(gauge, progress);
}

nsd_status nsd_gauge_end(nsd_gauge **gauge, nsd_status status, nsd_progress progress)
{
    return keep_if_ok(gauge, complete(*gauge, status, progress));
}

const double *nsd_gauge_link(const nsd_gauge *gauge, const int at[NSD_AXES], unsigned mu)
{
    const double *sites = gauge->links;
    size_t index = 0;
    for (int axis = NSD_T; axis >= NSD_X; axis--) {
        const unsigned length = gauge->geometry.local.extent[axis];
        const bool behind = at[axis] < 0;
        if ((unsigned)at[axis] < length)
            index = index * length + (unsigned)at[axis];
        else if (gauge->geometry.grid[axis] == 1)
            index = index * length + (behind ? length - 1 : 0);
        else
            sites = gauge->rim[axis][!behind];
    }
    return sites + index * NSD_SITE_REALS + mu * NSD_LINK_REALS;
}

const nsd_gauge_info *nsd_gauge_get_info(const nsd_gauge *gauge)
{
    return &gauge->info;
}

void nsd_gauge_destroy(nsd_gauge *gauge)
{
    if (!gauge)
        return;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        free(gauge->rim[axis][0]);
        free(gauge->rim[axis][1]);
    }
    free(gauge->links);
    free(gauge);
}
