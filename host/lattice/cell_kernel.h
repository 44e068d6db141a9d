/* A kernel that works through the cells of one layout, as cl/lattice/fields.clh sets it up. */
#ifndef NSD_LATTICE_CELL_KERNEL_H
#define NSD_LATTICE_CELL_KERNEL_H

#include "host/lattice/field.h"
#include "partition/tasks.h"

typedef struct {
    cl_kernel kernel;
    unsigned group_size;
    size_t task_items, run_cells;
    size_t cell_items; /* that cover all copies at a cell */
    bool by_side;
} nsd_cell_kernel;

typedef struct {
    const char *file; /* in cl/lattice/ */
    const char *name;
    const char *defines;  /* further lines of source; may be NULL */
    unsigned group_size;  /* for tiles; halved until the kernel can run it. 0 for the usual. */
    unsigned run_cells;   /* done in one copy before the next; 0 for a task's worth */
    unsigned item_copies; /* that an item does at once: a divisor of the layout's. 0 means 1. */
} nsd_cell_kernel_recipe;

/* Replaces the kernel that `built` may hold. */
nsd_status nsd_cell_kernel_build(nsd_device *device, const nsd_layout *layout,
                                 nsd_cell_kernel_recipe recipe, nsd_cell_kernel *built);

/* The tasks that cover `cells` in every copy, of which the first `on_side_0` are on that side. */
nsd_tasks nsd_cell_tasks(const nsd_cell_kernel *kernel, size_t cells, size_t on_side_0);

/* A field's two arguments, for NSD_SET_ARGS(). The field may be NULL. */
#define NSD_FIELD_ARGS(field)                                                                      \
    NSD_ARG((cl_mem){nsd_field_mem(field)}), NSD_ARG((cl_mem){nsd_field_map(field)})

#endif
