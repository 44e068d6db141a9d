/* A wall is a slice of constant x_mu on which every mu link is zero. A zero link belongs to a
 * boundary if it is part of a wall, or if it lies in a slice that has a wall on each side. A hole
 * in a file is neither: it zeroes all four links of a site, and not the links that lead to it. */
#include "io/gauge/boundary.h"

#include "host/runtime/error.h"
#include "io/gauge/formats.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

typedef struct {
    const nsd_gauge_part *part;
    const unsigned *extent;
    double *zeros[4]; /* [mu][x_mu]: how many mu links are zero on that slice */
} zero_counts;

/* Sets `at` to the global coordinates of the box's site. */
static const double *links_at(const nsd_gauge_part *part, uint64_t site, unsigned at[4])
{
    const double *links = part->links + site * NSD_SITE_REALS;
    for (int axis = 0; axis < 4; site /= part->box.extent[axis++])
        at[axis] = part->box.origin[axis] + (unsigned)(site % part->box.extent[axis]);
    return links;
}

static bool is_wall(const zero_counts *counts, int mu, unsigned slice)
{
    const uint64_t sites = nsd_site_count(counts->extent) / counts->extent[mu];
    return counts->zeros[mu][slice % counts->extent[mu]] == (double)sites;
}

static bool is_boundary_link(const zero_counts *counts, const unsigned at[4], int mu)
{
    for (int axis = 0; axis < 4; axis++)
        if (is_wall(counts, axis, at[axis]) &&
            (axis == mu || is_wall(counts, axis, at[axis] + counts->extent[axis] - 1)))
            return true;
    return false;
}

static nsd_status refuse_holes(const zero_counts *counts, uint64_t zero_links)
{
    unsigned at[4];
    for (uint64_t site = 0; site < nsd_site_count(counts->part->box.extent); site++) {
        const double *link = links_at(counts->part, site, at);
        for (int mu = 0; mu < 4; mu++, link += NSD_LINK_REALS)
            NSD_REQUIRE(!nsd_link_is_zero(link) || is_boundary_link(counts, at, mu), NSD_BAD_DATA,
                        "the field has a hole: the %c link at site (%u,%u,%u,%u) is zero and on no "
                        "boundary (zero links: %ju; a boundary zeroes all that cross a slice)",
                        "xyzt"[mu], at[0], at[1], at[2], at[3], (uintmax_t)zero_links);
    }
    return NSD_OK;
}

static nsd_status count_zeros(zero_counts *counts, double *all, unsigned slices)
{
    unsigned at[4];
    counts->zeros[0] = all;
    for (int mu = 1; mu < 4; mu++)
        counts->zeros[mu] = counts->zeros[mu - 1] + counts->extent[mu - 1];
    for (uint64_t site = 0; site < nsd_site_count(counts->part->box.extent); site++) {
        const double *link = links_at(counts->part, site, at);
        for (int mu = 0; mu < 4; mu++, link += NSD_LINK_REALS)
            counts->zeros[mu][at[mu]] += nsd_link_is_zero(link);
    }
    return nsd_comm_sum(counts->part->comm, all, slices);
}

nsd_status nsd_check_zero_links(const nsd_gauge_part *part, const unsigned extent[4],
                                uint64_t zero_links, unsigned open_boundary[4])
{
    if (zero_links == 0)
        return NSD_OK;
    const uint64_t links = 4 * nsd_site_count(extent);
    NSD_REQUIRE(2 * zero_links <= links, NSD_BAD_DATA,
                "it is not an SU(3) field: %ju of its %ju links are zero, as if it was never "
                "written to the end",
                (uintmax_t)zero_links, (uintmax_t)links);
    const unsigned slices = extent[0] + extent[1] + extent[2] + extent[3];
    zero_counts counts = {.part = part, .extent = extent};
    double *all = calloc(slices, sizeof *all);
    nsd_status status =
        nsd_agreed(part->comm, all ? NSD_OK : NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory"));
    if (status == NSD_OK)
        status = count_zeros(&counts, all, slices);
    if (status == NSD_OK)
        status = nsd_comm_agree(part->comm, refuse_holes(&counts, zero_links));
    for (int mu = 0; status == NSD_OK && mu < 4; mu++)
        for (unsigned slice = 0; slice < extent[mu]; slice++)
            if (is_wall(&counts, mu, slice))
                open_boundary[mu] = slice + 1;
    free(all);
    return status;
}

/* The rebuilt third row of -U is that of U, so the result is in SU(3) and wrong. The header does
 * not say whether the sign was multiplied in, so only a stated figure can tell. */
nsd_status nsd_check_boundary_sign(const nsd_gauge_header *header, nsd_check figure,
                                   bool *unchecked)
{
    const char axis = header->antiperiodic_axis;
    if (!axis || header->rows != 2)
        return NSD_OK;
    NSD_REQUIRE(figure != NSD_CHECK_MISMATCH, NSD_BAD_DATA,
                "its last %c links seem to carry a boundary sign, which spoils their rebuilt third "
                "rows: the header says ANTIPERIODIC, and the links do not give its plaquette or "
                "link trace; write the field without the sign",
                axis);
    *unchecked = figure == NSD_CHECK_ABSENT;
    return NSD_OK;
}
