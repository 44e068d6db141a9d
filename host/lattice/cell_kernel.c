#include "host/lattice/cell_kernel.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <stdlib.h>

enum {
    USUAL_GROUP_SIZE = 128
};

static void write_source(const nsd_layout *layout, const nsd_cell_kernel_recipe *recipe,
                         const nsd_cell_kernel *built, nsd_text *source)
{
    const struct {
        const char *name;
        size_t value;
    } defines[] = {
        {"PRECISION", nsd_precision_bits(layout->precision)},
        {"TILED", layout->tiled},
        {"LANES", layout->lanes},
        {"LANES_X", layout->pieces[NSD_X]},
        {"LANES_Y", layout->pieces[NSD_Y]},
        {"LANES_Z", layout->pieces[NSD_Z]},
        {"SIDES", layout->sides},
        {"GROUP_SIZE", built->group_size},
        {"TASK_ITEMS", built->task_items},
        {"ITEM_COPIES", layout->copies / built->cell_items},
        {"RUN_CELLS", built->run_cells},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(defines); i++)
        nsd_text_printf(source, "#define %s %zu\n", defines[i].name, defines[i].value);
    nsd_text_printf(source, "%s\n#include <nearside/lattice/%s>\n",
                    recipe->defines ? recipe->defines : "", recipe->file);
}

static nsd_status compile(nsd_device *device, const nsd_layout *layout,
                          const nsd_cell_kernel_recipe *recipe, nsd_cell_kernel *built)
{
    nsd_text source = {0};
    write_source(layout, recipe, built, &source);
    if (source.failed)
        free(source.chars);
    NSD_REQUIRE_MEMORY(!source.failed);
    nsd_release_kernel(built->kernel);
    const nsd_status status =
        nsd_kernel_build(device, source.chars, NULL, recipe->name, &built->kernel);
    free(source.chars);
    return status;
}

/* A kernel's own limit is known only once it is compiled, for some group size. */
nsd_status nsd_cell_kernel_build(nsd_device *device, const nsd_layout *layout,
                                 nsd_cell_kernel_recipe recipe, nsd_cell_kernel *built)
{
    size_t limit = nsd_device_get_info(device)->max_group_size;
    const unsigned wanted = recipe.group_size ? recipe.group_size : USUAL_GROUP_SIZE;
    built->group_size = layout->tiled ? wanted : 1;
    built->cell_items = layout->copies / nsd_max(recipe.item_copies, 1);
    built->by_side = layout->sides == 2;
    do {
        while (built->group_size > nsd_max(limit, 1))
            built->group_size /= 2;
        built->task_items = layout->tiled ? built->group_size : layout->tile_cells;
        built->run_cells = recipe.run_cells ? recipe.run_cells : built->task_items;
        NSD_TRY(compile(device, layout, &recipe, built));
        NSD_TRY(nsd_kernel_max_group_size(device, built->kernel, &limit));
    } while (built->group_size > nsd_max(limit, 1));
    return NSD_OK;
}

nsd_tasks nsd_cell_tasks(const nsd_cell_kernel *kernel, size_t cells, size_t on_side_0)
{
    const size_t run_items = kernel->run_cells * kernel->cell_items;
    const size_t items = nsd_divide_up(cells, kernel->run_cells) * run_items;
    return (nsd_tasks){.count = nsd_divide_up(items, kernel->task_items),
                       .group_size = kernel->group_size,
                       .by_side = kernel->by_side,
                       .on_side_0 = on_side_0 / kernel->run_cells * run_items / kernel->task_items};
}
