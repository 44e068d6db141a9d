/* The public calls that save a propagator: they check callers' spinor arrays and reorder them. */
#include "host/lattice/field/format.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/propagator_file.h"
#include "partition/comm/comm.h"

#include <nearside/propagator.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_INFO_BYTES = 4096 /* so that it fits QIO's strings when escaped */
};

struct nsd_propagator_file {
    nsd_usqcd_file usqcd;
    double *sorted; /* a field in the file's order, for callers whose arrays are in another */
    unsigned pairs;
    bool open, failed;
};

static nsd_status prepare(const char *path, const nsd_lattice *lattice,
                          const nsd_propagator_options *theirs, nsd_propagator_options *options,
                          nsd_propagator_file **file)
{
    nsd_geometry geometry;
    NSD_REQUIRE(path, NSD_BAD_ARGUMENT, "the name of the file to write is NULL");
    NSD_TRY(nsd_take_options(options, sizeof *options, theirs));
    NSD_REQUIRE(!options->info || strlen(options->info) <= MAX_INFO_BYTES, NSD_BAD_ARGUMENT,
                "a propagator's info has at most %d bytes", MAX_INFO_BYTES);
    NSD_TRY(nsd_geometry_from(lattice, &geometry));
    *file = calloc(1, sizeof **file);
    NSD_REQUIRE_MEMORY(*file);
    nsd_usqcd_file *usqcd = &(*file)->usqcd;
    usqcd->comm = geometry.comm;
    usqcd->box = geometry.local;
    usqcd->real_bytes = options->single_precision ? sizeof(float) : sizeof(double);
    memcpy(usqcd->extent, geometry.extent, sizeof usqcd->extent);
    return NSD_OK;
}

nsd_status nsd_propagator_create(const char *path, const nsd_lattice *lattice,
                                 const nsd_propagator_options *options, nsd_propagator_file **file)
{
    NSD_REQUIRE_GIVEN(file);
    *file = NULL;
    NSD_REQUIRE_GIVEN(lattice);
    nsd_propagator_options chosen = {0};
    nsd_propagator_file *made = NULL;
    nsd_status status = nsd_agreed(lattice->comm, prepare(path, lattice, options, &chosen, &made));
    if (status == NSD_OK)
        status = nsd_usqcd_begin(&made->usqcd, path, chosen.info ? chosen.info : "");
    if (status != NSD_OK) {
        free(made);
        return status;
    }
    made->open = true;
    *file = made;
    return NSD_OK;
}

typedef struct {
    unsigned spin, colour;
    const void *x, *b;
    nsd_order order;
    nsd_precision precision;
} pair;

static bool is_in_file_order(const pair *given)
{
    return given->order == NSD_ORDER_LEXICOGRAPHIC && given->precision == NSD_DOUBLE;
}

static nsd_status accept_pair(nsd_propagator_file *file, const pair *given)
{
    NSD_REQUIRE(given->x && given->b, NSD_BAD_ARGUMENT, "the source or the solution is NULL");
    NSD_REQUIRE(given->spin < 4 && given->colour < 3, NSD_BAD_ARGUMENT,
                "there is no spin %u and colour %u", given->spin, given->colour);
    NSD_REQUIRE((unsigned)given->order <= NSD_ORDER_MILC &&
                    (unsigned)given->precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "there is no array of both parities in order %d and precision %d",
                given->order, given->precision);
    if (file->sorted || is_in_file_order(given))
        return NSD_OK;
    return nsd_host_allocate(nsd_volume(file->usqcd.box.extent) * NSD_SPINOR_REALS * sizeof(double),
                             "a field to save", (void **)&file->sorted);
}

/* The result is valid until the next call. */
static const double *in_file_order(nsd_propagator_file *file, const pair *given, const void *field)
{
    if (is_in_file_order(given))
        return field;
    const nsd_box *box = &file->usqcd.box;
    const size_t volume = nsd_volume(box->extent);
    for (size_t site = 0; site < volume; site++) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(box->extent, site, at);
        const size_t parity = nsd_parity_of(at) ^ nsd_parity_of(box->origin);
        const size_t position =
            given->order == NSD_ORDER_LEXICOGRAPHIC ? site : parity * (volume / 2) + site / 2;
        for (size_t i = 0, from = position * NSD_SPINOR_REALS; i < NSD_SPINOR_REALS; i++, from++)
            file->sorted[site * NSD_SPINOR_REALS + i] = given->precision == NSD_DOUBLE
                                                            ? ((const double *)field)[from]
                                                            : ((const float *)field)[from];
    }
    return file->sorted;
}

static bool is_zero(const double *reals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (reals[i] != 0)
            return false;
    return true;
}

/* The format stores either one time slice of a source or all of them. */
static nsd_status narrow_to_slice(const nsd_usqcd_file *file, nsd_usqcd_field *source)
{
    const nsd_box *box = &file->box;
    const size_t slice_reals = nsd_volume(box->extent) / box->extent[NSD_T] * NSD_SPINOR_REALS;
    double maxima[2] = {-INFINITY, -INFINITY}; /* of t and of -t, where the source is not zero */
    for (unsigned slice = 0; slice < box->extent[NSD_T]; slice++) {
        if (is_zero(source->reals + slice * slice_reals, slice_reals))
            continue;
        maxima[0] = box->origin[NSD_T] + slice;
        maxima[1] = fmax(maxima[1], -maxima[0]);
    }
    NSD_TRY(nsd_comm_max(file->comm, maxima, 2));
    if (maxima[0] == -maxima[1])
        source->first_t = source->last_t = (unsigned)maxima[0];
    return NSD_OK;
}

static nsd_status append_pair(nsd_propagator_file *file, const pair *given)
{
    NSD_TRY(nsd_agreed(file->usqcd.comm, accept_pair(file, given)));
    nsd_usqcd_field solution = {
        .spin = given->spin, .colour = given->colour, .last_t = file->usqcd.extent[NSD_T] - 1};
    nsd_usqcd_field source = solution;
    source.is_source = true;
    source.reals = in_file_order(file, given, given->b);
    NSD_TRY(narrow_to_slice(&file->usqcd, &source));
    NSD_TRY(nsd_usqcd_append(&file->usqcd, &source));
    solution.reals = in_file_order(file, given, given->x);
    return nsd_usqcd_append(&file->usqcd, &solution);
}

static nsd_status check_usable(const nsd_propagator_file *file)
{
    NSD_REQUIRE(file->open, NSD_BAD_ARGUMENT, "the propagator file is already closed");
    NSD_REQUIRE(!file->failed, NSD_BAD_ARGUMENT, "%s lacks a pair that could not be appended",
                file->usqcd.draft.file.path);
    return NSD_OK;
}

nsd_status nsd_propagator_append(nsd_propagator_file *file, unsigned spin, unsigned colour,
                                 const void *x, const void *b, nsd_order order,
                                 nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(file);
    NSD_TRY(check_usable(file));
    const nsd_status status = append_pair(file, &(pair){spin, colour, x, b, order, precision});
    file->failed = status != NSD_OK;
    file->pairs++;
    return status;
}

nsd_status nsd_propagator_commit(nsd_propagator_file *file)
{
    NSD_REQUIRE_GIVEN(file);
    NSD_TRY(check_usable(file));
    NSD_REQUIRE(file->pairs, NSD_BAD_ARGUMENT, "nothing was appended to %s",
                file->usqcd.draft.file.path);
    file->open = false;
    return nsd_usqcd_end(&file->usqcd);
}

void nsd_propagator_destroy(nsd_propagator_file *file)
{
    if (!file)
        return;
    if (file->open)
        nsd_usqcd_abandon(&file->usqcd);
    free(file->sorted);
    free(file);
}
