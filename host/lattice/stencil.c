#include "host/lattice/stencil.h"

#include "host/runtime/buffer.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/tasks.h"

#include <stdlib.h>

enum {
    SHELL_GROUP_SIZE = 128
};

/* The twin of hop.clh's. */
typedef struct {
    cl_uint parity;
    cl_float sign;
    cl_float time_factor[2];
    cl_uint cells;
} hop_settings;

static size_t task_cells(const nsd_stencil *stencil, nsd_stage stage)
{
    return stencil->layout.tiled ? stencil->group_size[stage] : stencil->layout.tile_cells;
}

static void define_fixed_shape(const nsd_shape *shape, nsd_text *source)
{
    const cl_uint *const arrays[] = {shape->extent, shape->cut, shape->block, shape->face_start,
                                     shape->face_cells};
    nsd_text_printf(source, "#define FIXED_SHAPE ");
    for (size_t i = 0; i < NSD_COUNT_OF(arrays); i++)
        nsd_text_printf(source, "{%u, %u, %u, %u}, ", arrays[i][NSD_X], arrays[i][NSD_Y],
                        arrays[i][NSD_Z], arrays[i][NSD_T]);
    nsd_text_printf(source, "%u\n", shape->first_on_side_1);
}

static void write_source(const nsd_stencil *stencil, nsd_stage stage, nsd_text *source)
{
    const nsd_layout *layout = &stencil->layout;
    const struct {
        const char *name;
        size_t value;
    } defines[] = {
        {"PRECISION", 8 * nsd_real_bytes(layout->precision)},
        {"LINK_REALS", stencil->links[0].form.reals},
        {"TILED", layout->tiled},
        {"LANES", layout->lanes},
        {"LANES_X", layout->pieces[NSD_X]},
        {"LANES_Y", layout->pieces[NSD_Y]},
        {"LANES_Z", layout->pieces[NSD_Z]},
        {"SIDES", layout->sides},
        {"SHELL", stage == NSD_SHELL},
        {"GROUP_SIZE", stencil->group_size[stage]},
        {"TASK_CELLS", task_cells(stencil, stage)},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(defines); i++)
        nsd_text_printf(source, "#define %s %zu\n", defines[i].name, defines[i].value);
    /* A CPU, a shell, or too few cells to fill a GPU, gain less than compiling each size costs. */
    if (nsd_device_get_info(stencil->device)->type != NSD_DEVICE_CPU && stage == NSD_INTERIOR &&
        layout->cells >= 1 << 13)
        define_fixed_shape(&stencil->shape, source);
    nsd_text_printf(source, "#include <nearside/lattice/%s.cl>\n",
                    stage == NSD_PACK ? "pack" : "stencil");
}

static nsd_status compile(nsd_stencil *stencil, nsd_stage stage)
{
    nsd_text source = {0};
    write_source(stencil, stage, &source);
    if (source.failed)
        free(source.chars);
    NSD_REQUIRE_MEMORY(!source.failed);
    nsd_release_kernel(stencil->kernels[stage]);
    const nsd_status status =
        nsd_kernel_build(stencil->device, source.chars, NULL, stage == NSD_PACK ? "pack" : "dslash",
                         &stencil->kernels[stage]);
    free(source.chars);
    return status;
}

/* A kernel's own limit is known only once it is compiled, for some group size. */
static nsd_status build_kernel(nsd_stencil *stencil, nsd_stage stage, unsigned group_size)
{
    size_t limit = nsd_device_get_info(stencil->device)->max_group_size;
    do {
        while (group_size > nsd_max(limit, 1))
            group_size /= 2;
        stencil->group_size[stage] = group_size;
        NSD_TRY(compile(stencil, stage));
        NSD_TRY(nsd_kernel_max_group_size(stencil->device, stencil->kernels[stage], &limit));
    } while (group_size > nsd_max(limit, 1));
    return NSD_OK;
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
    stencil->shape = nsd_shape_of(&stencil->layout, tuning.block_bytes);
    const size_t interior = nsd_interior_cells(&stencil->shape);
    stencil->cells[NSD_INTERIOR] = interior;
    stencil->cells_on_side_0[NSD_INTERIOR] = interior / 2;
    if (interior < stencil->layout.cells && !stencil->shell)
        NSD_TRY(upload_shell(stencil, stencil->layout.cells - interior));
    for (nsd_stage stage = 0; stage < NSD_STAGES; stage++) {
        const unsigned group_size = stage == NSD_INTERIOR ? tuning.group_size : SHELL_GROUP_SIZE;
        if (stencil->cells[stage] > 0)
            NSD_TRY(build_kernel(stencil, stage, stencil->layout.tiled ? group_size : 1));
    }
    return NSD_OK;
}

void nsd_stencil_release(nsd_stencil *stencil)
{
    for (int stage = 0; stage < NSD_STAGES; stage++)
        nsd_release_kernel(stencil->kernels[stage]);
    nsd_buffer_destroy(stencil->shell);
    nsd_field_release(&stencil->links[NSD_EVEN]);
    nsd_field_release(&stencil->links[NSD_ODD]);
    nsd_device_close(stencil->device);
}

static nsd_status set_field(cl_kernel kernel, unsigned *next, const nsd_field *field)
{
    cl_mem memory = nsd_field_mem(field), map = nsd_field_map(field);
    *next += 2;
    return nsd_set_args(kernel, *next - 2, (nsd_arg[]){NSD_ARG(memory), NSD_ARG(map)}, 2);
}

/* Both kernels begin with these. */
static nsd_status set_input_args(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                                 cl_mem faces, unsigned *next)
{
    cl_kernel kernel = stencil->kernels[stage];
    cl_mem shell = nsd_buffer_mem(stencil->shell);
    const hop_settings settings = {
        .parity = hop->out->parity ^ nsd_parity_of(stencil->layout.box.origin),
        .sign = hop->dagger ? -1 : 1,
        .time_factor = {stencil->time_factor[0], stencil->time_factor[1]},
        .cells = (cl_uint)stencil->cells[stage],
    };
    const nsd_arg args[] = {NSD_ARG(stencil->shape), NSD_ARG(settings), NSD_ARG(faces),
                            NSD_ARG(shell)};
    NSD_TRY(set_field(kernel, next, hop->in));
    NSD_TRY(set_field(kernel, next, &stencil->links[hop->in->parity]));
    NSD_TRY(nsd_set_args(kernel, *next, args, NSD_COUNT_OF(args)));
    *next += (unsigned)NSD_COUNT_OF(args);
    return NSD_OK;
}

static nsd_status set_output_args(const nsd_stencil *stencil, cl_kernel kernel, const nsd_hop *hop,
                                  unsigned next)
{
    const float narrow_a = (float)hop->a;
    const nsd_arg a = stencil->layout.precision == NSD_DOUBLE ? NSD_ARG(hop->a) : NSD_ARG(narrow_a);
    NSD_TRY(set_field(kernel, &next, &stencil->links[hop->out->parity]));
    NSD_TRY(set_field(kernel, &next, hop->out));
    NSD_TRY(set_field(kernel, &next, hop->addend));
    return nsd_set_args(kernel, next, &a, 1);
}

nsd_status nsd_stencil_launch(const nsd_stencil *stencil, nsd_stage stage, const nsd_hop *hop,
                              cl_mem faces, cl_event after, cl_event *done)
{
    cl_kernel kernel = stencil->kernels[stage];
    if (!kernel)
        return NSD_OK;
    unsigned next = 0;
    NSD_TRY(set_input_args(stencil, stage, hop, faces, &next));
    if (stage != NSD_PACK)
        NSD_TRY(set_output_args(stencil, kernel, hop, next));
    const nsd_tasks tasks = {
        .count = nsd_divide_up(stencil->cells[stage], task_cells(stencil, stage)),
        .group_size = stencil->group_size[stage],
        .by_side = stencil->layout.sides == 2,
        .on_side_0 = stencil->cells_on_side_0[stage] / task_cells(stencil, stage),
        .after = after,
        .done = done,
    };
    return nsd_enqueue_tasks(stencil->device, kernel, &tasks);
}
