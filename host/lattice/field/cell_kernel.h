/* A kernel that works through the cells of one domain, as cl/lattice/fields.clh sets it up. */
#ifndef NSD_LATTICE_CELL_KERNEL_H
#define NSD_LATTICE_CELL_KERNEL_H

#include "host/lattice/field/field.h"
#include "host/lattice/field/shape.h"
#include "partition/tasks.h"

typedef struct {
    const nsd_domain *domain;
    cl_kernel kernel;
    nsd_shape shape;
    unsigned group_size;
    size_t task_items, run_cells;
    size_t cell_items; /* that cover all right-hand sides at a cell */
} nsd_cell_kernel;

typedef struct {
    const char *file; /* in cl/lattice/ */
    const char *name;
    const char *defines; /* further lines of source; may be NULL */
    unsigned group_size; /* for tiles; halved until the kernel can run it. 0 for the usual. */
    unsigned run_cells;  /* done for one right-hand side before the next; 0 for a task's worth */
    unsigned item_rhs;   /* that an item does at once: a divisor of the format's. 0 means 1. */
    nsd_site_order order;
} nsd_cell_kernel_recipe;

/* For fields of `format`. Replaces the kernel that `built` may hold. */
nsd_status nsd_cell_kernel_build(const nsd_domain *domain, nsd_site_format format,
                                 nsd_cell_kernel_recipe recipe, nsd_cell_kernel *built);

/* The compiler options that it uses on this device, or NULL. */
const char *nsd_cell_kernel_options(const nsd_device *device, nsd_precision precision);

/* The tasks that cover `cells`, of which the first `on_side_0` are on that side. */
nsd_tasks nsd_cell_tasks(const nsd_cell_kernel *kernel, size_t cells, size_t on_side_0);

/* The tasks that cover the whole domain. Successive ones take the right-hand sides in turn. */
nsd_tasks nsd_domain_tasks(const nsd_cell_kernel *kernel);

/* Runs a kernel on the whole domain. Its parameters are the shape, the number of cells, and these.
 */
#define NSD_LAUNCH_CELLS(kernel, ...)                                                              \
    nsd_launch_cells(kernel, (const nsd_arg[]){__VA_ARGS__},                                       \
                     sizeof((const nsd_arg[]){__VA_ARGS__}) / sizeof(nsd_arg))

nsd_status nsd_launch_cells(const nsd_cell_kernel *kernel, const nsd_arg *args, size_t count);

/* The two arguments for a field, which may be NULL, in a domain. */
#define NSD_FIELD_ARGS(field, domain)                                                              \
    NSD_ARG((cl_mem){nsd_field_mem(field, domain)}), NSD_ARG((cl_mem){nsd_field_map(field, domain)})

#endif
