/* One parity of a field on one device, and its way there and back. */
#ifndef NSD_LATTICE_FIELD_H
#define NSD_LATTICE_FIELD_H

#include "host/lattice/layout.h"

#include <nearside/sides.h>

typedef struct {
    const nsd_layout *layout;
    nsd_site_form form;
    unsigned parity;
    nsd_buffer *plain; /* one of these two */
    nsd_sided_buffer *sided;
} nsd_field;

/* What nsd_field_allocate() will take. */
size_t nsd_field_bytes(const nsd_field *field);

/* For a field whose layout, form and parity are set. */
nsd_status nsd_field_allocate(nsd_device *device, nsd_field *field);
void nsd_field_release(nsd_field *field);

/* Its two kernel arguments. A NULL field has NULL ones. */
cl_mem nsd_field_mem(const nsd_field *field);
cl_mem nsd_field_map(const nsd_field *field);

typedef struct {
    unsigned at[NSD_AXES]; /* global coordinates */
    unsigned copy;
    unsigned worker; /* as in nsd_parallel_for() */
} nsd_visit;

/* Gives or takes the reals of one copy at a site. Runs on several threads. */
typedef void (*nsd_site_visitor)(void *context, const nsd_visit *site, double *reals);

typedef enum {
    NSD_TO_DEVICE,
    NSD_FROM_DEVICE
} nsd_direction;

/* Visits every site, through a host buffer of bounded size, and waits. */
nsd_status nsd_field_transfer(const nsd_field *field, nsd_direction direction,
                              nsd_site_visitor visit, void *context);

#endif
