#include "host/lattice/stencil.h"

#include "host/runtime/buffer.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <stdlib.h>

/* The twins of hop.clh's and ending.clh's. */
typedef struct {
    cl_uint parity;
    cl_float sign;
    cl_float time_factor[2];
    cl_uint cells;
} hop_settings;

typedef struct {
    cl_uint clover_on_addend;
    cl_uint adds_to_out;
    cl_uint first_sum;
} ending_flags;

static void print_axes(nsd_text *defines, const cl_uint values[NSD_AXES])
{
    nsd_text_printf(defines, "{%u, %u, %u, %u}, ", values[NSD_X], values[NSD_Y], values[NSD_Z],
                    values[NSD_T]);
}

static void define_fixed_shape(const nsd_layout *layout, const nsd_stencil_tuning *tuning,
                               nsd_text *defines)
{
    const nsd_shape shape = nsd_shape_of(layout, &tuning->orders[0]);
    const cl_uint *const arrays[] = {shape.extent, shape.cut,        shape.brick,
                                     shape.block,  shape.face_start, shape.face_cells};
    nsd_text_printf(defines, "#define FIXED_SHAPE ");
    for (size_t i = 0; i < NSD_COUNT_OF(arrays); i++)
        print_axes(defines, arrays[i]);
    nsd_text_printf(defines, "%u, %u\n#define ORDER_COUNT %u\n#define FIXED_ORDERS ",
                    shape.first_on_side_1, shape.copies, tuning->order_count);
    for (unsigned i = 0; i < tuning->order_count; i++) {
        const nsd_shape ordered = nsd_shape_of(layout, &tuning->orders[i]);
        nsd_text_printf(defines, "{");
        print_axes(defines, ordered.brick);
        print_axes(defines, ordered.block);
        nsd_text_printf(defines, "}, ");
    }
    nsd_text_printf(defines, "\n");
}

static nsd_status build_stage(nsd_stencil *stencil, nsd_stage stage, nsd_stencil_tuning tuning)
{
    const bool packs = stage == NSD_PACK;
    nsd_text defines = {0};
    nsd_text_printf(&defines, "#define LINK_REALS %u\n#define LINKS_ONCE %d\n",
                    stencil->links[0].form.reals,
                    stencil->layout.tiled && stencil->layout.copies == 1);
    if (!packs)
        nsd_text_printf(&defines, "#define SHELL %d\n#define ENDING %d\n", stage == NSD_SHELL,
                        stencil->ending);
    /* A CPU, a shell, or too few cells to fill a GPU, gain less than compiling each size costs. */
    if (nsd_device_get_info(stencil->device)->type != NSD_DEVICE_CPU && stage == NSD_INTERIOR &&
        stencil->layout.cells >= 1 << 13)
        define_fixed_shape(&stencil->layout, &tuning, &defines);
    if (defines.failed)
        free(defines.chars);
    NSD_REQUIRE_MEMORY(!defines.failed);
    const nsd_cell_kernel_recipe recipe = {packs ? "pack.cl" : "stencil.cl",
                                           packs ? "pack" : "dslash",
                                           defines.chars,
                                           tuning.group_size,
                                           tuning.run_cells,
                                           tuning.item_copies};
    const nsd_status status =
        nsd_cell_kernel_build(stencil->device, &stencil->layout, recipe, &stencil->kernels[stage]);
    free(defines.chars);
    return status;
}

static nsd_status upload_shell(nsd_stencil *stencil, size_t count)
{
    cl_uint *cells;
    NSD_TRY(nsd_host_allocate(count * sizeof *cells, "the halo's sites", (void **)&cells));
    nsd_list_shell(&stencil->shape, cells);
    size_t on_side_0 = 0;
    while (on_side_0 < count && cells[on_side_0] < stencil->shape.first_on_side_1)
        on_side_0++;
    stencil->cells[NSD_PACK] = stencil->cells[NSD_SHELL] = count;
    stencil->cells_on_side_0[NSD_PACK] = stencil->cells_on_side_0[NSD_SHELL] = on_side_0;
    const nsd_status status =
        nsd_buffer_create_from(stencil->device, count * sizeof *cells, cells, &stencil->shell);
    free(cells);
    return status;
}

nsd_status nsd_stencil_build(nsd_stencil *stencil, nsd_stencil_tuning tuning)
{
    stencil->shape = nsd_shape_of(&stencil->layout, &tuning.orders[tuning.order]);
    stencil->shape.order = tuning.order;
    const size_t interior = nsd_interior_cells(&stencil->shape);
    stencil->cells[NSD_INTERIOR] = interior;
    stencil->cells_on_side_0[NSD_INTERIOR] = interior / 2;
    if (interior < stencil->layout.cells && !stencil->shell)
        NSD_TRY(upload_shell(stencil, stencil->layout.cells - interior));
    for (nsd_stage stage = 0; stage < NSD_STAGES; stage++)
        if (stencil->cells[stage] > 0)
            NSD_TRY(build_stage(stencil, stage,
                                stage == NSD_INTERIOR ? tuning : (nsd_stencil_tuning){0}));
    return NSD_OK;
}

void nsd_stencil_release(nsd_stencil *stencil)
{
    for (int stage = 0; stage < NSD_STAGES; stage++)
        nsd_release_kernel(stencil->kernels[stage].kernel);
    nsd_buffer_destroy(stencil->shell);
    nsd_field_release(&stencil->links[NSD_EVEN]);
    nsd_field_release(&stencil->links[NSD_ODD]);
    nsd_device_close(stencil->device);
}

static nsd_tasks tasks_of(const nsd_stencil *stencil, nsd_stage stage)
{
    if (stencil->cells[stage] == 0)
        return (nsd_tasks){0};
    return nsd_cell_tasks(&stencil->kernels[stage], stencil->cells[stage],
                          stencil->cells_on_side_0[stage]);
}

size_t nsd_stencil_sums(const nsd_stencil *stencil)
{
    return tasks_of(stencil, NSD_INTERIOR).count + tasks_of(stencil, NSD_SHELL).count;
}

/* These follow the `first` arguments, which the packing kernel has too. */
static nsd_status set_output_args(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                                  unsigned first)
{
    const bool wide = stencil->layout.precision == NSD_DOUBLE;
    const float narrow_a = (float)hop->terms.a, narrow_b = (float)hop->terms.b;
    const ending_flags flags = {hop->terms.clover_on_addend, hop->terms.adds_to_out,
                                stage == NSD_SHELL ? (cl_uint)tasks_of(stencil, NSD_INTERIOR).count
                                                   : 0};
    const nsd_arg args[] = {NSD_FIELD_ARGS(&stencil->links[hop->out->parity]),
                            NSD_FIELD_ARGS(hop->out),
                            NSD_FIELD_ARGS(hop->addend),
                            NSD_FIELD_ARGS(hop->clover),
                            NSD_ARG(hop->sums),
                            wide ? NSD_ARG(hop->terms.a) : NSD_ARG(narrow_a),
                            wide ? NSD_ARG(hop->terms.b) : NSD_ARG(narrow_b),
                            NSD_ARG(flags)};
    return nsd_set_args(stencil->kernels[stage].kernel, first, args, NSD_COUNT_OF(args));
}

nsd_status nsd_stencil_launch(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                              cl_mem faces, cl_event after, cl_event *done)
{
    cl_kernel kernel = stencil->kernels[stage].kernel;
    if (!kernel)
        return NSD_OK;
    cl_mem shell = nsd_buffer_mem(stencil->shell);
    const hop_settings settings = {
        .parity = hop->out->parity ^ nsd_parity_of(stencil->layout.box.origin),
        .sign = hop->terms.dagger ? -1 : 1,
        .time_factor = {stencil->time_factor[0], stencil->time_factor[1]},
        .cells = (cl_uint)stencil->cells[stage],
    };
    const nsd_arg args[] = {
        NSD_FIELD_ARGS(hop->in), NSD_FIELD_ARGS(&stencil->links[hop->in->parity]),
        NSD_ARG(stencil->shape), NSD_ARG(settings),
        NSD_ARG(faces),          NSD_ARG(shell)};
    NSD_TRY(nsd_set_args(kernel, 0, args, NSD_COUNT_OF(args)));
    if (stage != NSD_PACK)
        NSD_TRY(set_output_args(stencil, stage, hop, NSD_COUNT_OF(args)));
    nsd_tasks tasks = tasks_of(stencil, stage);
    tasks.after = after;
    tasks.done = done;
    return nsd_enqueue_tasks(stencil->device, kernel, &tasks);
}
