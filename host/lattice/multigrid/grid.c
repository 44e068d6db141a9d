#include "host/lattice/multigrid/grid.h"

#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nsd_status allocate_parts(const nsd_decomposition *decomposition, size_t bytes,
                                 nsd_dense_array *array)
{
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        nsd_device *device = decomposition->domains[i].device;
        NSD_TRY(nsd_device_require_room(device, bytes, bytes, "multigrid"));
        NSD_TRY(nsd_buffer_create(device, bytes, &array->parts[i]));
    }
    return NSD_OK;
}

nsd_status nsd_dense_create(const nsd_decomposition *decomposition, size_t length, unsigned count,
                            nsd_dense_array *array)
{
    array->length = length;
    return nsd_agreed(decomposition->geometry.comm,
                      allocate_parts(decomposition, count * length * sizeof(float complex), array));
}

void nsd_dense_release(nsd_dense_array *array)
{
    for (unsigned i = 0; i < NSD_MAX_DOMAINS; i++)
        nsd_buffer_destroy(array->parts[i]);
    *array = (nsd_dense_array){0};
}

static nsd_box box_of_blocks(nsd_box box, const unsigned block[NSD_AXES])
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        box.origin[axis] /= block[axis];
        box.extent[axis] /= block[axis];
    }
    return box;
}

/* A coarse layout has no lanes, sides or list of boundary cells. */
static nsd_status coarsen(const nsd_decomposition *finer, const unsigned block[NSD_AXES],
                          nsd_decomposition **made)
{
    nsd_decomposition *coarse = *made =
        calloc(1, sizeof *coarse + finer->domain_count * sizeof(nsd_domain));
    NSD_REQUIRE_MEMORY(coarse);
    coarse->geometry = finer->geometry;
    coarse->geometry.local = box_of_blocks(finer->geometry.local, block);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        coarse->geometry.extent[axis] /= block[axis];
    coarse->placement = finer->placement == NSD_PLACE_SIDES ? NSD_PLACE_OFF : finer->placement;
    memcpy(coarse->partition_grid, finer->partition_grid, sizeof coarse->partition_grid);
    coarse->self_exchange = finer->self_exchange;
    coarse->references = 1;
    for (unsigned i = 0; i < finer->domain_count; i++) {
        const nsd_layout *fine = &finer->domains[i].layout;
        nsd_domain *domain = &coarse->domains[coarse->domain_count++];
        domain->device = nsd_device_retain(finer->domains[i].device);
        domain->layout = (nsd_layout){.box = box_of_blocks(fine->box, block),
                                      .tiled = fine->tiled,
                                      .swaps_faces = fine->swaps_faces};
        memcpy(domain->layout.cut, fine->cut, sizeof fine->cut);
        NSD_TRY(nsd_layout_complete(&domain->layout, 1));
    }
    return NSD_OK;
}

/* A wide tile saves loads, until the registers run out or too few items are left to fill a GPU. */
static unsigned choose_columns(const nsd_coarse_grid *grid)
{
    const nsd_domain *domain = &grid->decomposition->domains[0];
    const nsd_device *device = domain->device;
    const size_t enough =
        device->traits.on_host ? 0 : device->info.compute_units * device->traits.resident_items / 8;
    const size_t items = grid->cells * nsd_site_quads(grid) * grid->sizes.rhs;
    unsigned columns = domain->layout.tiled ? 4 : 6;
    while (columns > 1 && (grid->sizes.rhs % columns != 0 || items / columns < enough))
        columns--;
    return columns;
}

static nsd_status build_domain(nsd_coarse_grid *grid, const nsd_decomposition *finer,
                               unsigned index)
{
    static const char *const names[NSD_MG_KERNELS] = {
        "multiply",    "hop",          "pack_faces", "put_columns",    "eliminate",
        "dots",        "find_factors", "update",     "restrict_field", "prolong_field",
        "get_vectors", "put_vectors",  "overlaps",   "project_out"};
    const nsd_domain *domain = &grid->decomposition->domains[index];
    nsd_grid_domain *own = &grid->domains[index];
    own->blocking.fine_corner = nsd_parity_of(finer->domains[index].layout.box.origin);
    own->blocking.fine_rows = grid->sizes.fine_rows;
    memcpy(own->blocking.origin, domain->layout.box.origin, sizeof own->blocking.origin);
    memcpy(own->blocking.block, grid->sizes.block, sizeof own->blocking.block);
    char defines[64];
    snprintf(defines, sizeof defines, "#define VECTORS %u\n#define COLUMNS %u", grid->sizes.vectors,
             grid->columns);
    for (int k = 0; k < NSD_MG_KERNELS; k++) {
        const nsd_cell_kernel_recipe recipe = {
            .file = k < NSD_MG_RESTRICT ? "multigrid_coarse.cl" : "multigrid_transfer.cl",
            .name = names[k],
            .defines = defines};
        NSD_TRY(nsd_cell_kernel_build(domain, nsd_spinor_format(NSD_SINGLE, grid->sizes.rhs),
                                      recipe, &own->kernels[k]));
    }
    return NSD_OK;
}

static nsd_status create_here(const nsd_decomposition *finer, nsd_coarse_grid *grid)
{
    NSD_TRY(coarsen(finer, grid->sizes.block, &grid->decomposition));
    grid->cells = grid->decomposition->domains[0].layout.cells;
    grid->fine_cells = grid->cells * nsd_volume(grid->sizes.block);
    grid->columns = choose_columns(grid);
    grid->domains = calloc(finer->domain_count, sizeof *grid->domains);
    NSD_REQUIRE_MEMORY(grid->domains);
    for (unsigned i = 0; i < finer->domain_count; i++)
        NSD_TRY(build_domain(grid, finer, i));
    return NSD_OK;
}

nsd_status nsd_coarse_grid_create(nsd_decomposition *finest, const nsd_decomposition *finer,
                                  nsd_grid_sizes sizes, nsd_coarse_grid *grid)
{
    *grid = (nsd_coarse_grid){.sizes = sizes, .finest = finest};
    return nsd_agreed(finer->geometry.comm, create_here(finer, grid));
}

void nsd_coarse_grid_release(nsd_coarse_grid *grid)
{
    for (unsigned i = 0; grid->domains && i < grid->decomposition->domain_count; i++)
        for (int k = 0; k < NSD_MG_KERNELS; k++)
            nsd_release_kernel(grid->domains[i].kernels[k].kernel);
    free(grid->domains);
    nsd_decomposition_release(grid->decomposition);
}

static nsd_status set_argument(cl_kernel kernel, unsigned domain, const nsd_grid_arg *arg,
                               unsigned *place)
{
    if (arg->value.size)
        return nsd_set_args(kernel, (*place)++, &arg->value, 1);
    const nsd_dense_array *array = arg->field.array;
    cl_mem memory = array ? nsd_buffer_mem(array->parts[domain]) : NULL;
    const cl_ulong offset = array ? arg->field.index * array->length : 0;
    *place += 2;
    return nsd_set_args(kernel, *place - 2, (nsd_arg[]){NSD_ARG(memory), NSD_ARG(offset)}, 2);
}

nsd_status nsd_grid_launch(const nsd_coarse_grid *grid, const nsd_stage_launch *stage,
                           nsd_grid_job job)
{
    const nsd_grid_domain *own = &grid->domains[stage->domain];
    const nsd_cell_kernel *kernel = &own->kernels[job.kernel];
    NSD_REQUIRE(job.items <= INT32_MAX, NSD_UNSUPPORTED,
                "a domain is too large for multigrid: use more ranks");
    const cl_uint items = (cl_uint)job.items;
    NSD_TRY(NSD_SET_ARGS(kernel->kernel, NSD_ARG(kernel->shape), NSD_ARG(own->blocking),
                         NSD_ARG(items)));
    unsigned place = 3;
    for (size_t i = 0; i < job.count; i++)
        NSD_TRY(set_argument(kernel->kernel, stage->domain, &job.args[i], &place));
    const nsd_tasks tasks = {.count = nsd_divide_up(items, kernel->task_items),
                             .group_size = kernel->group_size,
                             .after = stage->after,
                             .done = stage->done};
    return nsd_enqueue_tasks(kernel->domain->device, kernel->kernel, &tasks);
}

nsd_status nsd_grid_run(const nsd_coarse_grid *grid, nsd_grid_job job)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < grid->decomposition->domain_count && status == NSD_OK; i++)
        status = nsd_grid_launch(grid, &(nsd_stage_launch){.domain = i}, job);
    return nsd_defer_failure(grid->finest, status);
}
