/* A kernel that works through the cells of one layout, as cl/lattice/fields.clh sets it up. */
#ifndef NSD_LATTICE_CELL_KERNEL_H
#define NSD_LATTICE_CELL_KERNEL_H

#include "host/lattice/field.h"
#include "partition/tasks.h"

enum {
    NSD_USUAL_GROUP_SIZE = 128
};

typedef struct {
    cl_kernel kernel;
    unsigned group_size;
    size_t task_cells;
    bool by_side;
} nsd_cell_kernel;

typedef struct {
    const char *file; /* in cl/lattice/ */
    const char *name;
    unsigned link_reals;
    const char *defines; /* further lines of source; may be NULL */
    unsigned group_size; /* for tiles; halved until the kernel can run it */
} nsd_cell_kernel_recipe;

/* Replaces the kernel that `built` may hold. */
nsd_status nsd_cell_kernel_build(nsd_device *device, const nsd_layout *layout,
                                 nsd_cell_kernel_recipe recipe, nsd_cell_kernel *built);

/* The tasks that cover `cells`, of which the first `on_side_0` are on that side. */
nsd_tasks nsd_cell_tasks(const nsd_cell_kernel *kernel, size_t cells, size_t on_side_0);

/* A field's two arguments, for NSD_SET_ARGS(). The field may be NULL. */
#define NSD_FIELD_ARGS(field)                                                                      \
    NSD_ARG((cl_mem){nsd_field_mem(field)}), NSD_ARG((cl_mem){nsd_field_map(field)})

#endif
