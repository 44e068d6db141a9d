/* One parity of a field of any site format, on the devices of a decomposition. */
#ifndef NSD_LATTICE_FIELD_H
#define NSD_LATTICE_FIELD_H

#include "host/lattice/field/format.h"
#include "host/lattice/grid/decomposition.h"

#include <nearside/sides.h>

/* A field's memory in one domain. One of the two is set. */
typedef struct {
    nsd_buffer *unplaced;
    nsd_sided_buffer *sided;
} nsd_field_part;

typedef struct {
    nsd_decomposition *decomposition;
    nsd_site_format format;
    nsd_parity parity;
    nsd_field_part parts[];
} nsd_field;

/* Collective. The field starts as zero. `purpose` names it in a refusal: "a spinor field". */
nsd_status nsd_field_create(nsd_decomposition *decomposition, nsd_site_format format,
                            nsd_parity parity, const char *purpose, nsd_field **field);
void nsd_field_destroy(nsd_field *field);

/* A field's memory is a series of rows. A row is a tile, or the two that a placed field
 * interleaves.
 */
size_t nsd_field_rows(const nsd_layout *layout);
size_t nsd_row_bytes(const nsd_layout *layout, nsd_site_format format);
size_t nsd_field_bytes(const nsd_layout *layout, nsd_site_format format);

nsd_buffer *nsd_field_buffer(const nsd_field *field, unsigned domain);

/* Its two kernel arguments. A NULL field has NULL ones. */
cl_mem nsd_field_mem(const nsd_field *field, unsigned domain);
cl_mem nsd_field_map(const nsd_field *field, unsigned domain);

typedef struct {
    unsigned at[NSD_AXES]; /* global coordinates */
    unsigned rhs;
    unsigned worker; /* as in nsd_parallel_for() */
} nsd_visit;

/* A visited site's coordinates in the rank's box. */
static inline void nsd_local_site(const nsd_geometry *geometry, const nsd_visit *site,
                                  int at[NSD_AXES])
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        at[axis] = (int)(site->at[axis] - geometry->local.origin[axis]);
}

/* Gives or takes the reals of one right-hand side at a site. Runs on several threads. */
typedef void (*nsd_site_visitor)(void *context, const nsd_visit *site, double *reals);

typedef enum {
    NSD_TO_DEVICE,
    NSD_FROM_DEVICE
} nsd_direction;

/* transfer.c. Collective. Waits for the devices, then visits every site of the rank. A row of the
 * field must fit NSD_STAGING_BYTES. */
nsd_status nsd_field_transfer(const nsd_field *field, nsd_direction direction,
                              nsd_site_visitor visit, void *context);

/* The same for the first time slices of each domain, and the other sites of their tiles. */
nsd_status nsd_field_transfer_slices(const nsd_field *field, unsigned slices,
                                     nsd_direction direction, nsd_site_visitor visit,
                                     void *context);

#endif
