#include "host/lattice/dirac/stencil.h"

#include "host/runtime/device.h"
#include "host/runtime/text.h"

#include <stdlib.h>
#include <string.h>

static void print_axes(nsd_text *defines, const unsigned values[NSD_AXES])
{
    nsd_text_printf(defines, "{%u, %u, %u, %u}, ", values[NSD_X], values[NSD_Y], values[NSD_Z],
                    values[NSD_T]);
}

/* The blocks and bricks of a merged kernel cover the whole box, as if it were not cut. */
static nsd_shape shape_in_order(const nsd_stencil *stencil, nsd_site_order order)
{
    const nsd_layout *layout = &stencil->domain->layout;
    nsd_layout visited = *layout;
    if (stencil->merged)
        memset(visited.cut, 0, sizeof visited.cut);
    nsd_shape shape = nsd_shape_of(&visited, stencil->format, order);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        shape.cut[axis] = layout->cut[axis];
    return shape;
}

static void define_fixed_shape(const nsd_stencil *stencil, const nsd_stencil_tuning *tuning,
                               nsd_text *defines)
{
    const nsd_shape shape = shape_in_order(stencil, tuning->orders[0]);
    const unsigned *const arrays[] = {shape.extent, shape.cut,        shape.brick,
                                      shape.block,  shape.face_start, shape.face_cells};
    nsd_text_printf(defines, "#define FIXED_SHAPE ");
    for (size_t i = 0; i < NSD_COUNT_OF(arrays); i++)
        print_axes(defines, arrays[i]);
    nsd_text_printf(defines, "%u, %u\n#define ORDER_COUNT %u\n#define FIXED_ORDERS ",
                    shape.first_on_side_1, shape.rhs_count, tuning->order_count);
    for (unsigned i = 0; i < tuning->order_count; i++) {
        const nsd_shape ordered = shape_in_order(stencil, tuning->orders[i]);
        nsd_text_printf(defines, "{");
        print_axes(defines, ordered.brick);
        print_axes(defines, ordered.block);
        nsd_text_printf(defines, "}, ");
    }
    nsd_text_printf(defines, "\n");
}

static nsd_status build_stage(nsd_stencil *stencil, nsd_stage stage, nsd_stencil_tuning tuning)
{
    const nsd_domain *domain = stencil->domain;
    const bool packs = stage == NSD_PACK, is_main = stage == nsd_main_stage(stencil);
    nsd_text defines = {0};
    nsd_text_printf(&defines, "#define LINK_REALS %u\n", stencil->links[0]->format.reals);
    if (!packs)
        nsd_text_printf(&defines, "#define INTERIOR %d\n#define BOUNDARY %d\n#define EPILOGUE %d\n",
                        is_main, stage == NSD_BOUNDARY, stencil->epilogue);
    /* The boundary, and too few cells to fill a GPU, gain less than compiling each size costs. */
    if (domain->device->traits.specialize_kernels && is_main && domain->layout.cells >= 1 << 13)
        define_fixed_shape(stencil, &tuning, &defines);
    if (defines.failed)
        free(defines.chars);
    NSD_REQUIRE_MEMORY(!defines.failed);
    const nsd_cell_kernel_recipe recipe = {.file = packs ? "pack.cl" : "stencil.cl",
                                           .name = packs ? "pack" : "dslash",
                                           .defines = defines.chars,
                                           .group_size = tuning.group_size,
                                           .run_cells = tuning.run_cells,
                                           .item_rhs = tuning.item_rhs};
    const nsd_status status =
        nsd_cell_kernel_build(domain, stencil->format, recipe, &stencil->kernels[stage]);
    stencil->kernels[stage].shape = shape_in_order(stencil, tuning.orders[tuning.order]);
    stencil->kernels[stage].shape.order = tuning.order;
    free(defines.chars);
    return status;
}

static size_t cells_of(const nsd_stencil *stencil, nsd_stage stage)
{
    const nsd_domain *domain = stencil->domain;
    if (stencil->merged && stage != NSD_PACK)
        return stage == NSD_BOUNDARY ? domain->layout.cells : 0;
    return stage == NSD_INTERIOR ? domain->layout.cells - domain->boundary_cells
                                 : domain->boundary_cells;
}

nsd_status nsd_stencil_build(nsd_stencil *stencil, nsd_stencil_tuning tuning)
{
    const nsd_stencil_tuning untuned = {.orders = &(nsd_site_order){0}, .order_count = 1};
    for (nsd_stage stage = 0; stage < NSD_STAGES; stage++)
        if (cells_of(stencil, stage) > 0)
            NSD_TRY(
                build_stage(stencil, stage, stage == nsd_main_stage(stencil) ? tuning : untuned));
    return NSD_OK;
}

void nsd_stencil_release(nsd_stencil *stencil)
{
    for (int stage = 0; stage < NSD_STAGES; stage++)
        nsd_release_kernel(stencil->kernels[stage].kernel);
}

static nsd_tasks tasks_of(const nsd_stencil *stencil, nsd_stage stage)
{
    const size_t cells = cells_of(stencil, stage);
    if (cells == 0)
        return (nsd_tasks){0};
    return nsd_cell_tasks(&stencil->kernels[stage], cells,
                          stage == NSD_INTERIOR ? cells / 2 : stencil->domain->boundary_on_side_0);
}

/* As cl/lattice/epilogue.clh stores them. */
static size_t sums_of(const nsd_stencil *stencil, nsd_stage stage)
{
    const size_t tasks = tasks_of(stencil, stage).count, rhs = stencil->format.rhs;
    return tasks && stencil->domain->layout.tiled ? tasks * rhs / stencil->kernels[stage].cell_items
                                                  : tasks * rhs;
}

size_t nsd_stencil_sums(const nsd_stencil *stencil)
{
    return sums_of(stencil, NSD_INTERIOR) + sums_of(stencil, NSD_BOUNDARY);
}

/* These follow the `first` arguments, which the packing kernel has too. */
static nsd_status set_output_args(const nsd_stencil *stencil, const nsd_hop *hop,
                                  const nsd_stage_launch *launch, unsigned first)
{
    const unsigned domain = launch->domain;
    const bool is_double = stencil->format.precision == NSD_DOUBLE;
    const float a = (float)hop->a, b = (float)hop->b;
    cl_mem sums = hop->sums ? nsd_buffer_mem(hop->vectors->domains[domain].task_sums) : NULL;
    cl_mem scalars = hop->row ? nsd_buffer_mem(hop->vectors->domains[domain].scalars) : NULL;
    const nsd_epilogue_flags flags = {
        hop->clover_on_addend, hop->adds_to_out,
        launch->stage == NSD_BOUNDARY ? (unsigned)sums_of(stencil, NSD_INTERIOR) : 0, hop->row,
        nsd_bits_of(hop->skipped)};
    const nsd_arg args[] = {NSD_FIELD_ARGS(stencil->links[hop->out->parity], domain),
                            NSD_FIELD_ARGS(hop->out, domain),
                            NSD_FIELD_ARGS(hop->addend, domain),
                            NSD_FIELD_ARGS(hop->clover, domain),
                            NSD_FIELD_ARGS(hop->other, domain),
                            NSD_ARG(scalars),
                            NSD_ARG(sums),
                            is_double ? NSD_ARG(hop->a) : NSD_ARG(a),
                            is_double ? NSD_ARG(hop->b) : NSD_ARG(b),
                            NSD_ARG(flags)};
    return nsd_set_args(stencil->kernels[launch->stage].kernel, first, args, NSD_COUNT_OF(args));
}

nsd_status nsd_stencil_launch(const nsd_stencil *stencil, const nsd_hop *hop,
                              const nsd_stage_launch *launch)
{
    const nsd_domain *domain = stencil->domain;
    const nsd_cell_kernel *kernel = &stencil->kernels[launch->stage];
    if (!kernel->kernel)
        return NSD_OK;
    cl_mem boundary = nsd_buffer_mem(domain->boundary);
    const nsd_hop_settings settings = {
        .parity = hop->out->parity ^ nsd_parity_of(domain->layout.box.origin),
        .sign = hop->dagger ? -1 : 1,
        .time_factor = {stencil->time_factor[0], stencil->time_factor[1]},
        .cells = (unsigned)cells_of(stencil, launch->stage),
        /* Launches alternate their direction, which two in each hop would undo. */
        .reversed = domain->layout.tiled && stencil->merged && stencil->merged->turn,
    };
    const nsd_arg args[] = {NSD_FIELD_ARGS(hop->in, launch->domain),
                            NSD_FIELD_ARGS(stencil->links[hop->in->parity], launch->domain),
                            NSD_ARG(kernel->shape),
                            NSD_ARG(settings),
                            NSD_ARG(launch->faces),
                            NSD_ARG(boundary)};
    NSD_TRY(nsd_set_args(kernel->kernel, 0, args, NSD_COUNT_OF(args)));
    if (launch->stage != NSD_PACK)
        NSD_TRY(set_output_args(stencil, hop, launch, NSD_COUNT_OF(args)));
    nsd_tasks tasks = tasks_of(stencil, launch->stage);
    tasks.groups_per_unit = launch->stage == nsd_main_stage(stencil) ? stencil->groups_per_unit : 0;
    tasks.after = launch->after;
    tasks.done = launch->done;
    return nsd_enqueue_tasks(domain->device, kernel->kernel, &tasks);
}
