#include "host/lattice/grid/decomposition.h"

#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"
#include "partition/split.h"

#include <stdlib.h>
#include <string.h>

static nsd_status assign_devices(nsd_decomposition *decomposition, nsd_device *device)
{
    if (decomposition->placement != NSD_PLACE_PARTITIONS) {
        decomposition->domains[0].device = nsd_device_retain(device);
        return NSD_OK;
    }
    nsd_device *parts[NSD_MAX_DOMAINS];
    NSD_TRY(nsd_split_by_locality(device, decomposition->domain_count, parts));
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        decomposition->domains[i].device = parts[i];
    return NSD_OK;
}

static nsd_status lay_out(const nsd_geometry *geometry, const nsd_decomposition_options *options,
                          unsigned index, nsd_domain *domain)
{
    nsd_layout *layout = &domain->layout;
    *layout = (nsd_layout){.box = nsd_grid_box(&geometry->local, options->partition_grid, index),
                           .tiled = options->tiled,
                           .swaps_faces = index % 2};
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->cut[axis] = geometry->grid[axis] * options->partition_grid[axis] > 1 ||
                            (options->self_exchange >> axis & 1);
    const int side = nsd_partition_get_info(domain->device)->side;
    if (options->placement == NSD_PLACE_SIDES && side < 0) {
        layout->sides = 2;
    } else if (options->placement != NSD_PLACE_OFF && layout->tiled && side >= 0 &&
               !options->stays_unplaced) {
        layout->sides = 1;
        layout->side = (unsigned)side;
    }
    return nsd_layout_complete(layout, domain->device->info.float_lanes /
                                           (options->precision == NSD_DOUBLE ? 2 : 1));
}

static nsd_status upload_boundary(nsd_domain *domain)
{
    const size_t count = domain->layout.cells - nsd_interior_cells(&domain->layout);
    if (count == 0)
        return NSD_OK;
    uint32_t *cells;
    NSD_TRY(nsd_host_allocate(count * sizeof *cells, "the halo's sites", (void **)&cells));
    nsd_list_boundary(&domain->layout, cells);
    domain->boundary_cells = count;
    for (size_t i = 0; i < count; i++)
        domain->boundary_on_side_0 += cells[i] < domain->layout.first_on_side_1;
    const nsd_status status =
        nsd_buffer_create_from(domain->device, count * sizeof *cells, cells, &domain->boundary);
    free(cells);
    return status;
}

static nsd_status create_here(nsd_device *device, const nsd_geometry *geometry,
                              nsd_decomposition_options options, nsd_decomposition **made)
{
    const bool partitioned = options.placement == NSD_PLACE_PARTITIONS;
    const unsigned count = partitioned ? options.partitions : 1;
    if (!partitioned)
        memset(options.partition_grid, 0, sizeof options.partition_grid);
    NSD_TRY(nsd_settle_grid(geometry->local.extent, count, "partitions", options.partition_grid));
    nsd_decomposition *decomposition = *made =
        calloc(1, sizeof *decomposition + count * sizeof(nsd_domain));
    NSD_REQUIRE_MEMORY(decomposition);
    decomposition->geometry = *geometry;
    decomposition->placement = options.placement;
    memcpy(decomposition->partition_grid, options.partition_grid, sizeof options.partition_grid);
    decomposition->self_exchange = options.self_exchange;
    decomposition->references = 1;
    decomposition->domain_count = count;
    NSD_TRY(assign_devices(decomposition, device));
    for (unsigned i = 0; i < count; i++) {
        NSD_TRY(lay_out(geometry, &options, i, &decomposition->domains[i]));
        NSD_TRY(upload_boundary(&decomposition->domains[i]));
    }
    return NSD_OK;
}

nsd_status nsd_decomposition_create(nsd_device *device, const nsd_geometry *geometry,
                                    nsd_decomposition_options options, nsd_decomposition **made)
{
    *made = NULL;
    return nsd_agreed(geometry->comm, create_here(device, geometry, options, made));
}

nsd_decomposition *nsd_decomposition_retain(nsd_decomposition *decomposition)
{
    decomposition->references++;
    return decomposition;
}

void nsd_decomposition_release(nsd_decomposition *decomposition)
{
    if (!decomposition || --decomposition->references > 0)
        return;
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        nsd_buffer_destroy(decomposition->domains[i].boundary);
        nsd_device_close(decomposition->domains[i].device);
    }
    free(decomposition);
}

nsd_status nsd_defer_failure(nsd_decomposition *decomposition, nsd_status status)
{
    nsd_failure_note(&decomposition->failure, status);
    const bool alone = nsd_comm_size(decomposition->geometry.comm) == 1;
    return alone ? nsd_failure_take(&decomposition->failure) : NSD_OK;
}

nsd_status nsd_decomposition_finish(nsd_decomposition *decomposition)
{
    nsd_failure *failure = &decomposition->failure;
    /* The other domains work while the host waits for the first. */
    for (unsigned i = 1; i < decomposition->domain_count; i++)
        nsd_failure_note(failure, nsd_opencl(clFlush(decomposition->domains[i].device->queue),
                                             "start the device's work"));
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        nsd_failure_note(failure, nsd_device_finish(decomposition->domains[i].device));
    return nsd_comm_agree(decomposition->geometry.comm, nsd_failure_take(failure));
}

nsd_neighbour nsd_neighbour_of(const nsd_decomposition *decomposition, unsigned domain,
                               unsigned face)
{
    const nsd_geometry *geometry = &decomposition->geometry;
    const unsigned *grid = decomposition->partition_grid, axis = face / 2;
    const unsigned own_rank = nsd_comm_rank(geometry->comm);
    const bool ahead = face % 2;
    unsigned at[NSD_AXES];
    nsd_site_coordinates(grid, domain, at);
    const bool leaves_rank = at[axis] == (ahead ? grid[axis] - 1 : 0);
    const unsigned rank =
        leaves_rank ? nsd_neighbour_rank(geometry, axis, ahead ? +1 : -1) : own_rank;
    at[axis] = (at[axis] + (ahead ? 1 : grid[axis] - 1)) % grid[axis];
    const bool through_mpi = leaves_rank && (decomposition->self_exchange >> axis & 1);
    return (nsd_neighbour){rank, (unsigned)nsd_site_index(grid, at),
                           rank == own_rank && !through_mpi};
}
