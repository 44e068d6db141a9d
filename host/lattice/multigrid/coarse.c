#include "host/lattice/multigrid/coarse.h"

#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_CHUNKS = 16, /* into which a dot product divides a domain */
    MIN_CHUNK_CELLS = 32
};

static const nsd_dense none = {0};

typedef struct {
    const nsd_coarse_level *coarse;
    const nsd_coarse_hop *hop;
} hop_context;

static size_t field_quads(const nsd_coarse_level *coarse)
{
    return coarse->pool.length / 4;
}

static nsd_status launch_stage(const void *context, const nsd_stage_launch *stage)
{
    const nsd_coarse_level *coarse = ((const hop_context *)context)->coarse;
    const nsd_coarse_hop *hop = ((const hop_context *)context)->hop;
    const nsd_coarse_grid *grid = &coarse->grid;
    const nsd_dense links = {&coarse->links, 0};
    cl_mem faces = stage->stage == NSD_INTERIOR ? NULL : stage->faces;
    if (stage->stage == NSD_PACK)
        return nsd_grid_launch(grid, stage,
                               NSD_GRID_JOB(NSD_MG_PACK_FACES, field_quads(coarse),
                                            NSD_VALUE(faces), NSD_VALUE(hop->parity),
                                            NSD_DENSE(hop->in)));
    return nsd_grid_launch(
        grid, stage,
        NSD_GRID_JOB(NSD_MG_HOP, nsd_tile_items(grid, grid->cells), NSD_VALUE(faces),
                     NSD_VALUE(hop->parity), NSD_DENSE(hop->in), NSD_DENSE(hop->out),
                     NSD_DENSE(hop->addend), NSD_VALUE(hop->factor), NSD_DENSE(links)));
}

nsd_status nsd_coarse_apply_hop(nsd_coarse_level *coarse, const nsd_coarse_hop *hop)
{
    const hop_context context = {coarse, hop};
    NSD_TRY(
        nsd_halo_run(&coarse->halo, &(nsd_halo_job){.launch = launch_stage, .context = &context}));
    return nsd_defer_failure(coarse->grid.finest,
                             nsd_failure_take(&coarse->grid.decomposition->failure));
}

nsd_status nsd_coarse_multiply(const nsd_coarse_level *coarse, nsd_dense out, nsd_dense matrices,
                               nsd_dense in, unsigned parities)
{
    const nsd_coarse_grid *grid = &coarse->grid;
    return NSD_GRID_RUN(grid, NSD_MG_MULTIPLY, nsd_tile_items(grid, parities * grid->cells),
                        NSD_DENSE(out), NSD_DENSE(matrices), NSD_DENSE(in));
}

static nsd_status combine(const nsd_coarse_level *coarse, nsd_dense out, nsd_dense addend,
                          nsd_vector_list terms)
{
    const nsd_dense pool = {&coarse->pool, 0}, factors = {&coarse->factors, 0};
    return NSD_GRID_RUN(&coarse->grid, NSD_MG_UPDATE, field_quads(coarse), NSD_DENSE(out),
                        NSD_DENSE(addend), NSD_DENSE(pool), NSD_VALUE(terms), NSD_DENSE(factors));
}

nsd_status nsd_coarse_copy(const nsd_coarse_level *coarse, nsd_dense out, nsd_dense in)
{
    return combine(coarse, out, in, (nsd_vector_list){0});
}

static nsd_dense field_of(const void *vector)
{
    return vector ? *(const nsd_dense *)vector : none;
}

static nsd_status create(void *context, void **vector)
{
    nsd_coarse_level *coarse = context;
    NSD_REQUIRE(coarse->vectors_used < coarse->vector_count, NSD_OUT_OF_MEMORY,
                "a coarse level has only %u vectors", coarse->vector_count);
    *vector = &coarse->vectors[coarse->vectors_used++];
    return NSD_OK;
}

/* The pool goes as a whole. */
static void destroy(void *vector)
{
    (void)vector;
}

static nsd_status assign(void *context, void *v, void *x)
{
    return nsd_coarse_copy(context, field_of(v), field_of(x));
}

static nsd_status apply(void *context, void *v, void *x)
{
    nsd_coarse_level *coarse = context;
    const nsd_dense odd = coarse->vectors[NSD_POOL_HOPPED], in = field_of(x);
    NSD_TRY(nsd_coarse_apply_hop(coarse, &(nsd_coarse_hop){odd, in, none, 1, NSD_ODD}));
    return nsd_coarse_apply_hop(coarse, &(nsd_coarse_hop){field_of(v), odd, in, -1, NSD_EVEN});
}

static nsd_status list_of(void *const *x, unsigned count, nsd_vector_list *list)
{
    const unsigned first = field_of(x[0]).index;
    *list = (nsd_vector_list){count, first, field_of(x[count > 1]).index - first};
    for (unsigned k = 0; k < count; k++)
        NSD_REQUIRE(field_of(x[k]).index == first + k * list->step, NSD_BAD_ARGUMENT,
                    "coarse vectors are at unequal intervals");
    return NSD_OK;
}

static cl_uint chunks_of(const nsd_coarse_grid *grid)
{
    return (cl_uint)nsd_min(nsd_divide_up(grid->cells, MIN_CHUNK_CELLS), MAX_CHUNKS);
}

static nsd_status launch_dots(nsd_coarse_level *coarse, unsigned domain, nsd_dense v,
                              nsd_vector_list x)
{
    const nsd_coarse_grid *grid = &coarse->grid;
    const nsd_cell_kernel *kernel = &grid->domains[domain].kernels[NSD_MG_DOTS];
    const cl_uint chunks = chunks_of(grid);
    const size_t rows = (size_t)chunks * grid->sizes.rhs;
    const nsd_dense pool = {&coarse->pool, 0};
    nsd_task_sums *sums = &coarse->sums[domain];
    NSD_TRY(nsd_task_sums_prepare(sums, kernel->domain->device, rows, NSD_DOT_SUMS * x.count));
    cl_mem memory = nsd_buffer_mem(sums->on_device);
    return nsd_grid_launch(grid, &(nsd_stage_launch){.domain = domain},
                           NSD_GRID_JOB(NSD_MG_DOTS, rows * x.count * kernel->task_items,
                                        NSD_VALUE(memory), NSD_VALUE(chunks), NSD_DENSE(v),
                                        NSD_DENSE(pool), NSD_VALUE(x)));
}

typedef double dot_totals[NSD_DOT_SUMS * NSD_MAX_RHS * NSD_MAX_DIRECTIONS + 1];

/* The totals are [right-hand side][k][sum]. */
static nsd_status await_dots(nsd_coarse_level *coarse, void *v, void *const *x, unsigned count,
                             dot_totals totals)
{
    nsd_decomposition *finest = coarse->grid.finest;
    const unsigned rhs = coarse->grid.sizes.rhs;
    nsd_vector_list list;
    memset(totals, 0, sizeof *totals * NSD_DOT_SUMS * rhs * count);
    NSD_TRY(list_of(x, count, &list));
    for (unsigned i = 0; i < finest->domain_count; i++) {
        const nsd_status launched = launch_dots(coarse, i, field_of(v), list);
        NSD_TRY(nsd_defer_failure(finest, launched == NSD_OK ? nsd_task_sums_fetch(&coarse->sums[i])
                                                             : launched));
    }
    return nsd_task_sums_total(finest, coarse->sums, rhs, NSD_DOT_SUMS * count, totals);
}

static nsd_status dot(void *context, void *v, void *const *x, unsigned count, double complex *dots)
{
    const unsigned rhs = ((const nsd_coarse_level *)context)->grid.sizes.rhs;
    dot_totals totals;
    NSD_TRY(await_dots(context, v, x, count, totals));
    for (size_t i = 0; i < (size_t)count * rhs; i++) {
        const double *parts = totals + NSD_DOT_SUMS * (i % rhs * count + i / rhs);
        dots[i] = parts[0] + I * parts[1];
    }
    return NSD_OK;
}

static nsd_status take_sums(void *context, void *q, void *r, bool applies, nsd_sums *sums)
{
    dot_totals totals;
    if (applies)
        NSD_TRY(apply(context, q, r));
    NSD_TRY(await_dots(context, r, &q, 1, totals));
    for (size_t j = 0; j < ((const nsd_coarse_level *)context)->grid.sizes.rhs; j++) {
        const double *parts = totals + NSD_DOT_SUMS * j;
        sums[j] = (nsd_sums){.norm2 = parts[2], .dot = parts[0] - I * parts[1]};
    }
    return NSD_OK;
}

/* Sets the factors that make `v` orthogonal to `x`, and records them from row `first` on. */
static nsd_status find_factors(nsd_coarse_level *coarse, nsd_dense v, nsd_vector_list x,
                               cl_uint first)
{
    const nsd_coarse_grid *grid = &coarse->grid;
    const nsd_dense factors = {&coarse->factors, 0};
    const cl_uint chunks = chunks_of(grid);
    NSD_TRY(launch_dots(coarse, 0, v, x));
    cl_mem sums = nsd_buffer_mem(coarse->sums->on_device);
    cl_mem record = nsd_buffer_mem(coarse->record.on_device);
    return NSD_GRID_RUN(grid, NSD_MG_FIND_FACTORS, (size_t)x.count * grid->sizes.rhs,
                        NSD_VALUE(sums), NSD_VALUE(chunks), NSD_DENSE(factors), NSD_VALUE(record),
                        NSD_VALUE(first));
}

/* The device updates r while the host learns the factors. */
static nsd_status project(void *context, void *r, void *const *q, unsigned n, nsd_projection *found)
{
    nsd_coarse_level *coarse = context;
    nsd_decomposition *finest = coarse->grid.finest;
    const unsigned numbers = (n + 1) * coarse->grid.sizes.rhs;
    const nsd_dense newest = field_of(q[n]);
    nsd_vector_list earlier, last = {1, newest.index, 0};
    NSD_TRY(list_of(q, n, &earlier));
    NSD_TRY(
        nsd_task_sums_prepare(&coarse->record, finest->domains[0].device, numbers, NSD_DOT_SUMS));
    if (n > 0) {
        NSD_TRY(find_factors(coarse, newest, earlier, 0));
        NSD_TRY(combine(coarse, newest, newest, earlier));
    }
    NSD_TRY(find_factors(coarse, field_of(r), last, n));
    NSD_TRY(nsd_task_sums_fetch(&coarse->record));
    NSD_TRY(combine(coarse, field_of(r), field_of(r), last));
    dot_totals totals;
    memset(totals, 0, sizeof *totals * NSD_DOT_SUMS * numbers);
    NSD_TRY(nsd_task_sums_total(finest, &coarse->record, numbers, NSD_DOT_SUMS, totals));
    for (size_t i = 0; i < numbers; i++) {
        const double *parts = totals + NSD_DOT_SUMS * i;
        found[i] = (nsd_projection){parts[0] + I * parts[1], parts[2]};
    }
    return NSD_OK;
}

static nsd_status update(void *context, void *v, void *const *x, unsigned count,
                         const double complex *factors)
{
    const nsd_coarse_level *coarse = context;
    nsd_decomposition *finest = coarse->grid.finest;
    const size_t numbers = (size_t)count * coarse->grid.sizes.rhs;
    float complex rounded[NSD_MAX_DIRECTIONS * NSD_MAX_RHS];
    nsd_vector_list list;
    NSD_TRY(list_of(x, count, &list));
    for (size_t i = 0; i < numbers; i++)
        rounded[i] = (float complex)factors[i];
    for (unsigned i = 0; i < finest->domain_count; i++)
        NSD_TRY(nsd_defer_failure(finest, nsd_buffer_write(coarse->factors.parts[i], 0,
                                                           numbers * sizeof *rounded, rounded)));
    return combine(coarse, field_of(v), field_of(v), list);
}

static nsd_status export(void *context, void *v, nsd_export what)
{
    nsd_coarse_level *coarse = context;
    const nsd_dense port = coarse->level.port, in = field_of(v);
    if (what == NSD_AS_RESIDUAL)
        return nsd_coarse_multiply(coarse, port, (nsd_dense){&coarse->a, NSD_EVEN}, in, 1);
    if (what == NSD_ODD_PARTNER)
        return nsd_coarse_apply_hop(coarse, &(nsd_coarse_hop){port, in, none, -1, NSD_ODD});
    return nsd_coarse_copy(coarse, port, in);
}

static nsd_status import(void *context, void *v)
{
    const nsd_coarse_level *coarse = context;
    return nsd_coarse_copy(coarse, field_of(v), coarse->level.port);
}

static nsd_status take_probe(void *context, nsd_parity parity, bool needs_a)
{
    (void)needs_a;
    const nsd_coarse_level *coarse = context;
    return import(context, &coarse->vectors[NSD_POOL_PROBE + parity]);
}

static nsd_status give_product(void *context, nsd_parity parity, bool needs_a)
{
    (void)needs_a;
    nsd_coarse_level *coarse = context;
    const nsd_dense *probe = &coarse->vectors[NSD_POOL_PROBE];
    const nsd_dense sum = coarse->vectors[NSD_POOL_HOPPED];
    NSD_TRY(nsd_coarse_apply_hop(coarse,
                                 &(nsd_coarse_hop){sum, probe[!parity], probe[parity], 1, parity}));
    return nsd_coarse_multiply(coarse, coarse->level.port, (nsd_dense){&coarse->a, parity}, sum, 1);
}

static nsd_status allocate_handles(nsd_coarse_level *coarse)
{
    coarse->vectors = calloc(coarse->vector_count, sizeof *coarse->vectors);
    coarse->sums = calloc(coarse->grid.finest->domain_count, sizeof *coarse->sums);
    NSD_REQUIRE_MEMORY(coarse->vectors && coarse->sums);
    for (unsigned i = 0; i < coarse->vector_count; i++)
        coarse->vectors[i] = (nsd_dense){&coarse->pool, i};
    return NSD_OK;
}

nsd_status nsd_coarse_level_create(nsd_decomposition *finest, const nsd_decomposition *finer,
                                   nsd_grid_sizes sizes, unsigned vectors, nsd_coarse_level *coarse)
{
    static const nsd_space_methods if_cut = {create,    destroy, assign, apply,
                                             take_sums, dot,     update, NULL},
                                   if_whole = {create,    destroy, assign, apply,
                                               take_sums, dot,     update, project};
    const nsd_space_methods *algebra = nsd_is_one_domain(finest) ? &if_whole : &if_cut;
    static const nsd_level_methods methods = {export, import, take_probe, give_product};
    coarse->level =
        (nsd_level){&methods, coarse, {algebra, coarse, sizes.rhs}, {&coarse->pool, NSD_POOL_PORT}};
    coarse->vectors_used = NSD_POOL_RESERVED;
    coarse->vector_count = NSD_POOL_RESERVED + vectors;
    NSD_TRY(nsd_coarse_grid_create(finest, finer, sizes, &coarse->grid));
    NSD_TRY(nsd_agreed(finest->geometry.comm, allocate_handles(coarse)));
    NSD_TRY(nsd_transfer_create(&coarse->grid, &coarse->transfer));

    nsd_decomposition *own = coarse->grid.decomposition;
    const size_t components = 2 * (size_t)sizes.vectors, column = coarse->grid.cells * components;
    NSD_TRY(nsd_dense_create(own, column * components, 2 * NSD_FACES, &coarse->links));
    NSD_TRY(nsd_dense_create(own, column * components, 2, &coarse->a));
    NSD_TRY(nsd_dense_create(own, column * components, 2, &coarse->a_inverse));
    NSD_TRY(nsd_dense_create(own, column * sizes.rhs, coarse->vector_count, &coarse->pool));
    NSD_TRY(nsd_dense_create(own, sizes.rhs, NSD_MAX_DIRECTIONS, &coarse->factors));
    return nsd_halo_create(own, components * sizes.rhs * sizeof(float complex), &coarse->halo);
}

void nsd_coarse_level_release(nsd_coarse_level *coarse)
{
    nsd_halo_release(&coarse->halo);
    for (unsigned i = 0; coarse->sums && i < coarse->grid.finest->domain_count; i++)
        nsd_task_sums_release(&coarse->sums[i]);
    nsd_task_sums_release(&coarse->record);
    free(coarse->sums);
    free(coarse->vectors);
    nsd_dense_release(&coarse->links);
    nsd_dense_release(&coarse->a);
    nsd_dense_release(&coarse->a_inverse);
    nsd_dense_release(&coarse->pool);
    nsd_dense_release(&coarse->factors);
    nsd_transfer_release(&coarse->transfer);
    nsd_coarse_grid_release(&coarse->grid);
}
