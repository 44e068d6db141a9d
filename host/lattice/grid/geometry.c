#include "host/lattice/grid/geometry.h"

#include "host/runtime/error.h"
#include "host/runtime/text.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

static bool grid_fits(const unsigned extent[NSD_AXES], const unsigned grid[NSD_AXES],
                      unsigned count)
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        if (grid[axis] == 0 || extent[axis] % grid[axis] != 0)
            return false;
    return extent[NSD_X] / grid[NSD_X] % 2 == 0 && nsd_volume(grid) == count;
}

/* Steps `grid`, from all ones on, through every way to write `count` as four factors. */
static bool next_factors(unsigned count, unsigned grid[NSD_AXES])
{
    for (int axis = NSD_Z; axis >= NSD_X; axis--) {
        grid[axis] += 1;
        unsigned left = count;
        for (int earlier = NSD_X; earlier < axis; earlier++)
            left /= grid[earlier];
        while (grid[axis] <= left && left % grid[axis] != 0)
            grid[axis]++;
        if (grid[axis] <= left) {
            grid[NSD_T] = left / grid[axis];
            return true;
        }
        grid[axis] = 1;
    }
    return false;
}

/* Face sites over volume. A face across a faster axis is more scattered, so it weighs more. */
static double halo_cost(const unsigned extent[NSD_AXES], const unsigned grid[NSD_AXES])
{
    static const double weight[NSD_AXES] = {4, 1.2, 1.1, 1};
    double cost = 0;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        if (grid[axis] > 1)
            cost += weight[axis] * grid[axis] / extent[axis];
    return cost;
}

static bool choose_grid(const unsigned extent[NSD_AXES], unsigned count, unsigned best[NSD_AXES])
{
    unsigned grid[NSD_AXES] = {1, 1, 1, count};
    bool found = false;
    do {
        if (grid_fits(extent, grid, count) &&
            (!found || halo_cost(extent, grid) < halo_cost(extent, best))) {
            memcpy(best, grid, sizeof grid);
            found = true;
        }
    } while (next_factors(count, grid));
    return found;
}

static nsd_status refuse_grid(const unsigned extent[NSD_AXES], unsigned count, const char *parts,
                              const unsigned asked[NSD_AXES])
{
    enum {
        MAX_LISTED = 24
    };
    nsd_text valid = {0};
    unsigned grid[NSD_AXES] = {1, 1, 1, count}, listed = 0;
    do {
        if (grid_fits(extent, grid, count) && listed++ < MAX_LISTED)
            nsd_text_printf(&valid, " %s", nsd_extent_label(grid).chars);
    } while (next_factors(count, grid));
    nsd_set_error("grid %s does not cut a %s lattice among %u %s; valid grids:%s%s",
                  nsd_extent_label(asked).chars, nsd_extent_label(extent).chars, count, parts,
                  valid.chars ? valid.chars : "", listed > MAX_LISTED ? " ..." : "");
    free(valid.chars);
    return NSD_BAD_ARGUMENT;
}

static nsd_status refuse_count(const unsigned extent[NSD_AXES], unsigned count, const char *parts)
{
    unsigned fewer = count - 1, grid[NSD_AXES] = {1, 1, 1, 1};
    while (fewer > 1 && !choose_grid(extent, fewer, grid))
        fewer--;
    return NSD_FAIL(NSD_BAD_ARGUMENT,
                    "no grid cuts a %s lattice among %u %s (each needs an equal box with an even x "
                    "extent); the nearest valid one is %s, for %u",
                    nsd_extent_label(extent).chars, count, parts, nsd_extent_label(grid).chars,
                    fewer);
}

nsd_status nsd_settle_grid(const unsigned extent[NSD_AXES], unsigned count, const char *parts,
                           unsigned grid[NSD_AXES])
{
    unsigned best[NSD_AXES];
    if (!choose_grid(extent, count, best))
        return refuse_count(extent, count, parts);
    if ((grid[NSD_X] | grid[NSD_Y] | grid[NSD_Z] | grid[NSD_T]) == 0)
        memcpy(grid, best, sizeof best);
    return grid_fits(extent, grid, count) ? NSD_OK : refuse_grid(extent, count, parts, grid);
}

nsd_box nsd_grid_box(const nsd_box *whole, const unsigned grid[NSD_AXES], unsigned index)
{
    unsigned at[NSD_AXES];
    nsd_site_coordinates(grid, index, at);
    nsd_box box;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        box.extent[axis] = whole->extent[axis] / grid[axis];
        box.origin[axis] = whole->origin[axis] + at[axis] * box.extent[axis];
    }
    return box;
}

unsigned nsd_neighbour_rank(const nsd_geometry *geometry, unsigned axis, int step)
{
    const unsigned ranks = geometry->grid[axis];
    unsigned at[NSD_AXES];
    nsd_site_coordinates(geometry->grid, nsd_comm_rank(geometry->comm), at);
    at[axis] = (at[axis] + (step > 0 ? 1 : ranks - 1)) % ranks;
    return (unsigned)nsd_site_index(geometry->grid, at);
}

static nsd_status check_extents(const unsigned extent[NSD_AXES])
{
    double sites = 1;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        NSD_REQUIRE(extent[axis] >= 2 && extent[axis] % 2 == 0 && extent[axis] <= NSD_MAX_EXTENT,
                    NSD_BAD_ARGUMENT, "lattice %s: every extent must be even, from 2 to %u",
                    nsd_extent_label(extent).chars, NSD_MAX_EXTENT);
        sites *= extent[axis];
    }
    NSD_REQUIRE(sites <= (double)NSD_MAX_SITES, NSD_BAD_ARGUMENT,
                "lattice %s is over the limit of 2^40 sites", nsd_extent_label(extent).chars);
    return NSD_OK;
}

static nsd_status take_stated_grid(nsd_lattice *lattice)
{
    static const unsigned none[NSD_AXES];
    const unsigned *stated = nsd_comm_grid(lattice->comm);
    if (stated && memcmp(lattice->grid, none, sizeof none) == 0)
        memcpy(lattice->grid, stated, sizeof lattice->grid);
    NSD_REQUIRE(!stated || memcmp(lattice->grid, stated, sizeof lattice->grid) == 0,
                NSD_BAD_ARGUMENT, "the lattice's grid is %s, and its communicator's %s",
                nsd_extent_label(lattice->grid).chars, nsd_extent_label(stated).chars);
    return NSD_OK;
}

nsd_status nsd_geometry_from(const nsd_lattice *lattice, nsd_geometry *geometry)
{
    nsd_lattice given;
    NSD_TRY(nsd_take_options(&given, sizeof given, lattice));
    NSD_TRY(check_extents(given.extent));
    NSD_TRY(take_stated_grid(&given));
    NSD_TRY(nsd_settle_grid(given.extent, nsd_comm_size(given.comm), "ranks", given.grid));
    nsd_box whole = {0};
    memcpy(whole.extent, given.extent, sizeof given.extent);
    memcpy(geometry->extent, given.extent, sizeof given.extent);
    memcpy(geometry->grid, given.grid, sizeof given.grid);
    geometry->local = nsd_grid_box(&whole, given.grid, nsd_comm_rank(given.comm));
    geometry->comm = given.comm;
    return NSD_OK;
}

nsd_status nsd_lattice_local_box(const nsd_lattice *lattice, nsd_box *box)
{
    NSD_REQUIRE_GIVEN(lattice && box);
    nsd_geometry geometry;
    NSD_TRY(nsd_geometry_from(lattice, &geometry));
    *box = geometry.local;
    return NSD_OK;
}
