#include "host/lattice/dirac/dslash.h"

#include "host/lattice/gauge/gauge.h"
#include "host/runtime/device.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

static nsd_status find_decomposition(nsd_device *device, const nsd_gauge *gauge,
                                     const nsd_dslash_plan *plan, nsd_decomposition **found)
{
    if (plan->decomposition) {
        *found = nsd_decomposition_retain(plan->decomposition);
        return NSD_OK;
    }
    nsd_decomposition_options options = {.placement = plan->options.placement,
                                         .tiled = plan->options.layout == NSD_LAYOUT_TILES,
                                         .partitions = plan->options.partitions,
                                         .precision = plan->options.precision,
                                         .stays_unplaced = plan->stays_unplaced,
                                         .self_exchange = (unsigned)plan->options.self_exchange};
    memcpy(options.partition_grid, plan->options.partition_grid, sizeof options.partition_grid);
    return nsd_decomposition_create(device, &gauge->geometry, options, found);
}

static nsd_stencil stencil_for(const nsd_dslash *dslash, const nsd_domain *domain,
                               nsd_epilogue epilogue)
{
    static const float factors[] = {
        [NSD_PERIODIC] = 1, [NSD_ANTIPERIODIC] = -1, [NSD_DIRICHLET] = 0};
    const float factor = factors[dslash->options.time_boundary];
    const nsd_box *box = &domain->layout.box;
    const bool is_first = box->origin[NSD_T] == 0;
    const bool is_last =
        box->origin[NSD_T] + box->extent[NSD_T] == dslash->decomposition->geometry.extent[NSD_T];
    return (nsd_stencil){domain, dslash->format, epilogue, dslash->links,
                         .time_factor = {is_first ? factor : 1, is_last ? factor : 1}};
}

static nsd_status allocate(nsd_decomposition *decomposition, const nsd_dslash_plan *plan,
                           nsd_dslash **made)
{
    NSD_TRY(nsd_layout_check_size(&decomposition->domains[0].layout, plan->options.rhs));
    nsd_dslash *dslash = *made =
        calloc(1, sizeof *dslash + decomposition->domain_count * sizeof(nsd_stencil));
    NSD_REQUIRE_MEMORY(dslash);
    dslash->decomposition = nsd_decomposition_retain(decomposition);
    dslash->options = plan->options;
    dslash->format = nsd_spinor_format(plan->options.precision, plan->options.rhs);
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        dslash->stencils[i] = stencil_for(dslash, &decomposition->domains[i], plan->epilogue);
    return NSD_OK;
}

/* Faces travel as they lie on the device, so a rank that lays them out otherwise would misread. */
static nsd_status require_like_faces(const nsd_dslash *dslash)
{
    const nsd_layout *layout = &dslash->decomposition->domains[0].layout;
    const unsigned lanes = layout->tiled ? 0 : layout->lanes;
    const unsigned form = (dslash->format.rhs * 32 + lanes) * 4 + dslash->format.precision;
    const double code = form * 16 + dslash->decomposition->self_exchange;
    double extremes[2] = {code, -code};
    NSD_TRY(nsd_comm_max(dslash->decomposition->geometry.comm, extremes, 2));
    NSD_REQUIRE(extremes[0] == -extremes[1], NSD_UNSUPPORTED,
                "the ranks differ in precision, right-hand sides, layout, self-exchange or vector "
                "width: give them the same "
                "options and one kind of device");
    return NSD_OK;
}

static void fill_info(nsd_dslash *dslash)
{
    const nsd_decomposition *decomposition = dslash->decomposition;
    const nsd_dslash_options *options = &dslash->options;
    const size_t one_way =
        nsd_format_bytes(dslash->links[0]->format) + nsd_format_bytes(dslash->format);
    dslash->info = (nsd_dslash_info){.precision = options->precision,
                                     .link_reals = options->link_reals,
                                     .placement = options->placement,
                                     .layout = options->layout,
                                     .bytes_per_site = 2 * (unsigned)one_way,
                                     .halo_bytes = decomposition->domain_count * dslash->halo.bytes,
                                     .rhs = options->rhs};
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        dslash->info.grid[axis] =
            decomposition->geometry.grid[axis] * decomposition->partition_grid[axis];
}

/* As in cl/lattice/hop.clh. Half precision sends 16 bits a real, and a scale. */
static size_t half_spinor_bytes(nsd_precision precision)
{
    if (precision == NSD_HALF)
        return NSD_HALF_SPINOR_REALS * sizeof(int16_t) + sizeof(float);
    return NSD_HALF_SPINOR_REALS * nsd_real_bytes(precision);
}

static nsd_status assemble_on(nsd_decomposition *decomposition, const nsd_gauge *gauge,
                              const nsd_dslash_plan *plan, nsd_dslash **made)
{
    const nsd_dslash_options *options = &plan->options;
    const size_t face_site_bytes = half_spinor_bytes(options->precision) * options->rhs;
    NSD_TRY(nsd_agreed(gauge->geometry.comm, allocate(decomposition, plan, made)));
    NSD_TRY(require_like_faces(*made));
    NSD_TRY(nsd_upload_links(decomposition, gauge, options, (*made)->links));
    nsd_halo *halo = &(*made)->halo;
    NSD_TRY(nsd_halo_create(decomposition, face_site_bytes, halo));
    const bool merges =
        halo->bytes && !halo->host && !decomposition->domains[0].device->traits.separate_boundary;
    for (unsigned i = 0; i < decomposition->domain_count; i++)
        (*made)->stencils[i].merged = merges ? halo : NULL;
    fill_info(*made);
    return NSD_OK;
}

nsd_status nsd_dslash_assemble(nsd_device *device, const nsd_gauge *gauge,
                               const nsd_dslash_plan *plan, nsd_dslash **dslash)
{
    nsd_decomposition *decomposition;
    *dslash = NULL;
    nsd_status status = find_decomposition(device, gauge, plan, &decomposition);
    if (status == NSD_OK)
        status = assemble_on(decomposition, gauge, plan, dslash);
    nsd_decomposition_release(decomposition);
    if (status != NSD_OK) {
        nsd_dslash_destroy(*dslash);
        *dslash = NULL;
    }
    return status;
}

nsd_status nsd_dslash_build(nsd_dslash *dslash, nsd_stencil_tuning tuning)
{
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < dslash->decomposition->domain_count && status == NSD_OK; i++)
        status = nsd_stencil_build(&dslash->stencils[i], tuning);
    return nsd_comm_agree(dslash->decomposition->geometry.comm, status);
}

void nsd_dslash_destroy(nsd_dslash *dslash)
{
    if (!dslash)
        return;
    nsd_halo_release(&dslash->halo);
    for (unsigned i = 0; i < dslash->decomposition->domain_count; i++)
        nsd_stencil_release(&dslash->stencils[i]);
    nsd_field_destroy(dslash->links[NSD_EVEN]);
    nsd_field_destroy(dslash->links[NSD_ODD]);
    nsd_decomposition_release(dslash->decomposition);
    free(dslash);
}

static bool fits(const nsd_dslash *dslash, const nsd_field *field)
{
    return field->decomposition == dslash->decomposition &&
           memcmp(&field->format, &dslash->format, sizeof field->format) == 0;
}

static nsd_status check_hop(const nsd_dslash *dslash, const nsd_hop *hop)
{
    const nsd_field *addend = hop->addend ? hop->addend : hop->out;
    NSD_REQUIRE(fits(dslash, hop->out) && fits(dslash, hop->in) && fits(dslash, addend),
                NSD_BAD_ARGUMENT, "a spinor belongs to another operator");
    NSD_REQUIRE(hop->in->parity != hop->out->parity, NSD_BAD_ARGUMENT,
                "the Dslash maps one parity to the other, and these spinors have the same");
    NSD_REQUIRE(addend->parity == hop->out->parity, NSD_BAD_ARGUMENT,
                "x must have the parity of the output");
    return NSD_OK;
}

typedef struct {
    const nsd_dslash *dslash;
    const nsd_hop *hop;
} hop_context;

static nsd_status launch_stage(const void *context, const nsd_stage_launch *launch)
{
    const hop_context *job = context;
    return nsd_stencil_launch(&job->dslash->stencils[launch->domain], job->hop, launch);
}

nsd_status nsd_dslash_hop(nsd_dslash *dslash, const nsd_hop *hop)
{
    nsd_decomposition *decomposition = dslash->decomposition;
    const unsigned summing = hop->sums ? decomposition->domain_count : 0;
    NSD_TRY(check_hop(dslash, hop));
    for (unsigned i = 0; i < summing; i++)
        NSD_TRY(nsd_defer_failure(
            decomposition,
            nsd_vectors_prepare_sums(hop->vectors, i, nsd_stencil_sums(&dslash->stencils[i]))));
    const hop_context context = {dslash, hop};
    NSD_TRY(nsd_halo_run(&dslash->halo, &(nsd_halo_job){launch_stage, &context, hop->part}));
    for (unsigned i = 0; i < summing && decomposition->failure.status == NSD_OK; i++)
        NSD_TRY(nsd_defer_failure(
            decomposition,
            nsd_vectors_add_up(hop->vectors, i, nsd_stencil_sums(&dslash->stencils[i]), 1)));
    return NSD_OK;
}

nsd_status nsd_dslash_finish(nsd_dslash *dslash)
{
    NSD_REQUIRE_GIVEN(dslash);
    return nsd_halo_finish(&dslash->halo);
}

const nsd_dslash_info *nsd_dslash_get_info(const nsd_dslash *dslash)
{
    return &dslash->info;
}
