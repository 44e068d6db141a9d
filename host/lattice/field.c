#include "host/lattice/field.h"

#include "host/lattice/encoding.h"
#include "host/runtime/buffer.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/sides.h"

#include <string.h>

enum {
    MOST_REALS = 72
};

static size_t tile_bytes(const nsd_field *field)
{
    return nsd_tile_bytes(field->layout, field->form);
}

/* Side 0 has at least as many as side 1. */
static size_t tiles_per_side(const nsd_layout *layout)
{
    return nsd_divide_up(layout->first_on_side_1, layout->tile_cells);
}

/* A row is a tile, or in a placed field the two that interleave. */
static size_t row_bytes(const nsd_field *field)
{
    return tile_bytes(field) * (field->layout->sides ? 2 : 1);
}

size_t nsd_field_bytes(const nsd_field *field)
{
    return tiles_per_side(field->layout) * row_bytes(field);
}

nsd_status nsd_field_allocate(nsd_device *device, nsd_field *field)
{
    if (field->layout->sides)
        return nsd_sided_buffer_create(device, nsd_field_bytes(field) / 2, &field->sided);
    return nsd_buffer_create(device, nsd_field_bytes(field), &field->plain);
}

void nsd_field_release(nsd_field *field)
{
    nsd_buffer_destroy(field->plain);
    nsd_sided_buffer_destroy(field->sided);
    field->plain = NULL;
    field->sided = NULL;
}

static nsd_buffer *memory_of(const nsd_field *field)
{
    return field->sided ? nsd_sided_buffer_memory(field->sided) : field->plain;
}

cl_mem nsd_field_mem(const nsd_field *field)
{
    return field ? nsd_buffer_mem(memory_of(field)) : NULL;
}

cl_mem nsd_field_map(const nsd_field *field)
{
    return field ? nsd_sided_buffer_map(field->sided) : NULL;
}

/* A run of rows on its way, as the device stores it. */
typedef struct {
    const nsd_field *field;
    nsd_direction direction;
    nsd_site_visitor visit;
    void *context;
    char *bytes;
    size_t first_row;
} slab;

/* Where each real of a tile's first cell is in the slab, and how far on the next cell's is. */
typedef struct {
    char *start[MOST_REALS];
    size_t stride[MOST_REALS];
    unsigned count;
} tile_places;

static void find_places(const slab *job, size_t row, unsigned side, unsigned copy,
                        tile_places *places)
{
    const nsd_field *field = job->field;
    const unsigned stored = nsd_stored_reals(field->layout->precision, field->form.reals);
    places->count = field->form.records * stored;
    for (unsigned i = 0; i < places->count; i++) {
        const nsd_real_place place =
            nsd_layout_place(field->layout, field->form, copy, i / stored, i % stored);
        size_t offset = row * tile_bytes(field) + place.start;
        if (field->sided)
            offset = nsd_sided_buffer_locate(field->sided, side, offset);
        places->start[i] = job->bytes + (offset - job->first_row * row_bytes(field));
        places->stride[i] = place.stride;
    }
}

/* Links only go to the device, and spinors both ways. */
static void move_half_site(const slab *job, const tile_places *places, size_t place, unsigned lane,
                           double *reals)
{
    const nsd_site_form form = job->field->form;
    const bool is_leaving = job->direction == NSD_TO_DEVICE;
    uint32_t words[MOST_REALS] = {0};
    if (is_leaving && form.reals == NSD_SPINOR_REALS)
        nsd_pack_half_spinor(reals, words);
    else if (is_leaving)
        nsd_pack_half_link(reals, form.records * form.reals, words);
    for (unsigned i = 0; i < places->count; i++) {
        uint32_t *stored = (uint32_t *)(places->start[i] + place * places->stride[i]) + lane;
        if (is_leaving)
            *stored = words[i];
        else
            words[i] = *stored;
    }
    if (!is_leaving)
        nsd_unpack_half_spinor(words, reals);
}

static void move_site(const slab *job, const tile_places *places, size_t place, unsigned lane,
                      double *reals)
{
    if (job->field->layout->precision == NSD_HALF) {
        move_half_site(job, places, place, lane, reals);
        return;
    }
    const bool wide = job->field->layout->precision == NSD_DOUBLE;
    for (unsigned i = 0; i < places->count; i++) {
        void *vector = places->start[i] + place * places->stride[i];
        if (job->direction == NSD_FROM_DEVICE)
            reals[i] = wide ? ((double *)vector)[lane] : ((float *)vector)[lane];
        else if (wide)
            ((double *)vector)[lane] = reals[i];
        else
            ((float *)vector)[lane] = (float)reals[i];
    }
}

static void visit_tile(const slab *job, size_t row, unsigned half, nsd_visit site)
{
    const nsd_layout *layout = job->field->layout;
    const size_t first = (half ? layout->first_on_side_1 : 0) + row * layout->tile_cells;
    const size_t end = half ? layout->cells : layout->first_on_side_1;
    unsigned cell[NSD_AXES];
    nsd_site_coordinates(layout->extent, first, cell);
    tile_places places;
    find_places(job, row, layout->sides == 2 ? half : layout->side, site.copy, &places);
    for (size_t place = 0; place < layout->tile_cells && first + place < end; place++) {
        for (unsigned lane = 0; lane < layout->lanes; lane++) {
            double reals[MOST_REALS];
            nsd_layout_site(layout, job->field->parity, cell, lane, site.at);
            if (job->direction == NSD_FROM_DEVICE)
                move_site(job, &places, place, lane, reals);
            job->visit(job->context, &site, reals);
            if (job->direction == NSD_TO_DEVICE)
                move_site(job, &places, place, lane, reals);
        }
        for (int axis = NSD_X; axis < NSD_AXES && ++cell[axis] == layout->extent[axis]; axis++)
            cell[axis] = 0;
    }
}

static nsd_status visit_rows(void *context, size_t begin, size_t end, unsigned worker)
{
    const slab *job = context;
    const size_t bytes = row_bytes(job->field);
    for (size_t row = begin; row < end; row++) {
        if (job->direction == NSD_TO_DEVICE)
            memset(job->bytes + row * bytes, 0, bytes);
        for (unsigned half = 0; half < (job->field->layout->sides == 2 ? 2U : 1U); half++)
            for (unsigned copy = 0; copy < job->field->form.copies; copy++)
                visit_tile(job, job->first_row + row, half,
                           (nsd_visit){.copy = copy, .worker = worker});
    }
    return NSD_OK;
}

static nsd_status move_slab(slab *job, size_t rows)
{
    nsd_buffer *memory = memory_of(job->field);
    const size_t bytes = row_bytes(job->field), offset = job->first_row * bytes;
    if (job->direction == NSD_FROM_DEVICE)
        NSD_TRY(nsd_buffer_read(memory, offset, rows * bytes, job->bytes));
    NSD_TRY(nsd_parallel_for(rows, nsd_divide_up(4, job->field->form.copies), visit_rows, job));
    if (job->direction == NSD_TO_DEVICE)
        return nsd_buffer_write(memory, offset, rows * bytes, job->bytes);
    return NSD_OK;
}

nsd_status nsd_field_transfer(const nsd_field *field, nsd_direction direction,
                              nsd_site_visitor visit, void *context)
{
    const size_t rows = tiles_per_side(field->layout);
    const size_t slab_rows = nsd_min(rows, NSD_STAGING_BYTES / row_bytes(field));
    slab job = {field, direction, visit, context, NULL, 0};
    nsd_device *device = nsd_buffer_device(memory_of(field));
    nsd_status status = nsd_staging_take(device, nsd_field_bytes(field), (void **)&job.bytes);
    for (; status == NSD_OK && job.first_row < rows; job.first_row += slab_rows)
        status = move_slab(&job, nsd_min(slab_rows, rows - job.first_row));
    nsd_staging_give_back(device, job.bytes);
    return status;
}
