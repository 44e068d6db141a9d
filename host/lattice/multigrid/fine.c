#include "host/lattice/multigrid/fine.h"

#include "partition/comm/comm.h"

#include <stdlib.h>

static nsd_status copy(const nsd_fine_level *fine, const nsd_cell_kernel *kernels,
                       const nsd_field *field)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < field->decomposition->domain_count && status == NSD_OK; i++)
        status = NSD_LAUNCH_CELLS(&kernels[i], NSD_FIELD_ARGS(field, i),
                                  NSD_ARG((cl_mem){nsd_buffer_mem(fine->port.parts[i])}));
    return nsd_defer_failure(field->decomposition, status);
}

static nsd_status export(void *context, void *v, nsd_export what)
{
    const nsd_fine_level *fine = context;
    const nsd_fine_operator *op = &fine->sloppy;
    if (what != NSD_ODD_PARTNER)
        return copy(fine, op->to_dense, v);
    /* The stencil scales its result only where it has an addend. */
    nsd_wilson *wilson = op->wilson;
    nsd_field *odd = op->probe[NSD_ODD];
    NSD_TRY(nsd_combine(&wilson->vectors, &(nsd_combination){.out = odd}));
    NSD_TRY(nsd_dslash_hop(wilson->dslash, &(nsd_hop){.out = odd,
                                                      .in = v,
                                                      .addend = odd,
                                                      .clover = wilson->clover.odd_inverse,
                                                      .a = wilson->kappa}));
    return copy(fine, op->to_dense, odd);
}

static nsd_status import(void *context, void *v)
{
    const nsd_fine_level *fine = context;
    return copy(fine, fine->sloppy.from_dense, v);
}

static const nsd_fine_operator *probed(const nsd_fine_level *fine, bool needs_a)
{
    return needs_a && fine->precise.wilson ? &fine->precise : &fine->sloppy;
}

static nsd_status take_probe(void *context, nsd_parity parity, bool needs_a)
{
    const nsd_fine_operator *op = probed(context, needs_a);
    return copy(context, op->from_dense, op->probe[parity]);
}

static nsd_status give_product(void *context, nsd_parity parity, bool needs_a)
{
    const nsd_fine_operator *op = probed(context, needs_a);
    nsd_wilson *wilson = op->wilson;
    const nsd_hop hop = {.out = parity == NSD_ODD ? wilson->odd : op->probe[NSD_EVEN],
                         .in = op->probe[!parity],
                         .addend = op->probe[parity],
                         .clover = needs_a ? wilson->clover.term[parity] : NULL,
                         .a = -wilson->kappa,
                         .b = 1,
                         .clover_on_addend = true};
    NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
    return copy(context, op->to_dense, hop.out);
}

/* On a GPU, neighbouring work-items share whole cache sectors on both sides of the copy. */
static nsd_status build_kernels(nsd_fine_operator *op)
{
    const nsd_vectors *vectors = &op->wilson->vectors;
    const nsd_decomposition *decomposition = vectors->decomposition;
    op->to_dense = calloc(decomposition->domain_count, sizeof *op->to_dense);
    op->from_dense = calloc(decomposition->domain_count, sizeof *op->from_dense);
    NSD_REQUIRE_MEMORY(op->to_dense && op->from_dense);
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        const nsd_domain *domain = &decomposition->domains[i];
        nsd_cell_kernel_recipe recipe = {.file = "multigrid_spinors.cl",
                                         .name = "to_dense",
                                         .run_cells = domain->layout.tiled ? 8 : 1};
        NSD_TRY(nsd_cell_kernel_build(domain, vectors->format, recipe, &op->to_dense[i]));
        recipe.name = "from_dense";
        NSD_TRY(nsd_cell_kernel_build(domain, vectors->format, recipe, &op->from_dense[i]));
    }
    return NSD_OK;
}

static nsd_status create_operator(nsd_wilson *wilson, nsd_fine_operator *op)
{
    op->wilson = wilson;
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_vectors_new_field(&wilson->vectors, parity, &op->probe[parity]));
    return nsd_agreed(wilson->vectors.decomposition->geometry.comm, build_kernels(op));
}

static void release_operator(nsd_fine_operator *op)
{
    const bool has_kernels = op->to_dense && op->from_dense;
    for (unsigned i = 0; has_kernels && i < op->probe[0]->decomposition->domain_count; i++) {
        nsd_release_kernel(op->to_dense[i].kernel);
        nsd_release_kernel(op->from_dense[i].kernel);
    }
    free(op->to_dense);
    free(op->from_dense);
    nsd_field_destroy(op->probe[NSD_EVEN]);
    nsd_field_destroy(op->probe[NSD_ODD]);
}

nsd_status nsd_fine_level_create(nsd_wilson *precise, nsd_wilson *sloppy, nsd_fine_level *fine)
{
    static const nsd_level_methods methods = {export, import, take_probe, give_product};
    const nsd_decomposition *decomposition = sloppy->vectors.decomposition;
    const size_t cells = nsd_volume(decomposition->domains[0].layout.box.extent) / 2;
    fine->level = (nsd_level){&methods, fine, nsd_spinor_space(&sloppy->schur), {&fine->port, 0}};
    NSD_TRY(create_operator(sloppy, &fine->sloppy));
    if (precise != sloppy)
        NSD_TRY(create_operator(precise, &fine->precise));
    return nsd_dense_create(decomposition, cells * fine->level.space.rhs * NSD_SPINOR_REALS / 2, 1,
                            &fine->port);
}

void nsd_fine_level_release(nsd_fine_level *fine)
{
    release_operator(&fine->sloppy);
    release_operator(&fine->precise);
    nsd_dense_release(&fine->port);
}
