/* Moves a field between a visitor's doubles and the device, through a host buffer of bounded size.
 */
#include "host/lattice/field/encoding.h"
#include "host/lattice/field/field.h"
#include "host/runtime/buffer.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/sides.h"

#include <stdlib.h>
#include <string.h>

/* A run of one domain's rows, as the device stores them. */
typedef struct {
    const nsd_field *field;
    nsd_direction direction;
    nsd_site_visitor visit;
    void *context;
    unsigned domain;
    const nsd_layout *layout;
    size_t row_bytes, first_row;
    char *bytes;
} slab;

/* A thread's work space. `places` locates each stored real of the current tile in the slab. */
typedef struct {
    unsigned count;
    nsd_real_place *places;
    uint32_t *words;
    double *reals;
} site_scratch;

static void find_places(const slab *job, size_t row, unsigned side, unsigned rhs,
                        const site_scratch *scratch)
{
    const nsd_site_format format = job->field->format;
    const nsd_sided_buffer *sided = job->field->parts[job->domain].sided;
    const unsigned stored = nsd_stored_reals(format);
    for (unsigned i = 0; i < scratch->count; i++) {
        nsd_real_place place = nsd_place_in_tile(job->layout, format, rhs, i / stored, i % stored);
        place.start += row * nsd_tile_bytes(job->layout, format);
        if (sided)
            place.start = nsd_sided_buffer_locate(sided, side, place.start);
        place.start -= job->first_row * job->row_bytes;
        scratch->places[i] = place;
    }
}

static void move_half_site(const slab *job, site_scratch site, size_t cell, unsigned lane)
{
    const bool uploads = job->direction == NSD_TO_DEVICE;
    char *const bytes = job->bytes;
    if (uploads)
        nsd_encode_half(job->field->format, site.reals, site.words);
    for (unsigned i = 0; i < site.count; i++) {
        uint32_t *vector =
            (uint32_t *)(bytes + site.places[i].start + cell * site.places[i].stride);
        if (uploads)
            vector[lane] = site.words[i];
        else
            site.words[i] = vector[lane];
    }
    if (!uploads)
        nsd_decode_half(job->field->format, site.words, site.reals);
}

static void move_site(const slab *job, site_scratch site, size_t cell, unsigned lane)
{
    if (job->field->format.precision == NSD_HALF) {
        move_half_site(job, site, cell, lane);
        return;
    }
    const bool is_double = job->field->format.precision == NSD_DOUBLE;
    for (unsigned i = 0; i < site.count; i++) {
        void *vector = job->bytes + site.places[i].start + cell * site.places[i].stride;
        if (job->direction == NSD_FROM_DEVICE)
            site.reals[i] = is_double ? ((double *)vector)[lane] : ((float *)vector)[lane];
        else if (is_double)
            ((double *)vector)[lane] = site.reals[i];
        else
            ((float *)vector)[lane] = (float)site.reals[i];
    }
}

static void visit_tile(const slab *job, size_t row, unsigned half, nsd_visit site,
                       const site_scratch *scratch)
{
    const nsd_layout *layout = job->layout;
    const size_t first = (half ? layout->first_on_side_1 : 0) + row * layout->tile_cells;
    const size_t end = half ? layout->cells : layout->first_on_side_1;
    unsigned cell[NSD_AXES];
    nsd_site_coordinates(layout->extent, first, cell);
    find_places(job, row, layout->sides == 2 ? half : layout->side, site.rhs, scratch);
    for (size_t place = 0; place < layout->tile_cells && first + place < end; place++) {
        for (unsigned lane = 0; lane < layout->lanes; lane++) {
            nsd_layout_site(layout, job->field->parity, cell, lane, site.at);
            if (job->direction == NSD_FROM_DEVICE)
                move_site(job, *scratch, place, lane);
            job->visit(job->context, &site, scratch->reals);
            if (job->direction == NSD_TO_DEVICE)
                move_site(job, *scratch, place, lane);
        }
        for (int axis = NSD_X; axis < NSD_AXES && ++cell[axis] == layout->extent[axis]; axis++)
            cell[axis] = 0;
    }
}

static nsd_status visit_rows(void *context, size_t begin, size_t end, unsigned worker)
{
    const slab *job = context;
    const nsd_site_format format = job->field->format;
    const size_t reals = (size_t)format.records * format.reals;
    site_scratch scratch = {.count = format.records * nsd_stored_reals(format)};
    scratch.places = calloc(reals, sizeof(nsd_real_place) + sizeof(double) + sizeof(uint32_t));
    NSD_REQUIRE_MEMORY(scratch.places);
    scratch.reals = (double *)(scratch.places + reals);
    scratch.words = (uint32_t *)(scratch.reals + reals);
    for (size_t row = begin; row < end; row++) {
        if (job->direction == NSD_TO_DEVICE)
            memset(job->bytes + row * job->row_bytes, 0, job->row_bytes);
        for (unsigned half = 0; half < (job->layout->sides == 2 ? 2U : 1U); half++)
            for (unsigned rhs = 0; rhs < format.rhs; rhs++)
                visit_tile(job, job->first_row + row, half,
                           (nsd_visit){.rhs = rhs, .worker = worker}, &scratch);
    }
    free(scratch.places);
    return NSD_OK;
}

static nsd_status move_slab(slab *job, size_t rows)
{
    nsd_buffer *memory = nsd_field_buffer(job->field, job->domain);
    const size_t offset = job->first_row * job->row_bytes, bytes = rows * job->row_bytes;
    if (job->direction == NSD_FROM_DEVICE)
        NSD_TRY(nsd_buffer_read(memory, offset, bytes, job->bytes));
    NSD_TRY(nsd_parallel_for(rows, nsd_divide_up(4, job->field->format.rhs), visit_rows, job));
    if (job->direction == NSD_TO_DEVICE)
        return nsd_buffer_write(memory, offset, bytes, job->bytes);
    return NSD_OK;
}

static nsd_status move_domain(slab job, unsigned slices)
{
    const nsd_domain *domain = &job.field->decomposition->domains[job.domain];
    job.layout = &domain->layout;
    job.row_bytes = nsd_row_bytes(job.layout, job.field->format);
    const size_t cells = job.layout->cells / job.layout->extent[NSD_T] * slices;
    const size_t rows =
        nsd_min(nsd_field_rows(job.layout), nsd_divide_up(cells, job.layout->tile_cells));
    const size_t slab_rows = NSD_STAGING_BYTES / job.row_bytes;
    NSD_REQUIRE(slab_rows > 0, NSD_UNSUPPORTED, "a site of %s is too large to copy",
                nsd_bytes_label(nsd_format_bytes(job.field->format)).chars);
    nsd_status status = nsd_staging_take(domain->device, rows * job.row_bytes, (void **)&job.bytes);
    for (; status == NSD_OK && job.first_row < rows; job.first_row += slab_rows)
        status = move_slab(&job, nsd_min(slab_rows, rows - job.first_row));
    nsd_staging_give_back(domain->device, job.bytes);
    return status;
}

nsd_status nsd_field_transfer_slices(const nsd_field *field, unsigned slices,
                                     nsd_direction direction, nsd_site_visitor visit, void *context)
{
    NSD_TRY(nsd_decomposition_finish(field->decomposition));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < field->decomposition->domain_count && status == NSD_OK; i++)
        status = move_domain((slab){field, direction, visit, context, .domain = i}, slices);
    return nsd_comm_agree(field->decomposition->geometry.comm, status);
}

nsd_status nsd_field_transfer(const nsd_field *field, nsd_direction direction,
                              nsd_site_visitor visit, void *context)
{
    return nsd_field_transfer_slices(field, NSD_MAX_EXTENT, direction, visit, context);
}
