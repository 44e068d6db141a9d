#include "host/lattice/field/field.h"

#include "host/runtime/buffer.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"
#include "partition/sides.h"

#include <stdlib.h>

/* Side 0 has at least as many cells as side 1. */
size_t nsd_field_rows(const nsd_layout *layout)
{
    return nsd_divide_up(layout->first_on_side_1, layout->tile_cells);
}

size_t nsd_row_bytes(const nsd_layout *layout, nsd_site_format format)
{
    return nsd_tile_bytes(layout, format) * (layout->sides ? 2 : 1);
}

size_t nsd_field_bytes(const nsd_layout *layout, nsd_site_format format)
{
    return nsd_field_rows(layout) * nsd_row_bytes(layout, format);
}

static nsd_status allocate_part(const nsd_domain *domain, nsd_site_format format,
                                const char *purpose, nsd_field_part *part)
{
    const size_t bytes = nsd_field_bytes(&domain->layout, format);
    NSD_TRY(nsd_layout_check_size(&domain->layout, format.rhs));
    NSD_TRY(nsd_device_require_room(domain->device, bytes, bytes, purpose));
    if (domain->layout.sides)
        return nsd_sided_buffer_create(domain->device, bytes / 2, &part->sided);
    return nsd_buffer_create(domain->device, bytes, &part->unplaced);
}

static nsd_status create_here(const nsd_field *header, const char *purpose, nsd_field **made)
{
    nsd_decomposition *decomposition = header->decomposition;
    NSD_REQUIRE(header->parity == NSD_EVEN || header->parity == NSD_ODD, NSD_BAD_ARGUMENT,
                "there is no parity %d", header->parity);
    nsd_field *field = *made =
        calloc(1, sizeof *field + decomposition->domain_count * sizeof(nsd_field_part));
    NSD_REQUIRE_MEMORY(field);
    *field = *header;
    nsd_decomposition_retain(decomposition);
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        NSD_TRY(
            allocate_part(&decomposition->domains[i], field->format, purpose, &field->parts[i]));
    return NSD_OK;
}

nsd_status nsd_field_create(nsd_decomposition *decomposition, nsd_site_format format,
                            nsd_parity parity, const char *purpose, nsd_field **field)
{
    *field = NULL;
    const nsd_status status =
        nsd_agreed(decomposition->geometry.comm,
                   create_here(&(nsd_field){decomposition, format, parity}, purpose, field));
    if (status != NSD_OK) {
        nsd_field_destroy(*field);
        *field = NULL;
    }
    return status;
}

void nsd_field_destroy(nsd_field *field)
{
    if (!field)
        return;
    for (unsigned i = 0; i < field->decomposition->domain_count; i++) {
        nsd_buffer_destroy(field->parts[i].unplaced);
        nsd_sided_buffer_destroy(field->parts[i].sided);
    }
    nsd_decomposition_release(field->decomposition);
    free(field);
}

nsd_buffer *nsd_field_buffer(const nsd_field *field, unsigned domain)
{
    const nsd_field_part *part = &field->parts[domain];
    return part->sided ? nsd_sided_buffer_memory(part->sided) : part->unplaced;
}

cl_mem nsd_field_mem(const nsd_field *field, unsigned domain)
{
    return field ? nsd_buffer_mem(nsd_field_buffer(field, domain)) : NULL;
}

cl_mem nsd_field_map(const nsd_field *field, unsigned domain)
{
    return field ? nsd_sided_buffer_map(field->parts[domain].sided) : NULL;
}
