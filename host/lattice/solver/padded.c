#include "host/lattice/solver/padded.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/comm.h"

#include <stdlib.h>
#include <string.h>

#define SITE_BYTES (NSD_SITE_REALS * sizeof(double))

typedef struct {
    const nsd_gauge *gauge;
    nsd_padded_gauge *padded;
} padding;

static nsd_status copy_rows(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const padding *job = context;
    const unsigned *extent = job->gauge->geometry.local.extent;
    for (size_t site = begin * extent[NSD_X]; site < end * extent[NSD_X]; site += extent[NSD_X]) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(extent, site, at);
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            at[axis]++;
        memcpy(job->padded->links + nsd_site_index(job->padded->extent, at) * NSD_SITE_REALS,
               job->gauge->links + site * NSD_SITE_REALS, extent[NSD_X] * SITE_BYTES);
    }
    return NSD_OK;
}

/* Fills the border on one side from the neighbour there. Slices carry the borders of earlier axes
 * along, which is how the edges get filled. */
static nsd_status fill_border(const padding *job, unsigned axis, unsigned side, double *slices[2])
{
    const nsd_geometry *geometry = &job->gauge->geometry;
    const unsigned *extent = job->padded->extent, last = extent[axis] - 1;
    const size_t bytes = nsd_volume(extent) / extent[axis] * SITE_BYTES;
    const int step = side ? +1 : -1;
    const bool is_cut = geometry->grid[axis] > 1;
    const nsd_message messages[] = {
        {slices[1], bytes, nsd_neighbour_rank(geometry, axis, step), side, false},
        {slices[0], bytes, nsd_neighbour_rank(geometry, axis, -step), side, true}};
    nsd_copy_slice(job->padded->links, extent, axis, side ? 1 : last - 1, slices[0], true);
    NSD_TRY(nsd_comm_exchange(geometry->comm, messages, is_cut ? NSD_COUNT_OF(messages) : 0));
    nsd_copy_slice(job->padded->links, extent, axis, side ? last : 0, slices[is_cut], false);
    return NSD_OK;
}

static nsd_status fill_borders(const padding *job, unsigned axis)
{
    const size_t sites = nsd_volume(job->padded->extent) / job->padded->extent[axis];
    double *slices[2];
    nsd_status status = nsd_agreed(
        job->gauge->geometry.comm,
        nsd_host_allocate(2 * sites * SITE_BYTES, "the clover term", (void **)&slices[0]));
    for (unsigned side = 0; side < 2 && status == NSD_OK; side++) {
        slices[1] = slices[0] + sites * NSD_SITE_REALS;
        status = fill_border(job, axis, side, slices);
    }
    free(slices[0]);
    return status;
}

nsd_status nsd_pad_gauge(const nsd_gauge *gauge, nsd_padded_gauge *padded)
{
    const unsigned *extent = gauge->geometry.local.extent;
    padding job = {gauge, padded};
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        padded->extent[axis] = extent[axis] + 2;
    NSD_TRY(nsd_agreed(gauge->geometry.comm,
                       nsd_host_allocate(nsd_volume(padded->extent) * SITE_BYTES, "the clover term",
                                         (void **)&padded->links)));
    NSD_TRY(nsd_parallel_for(nsd_volume(extent) / extent[NSD_X], 256, copy_rows, &job));
    for (unsigned axis = NSD_X; axis < NSD_AXES; axis++)
        NSD_TRY(fill_borders(&job, axis));
    return NSD_OK;
}
