#include "host/lattice/grid/ghost.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

/* A site is in the ghost slice of the last cut axis along which it is outside the box. */
double *nsd_host_site(const nsd_host_field *field, const int at[NSD_AXES])
{
    double *sites = field->sites;
    size_t index = 0;
    for (int axis = NSD_T; axis >= NSD_X; axis--) {
        const unsigned length = field->geometry->local.extent[axis];
        const bool behind = at[axis]<0, is_cut = field->geometry->grid[axis]> 1;
        if (is_cut && sites != field->sites)
            index = index * (length + 2) + (unsigned)(at[axis] + 1);
        else if ((unsigned)at[axis] < length)
            index = index * length + (unsigned)at[axis];
        else if (is_cut)
            sites = field->ghost[axis][!behind];
        else
            index = index * length + (behind ? length - 1 : 0);
    }
    return sites + index * field->site_reals;
}

void nsd_copy_block(const nsd_host_field *field, const nsd_block *block, size_t begin, size_t end,
                    double *to)
{
    for (size_t site = begin; site < end; site++, to += field->site_reals) {
        unsigned offset[NSD_AXES];
        int at[NSD_AXES];
        nsd_site_coordinates(block->extent, site, offset);
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            at[axis] = block->origin[axis] + (int)offset[axis];
        memcpy(to, nsd_host_site(field, at), field->site_reals * sizeof(double));
    }
}

/* The first slice of the box across `axis`, as wide as that axis's ghost slices. */
static nsd_block first_slice(const nsd_geometry *geometry, unsigned axis)
{
    nsd_block slice;
    for (unsigned other = NSD_X; other < NSD_AXES; other++) {
        const bool is_wider = other < axis && geometry->grid[other] > 1;
        slice.origin[other] = -is_wider;
        slice.extent[other] = other == axis ? 1 : geometry->local.extent[other] + 2 * is_wider;
    }
    return slice;
}

/* Fills the ghost slice on one side with the nearest slice of the neighbour on that side. */
static nsd_status shift(nsd_host_field *field, unsigned axis, unsigned side, double **outgoing)
{
    const nsd_geometry *geometry = field->geometry;
    nsd_block slice = first_slice(geometry, axis);
    const size_t sites = nsd_volume(slice.extent),
                 bytes = sites * field->site_reals * sizeof(double);
    const char purpose[] = "a ghost zone";
    double **ghost = &field->ghost[axis][side];
    nsd_status status = *ghost ? NSD_OK : nsd_host_allocate(bytes, purpose, (void **)ghost);
    if (status == NSD_OK)
        status = nsd_host_allocate(bytes, purpose, (void **)outgoing);
    NSD_TRY(nsd_agreed(geometry->comm, status));

    const int step = side ? +1 : -1;
    slice.origin[axis] = side ? 0 : (int)geometry->local.extent[axis] - 1;
    nsd_copy_block(field, &slice, 0, sites, *outgoing);
    const nsd_message messages[] = {
        {*ghost, bytes, nsd_neighbour_rank(geometry, axis, step), side, false},
        {*outgoing, bytes, nsd_neighbour_rank(geometry, axis, -step), side, true}};
    return nsd_comm_agree(geometry->comm,
                          nsd_comm_exchange(geometry->comm, messages, NSD_COUNT_OF(messages)));
}

/* A slice includes the ghosts of earlier axes, which is how the corners get filled. */
nsd_status nsd_exchange_ghosts(nsd_host_field *field)
{
    nsd_status status = NSD_OK;
    for (unsigned face = 0; face < 2 * NSD_AXES && status == NSD_OK; face++) {
        double *outgoing = NULL;
        if (field->geometry->grid[face / 2] > 1)
            status = shift(field, face / 2, face % 2, &outgoing);
        free(outgoing);
    }
    return status;
}

void nsd_free_ghosts(nsd_host_field *field)
{
    for (int face = 0; face < 2 * NSD_AXES; face++)
        free(field->ghost[face / 2][face % 2]);
}
