/* The public calls that read a saved propagator into callers' spinor arrays. */
#include "host/lattice/field/spinor.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/propagator_index.h"
#include "partition/comm/comm.h"

#include <nearside/propagator.h>

#include <stdlib.h>
#include <string.h>

struct nsd_propagator_reader {
    char *path;
    nsd_usqcd_index index;
    nsd_geometry geometry;
    nsd_propagator_info info;
};

static nsd_status open_here(const char *path, nsd_lattice lattice, nsd_propagator_reader **made)
{
    nsd_propagator_reader *reader = *made = calloc(1, sizeof *reader);
    NSD_REQUIRE_MEMORY(reader);
    const nsd_usqcd_index *index = &reader->index;
    NSD_TRY(nsd_usqcd_open(path, &reader->index));
    const unsigned *extent = index->file.header.extent;
    NSD_REQUIRE(!lattice.extent[NSD_X] || !memcmp(lattice.extent, extent, sizeof lattice.extent),
                NSD_BAD_ARGUMENT, "its lattice is %s, not %s", nsd_extent_label(extent).chars,
                nsd_extent_label(lattice.extent).chars);
    memcpy(lattice.extent, extent, sizeof lattice.extent);
    lattice.size = sizeof lattice;
    NSD_TRY(nsd_geometry_from(&lattice, &reader->geometry));
    reader->info = (nsd_propagator_info){
        .local = reader->geometry.local,
        .precision = index->pairs[0].solution.real_bytes == sizeof(float) ? NSD_SINGLE : NSD_DOUBLE,
        .pairs = (unsigned)index->pair_count,
        .info = index->info};
    memcpy(reader->info.extent, extent, sizeof lattice.extent);
    memcpy(reader->info.grid, reader->geometry.grid, sizeof lattice.grid);
    for (size_t i = 0; i < index->pair_count; i++)
        reader->info.sets[index->pairs[i].spin][index->pairs[i].colour]++;
    reader->path = strdup(path);
    NSD_REQUIRE_MEMORY(reader->path);
    return NSD_OK;
}

nsd_status nsd_propagator_open(const char *path, const nsd_lattice *lattice,
                               nsd_propagator_reader **reader)
{
    NSD_REQUIRE_GIVEN(reader);
    *reader = NULL;
    NSD_REQUIRE_GIVEN(path);
    nsd_lattice given;
    NSD_TRY(nsd_take_options(&given, sizeof given, lattice));
    const nsd_status status = nsd_agreed(given.comm, open_here(path, given, reader));
    if (status == NSD_OK)
        return NSD_OK;
    nsd_propagator_close(*reader);
    *reader = NULL;
    return NSD_FAIL(status, "%.512s: %s", path, nsd_last_error());
}

void nsd_propagator_close(nsd_propagator_reader *reader)
{
    if (!reader)
        return;
    nsd_usqcd_close(&reader->index);
    free(reader->path);
    free(reader);
}

const nsd_propagator_info *nsd_propagator_get_info(const nsd_propagator_reader *reader)
{
    return &reader->info;
}

static void reorder(const nsd_box *box, double *sites, const nsd_host_array *array)
{
    for (size_t site = 0; site < nsd_volume(box->extent); site++) {
        nsd_visit visit = {0};
        nsd_site_coordinates(box->extent, site, visit.at);
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            visit.at[axis] += box->origin[axis];
        nsd_copy_site(array, box, NSD_FROM_DEVICE, &visit, sites + site * NSD_SPINOR_REALS);
    }
}

static nsd_status read_field(const nsd_propagator_reader *reader, const nsd_usqcd_record *record,
                             nsd_host_array array)
{
    nsd_gauge_part part = {reader->geometry.comm, reader->geometry.local, array.reals};
    if (array.order == NSD_ORDER_LEXICOGRAPHIC && array.precision == NSD_DOUBLE)
        return nsd_usqcd_read(&reader->index, record, &part);
    const size_t bytes = nsd_volume(part.box.extent) * NSD_SPINOR_REALS * sizeof(double);
    part.links = NULL;
    nsd_status status =
        nsd_agreed(part.comm, nsd_host_allocate(bytes, "a saved field", (void **)&part.links));
    if (status == NSD_OK)
        status = nsd_usqcd_read(&reader->index, record, &part);
    if (status == NSD_OK)
        reorder(&part.box, part.links, &array);
    free(part.links);
    return status;
}

static nsd_status find_pair(const nsd_usqcd_index *index, unsigned set, unsigned spin,
                            unsigned colour, const nsd_usqcd_entry **found)
{
    unsigned passed = 0;
    for (*found = index->pairs; *found < index->pairs + index->pair_count; ++*found)
        if ((*found)->spin == spin && (*found)->colour == colour && passed++ == set)
            return NSD_OK;
    return NSD_FAIL(NSD_BAD_ARGUMENT, "it has no set %u of spin %u and colour %u", set, spin,
                    colour);
}

static nsd_status read_pair(const nsd_propagator_reader *reader, const nsd_usqcd_entry *pair,
                            void *x, void *b, nsd_host_array array)
{
    const bool known =
        (unsigned)array.order <= NSD_ORDER_MILC && (unsigned)array.precision <= NSD_DOUBLE;
    NSD_TRY(nsd_agreed(
        reader->geometry.comm,
        known ? NSD_OK
              : NSD_FAIL(NSD_BAD_ARGUMENT,
                         "there is no array of both parities in order %d and precision %d",
                         array.order, array.precision)));
    array.reals = b;
    if (b)
        NSD_TRY(read_field(reader, &pair->source, array));
    array.reals = x;
    return x ? read_field(reader, &pair->solution, array) : NSD_OK;
}

nsd_status nsd_propagator_read(nsd_propagator_reader *reader, unsigned set, unsigned spin,
                               unsigned colour, void *x, void *b, nsd_order order,
                               nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(reader);
    const nsd_usqcd_entry *pair;
    nsd_status status =
        nsd_agreed(reader->geometry.comm, find_pair(&reader->index, set, spin, colour, &pair));
    if (status == NSD_OK)
        status = read_pair(reader, pair, x, b, (nsd_host_array){NULL, order, precision, NULL});
    NSD_REQUIRE(status == NSD_OK, status, "%.512s: %s", reader->path, nsd_last_error());
    return NSD_OK;
}
