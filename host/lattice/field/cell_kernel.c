#include "host/lattice/field/cell_kernel.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <stdlib.h>

enum {
    USUAL_GROUP_SIZE = 128
};

static void write_source(nsd_site_format format, const nsd_cell_kernel_recipe *recipe,
                         const nsd_cell_kernel *built, nsd_text *source)
{
    const nsd_layout *layout = &built->domain->layout;
    const nsd_device *device = built->domain->device;
    const struct {
        const char *name;
        size_t value;
    } defines[] = {
        {"PRECISION", nsd_precision_bits(format.precision)},
        {"FP64", device->info.fp64},
        {"LOSES_STRUCT_STORES", device->traits.loses_struct_stores},
        {"SUB_GROUP_SIZE", device->traits.stencil_sub_group},
        {"SERIAL_AXES", device->traits.double_stencil_serial && format.precision == NSD_DOUBLE},
        {"TILED", layout->tiled},
        {"LANES", layout->lanes},
        {"LANES_X", layout->pieces[NSD_X]},
        {"LANES_Y", layout->pieces[NSD_Y]},
        {"LANES_Z", layout->pieces[NSD_Z]},
        {"SIDES", layout->sides},
        {"GROUP_SIZE", built->group_size},
        {"TASK_ITEMS", built->task_items},
        {"ITEM_RHS", format.rhs / built->cell_items},
        {"RUN_CELLS", built->run_cells},
        {"READS_ONCE", layout->tiled && format.rhs == 1},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(defines); i++)
        nsd_text_printf(source, "#define %s %zu\n", defines[i].name, defines[i].value);
    nsd_text_printf(source, "%s\n#include <nearside/lattice/%s>\n",
                    recipe->defines ? recipe->defines : "", recipe->file);
}

const char *nsd_cell_kernel_options(const nsd_device *device, nsd_precision precision)
{
    const nsd_traits *traits = &device->traits;
    return precision == NSD_DOUBLE && traits->double_stencil_options
               ? traits->double_stencil_options
               : traits->lattice_options;
}

static nsd_status compile(nsd_site_format format, const nsd_cell_kernel_recipe *recipe,
                          nsd_cell_kernel *built)
{
    nsd_text source = {0};
    write_source(format, recipe, built, &source);
    if (source.failed)
        free(source.chars);
    NSD_REQUIRE_MEMORY(!source.failed);
    nsd_release_kernel(built->kernel);
    built->kernel = NULL;
    nsd_device *device = built->domain->device;
    const char *options = nsd_cell_kernel_options(device, format.precision);
    const nsd_status status =
        nsd_kernel_build(device, source.chars, options, recipe->name, &built->kernel);
    free(source.chars);
    return status;
}

/* A kernel's own limit is known only once it is compiled, for some group size. */
nsd_status nsd_cell_kernel_build(const nsd_domain *domain, nsd_site_format format,
                                 nsd_cell_kernel_recipe recipe, nsd_cell_kernel *built)
{
    const nsd_layout *layout = &domain->layout;
    size_t limit = nsd_device_get_info(domain->device)->max_group_size;
    const unsigned wanted = recipe.group_size ? recipe.group_size : USUAL_GROUP_SIZE;
    built->group_size = layout->tiled ? wanted : 1;
    built->cell_items = format.rhs / nsd_max(recipe.item_rhs, 1);
    built->domain = domain;
    built->shape = nsd_shape_of(layout, format, recipe.order);
    do {
        while (built->group_size > nsd_max(limit, 1))
            built->group_size /= 2;
        built->task_items = layout->tiled ? built->group_size : layout->tile_cells;
        built->run_cells = recipe.run_cells ? recipe.run_cells : built->task_items;
        NSD_TRY(compile(format, &recipe, built));
        NSD_TRY(nsd_kernel_max_group_size(domain->device, built->kernel, &limit));
    } while (built->group_size > nsd_max(limit, 1));
    return NSD_OK;
}

nsd_tasks nsd_cell_tasks(const nsd_cell_kernel *kernel, size_t cells, size_t on_side_0)
{
    const size_t run_items = kernel->run_cells * kernel->cell_items;
    const size_t items = nsd_divide_up(cells, kernel->run_cells) * run_items;
    return (nsd_tasks){.count = nsd_divide_up(items, kernel->task_items),
                       .group_size = kernel->group_size,
                       .by_side = kernel->domain->layout.sides == 2,
                       .on_side_0 = on_side_0 / kernel->run_cells * run_items / kernel->task_items};
}

nsd_tasks nsd_domain_tasks(const nsd_cell_kernel *kernel)
{
    const nsd_layout *layout = &kernel->domain->layout;
    return nsd_cell_tasks(kernel, layout->cells, layout->first_on_side_1);
}

nsd_status nsd_launch_cells(const nsd_cell_kernel *kernel, const nsd_arg *args, size_t count)
{
    const cl_uint cells = (cl_uint)kernel->domain->layout.cells;
    NSD_TRY(NSD_SET_ARGS(kernel->kernel, NSD_ARG(kernel->shape), NSD_ARG(cells)));
    NSD_TRY(nsd_set_args(kernel->kernel, 2, args, count));
    const nsd_tasks tasks = nsd_domain_tasks(kernel);
    return nsd_enqueue_tasks(kernel->domain->device, kernel->kernel, &tasks);
}
