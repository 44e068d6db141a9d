#include "host/lattice/solver/clover.h"

enum {
    CLOVER_RECORDS = 3
};

/* The twin of build_clover.cl's. */
typedef struct {
    cl_long corner;
    cl_long stride[NSD_AXES];
} padding;

typedef struct {
    const nsd_stencil *stencil;
    nsd_cell_kernel kernel;
    nsd_buffer *links;
    padding pad;
    cl_double factor;
} builder;

static padding padding_of(const nsd_box *box, const nsd_box *rank_box,
                          const unsigned padded[NSD_AXES])
{
    padding pad = {0};
    cl_long stride = 1;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        pad.stride[axis] = stride;
        pad.corner += (box->origin[axis] - rank_box->origin[axis] + 1) * stride;
        stride *= padded[axis];
    }
    return pad;
}

static nsd_status build_field(const builder *job, const nsd_field *field, cl_uint inverts)
{
    const nsd_layout *layout = &job->stencil->layout;
    const cl_uint cells = (cl_uint)layout->cells,
                  parity = field->parity ^ nsd_parity_of(layout->box.origin);
    cl_mem links = nsd_buffer_mem(job->links);
    NSD_TRY(NSD_SET_ARGS(job->kernel.kernel, NSD_ARG(job->stencil->shape), NSD_ARG(cells),
                         NSD_FIELD_ARGS(field), NSD_ARG(links), NSD_ARG(job->pad), NSD_ARG(parity),
                         NSD_ARG(job->factor), NSD_ARG(inverts)));
    const nsd_tasks tasks = nsd_cell_tasks(&job->kernel, cells, layout->first_on_side_1);
    NSD_TRY(nsd_enqueue_tasks(job->stencil->device, job->kernel.kernel, &tasks));
    return nsd_device_finish(job->stencil->device);
}

static nsd_status build_domain(builder *job, const nsd_padded_gauge *gauge,
                               nsd_spinor *const *fields, unsigned index)
{
    nsd_device *device = job->stencil->device;
    const nsd_cell_kernel_recipe recipe = {"build_clover.cl", "build_clover", NULL, 0, 0, 0};
    const size_t bytes = nsd_volume(gauge->extent) * NSD_SITE_REALS * sizeof(double);
    NSD_TRY(nsd_device_require_room(device, bytes, bytes, "building the clover term"));
    nsd_layout one_copy = job->stencil->layout;
    one_copy.copies = 1;
    NSD_TRY(nsd_cell_kernel_build(device, &one_copy, recipe, &job->kernel));
    NSD_TRY(nsd_buffer_create_from(device, bytes, gauge->links, &job->links));
    for (int which = 0; which < NSD_CLOVER_FIELDS && fields[which]; which++)
        NSD_TRY(build_field(job, &fields[which]->fields[index], which == NSD_CLOVER_ODD_INVERSE));
    return NSD_OK;
}

nsd_status nsd_clover_build(nsd_dslash *dslash, const nsd_padded_gauge *gauge, double kappa_csw,
                            nsd_spinor *fields[NSD_CLOVER_FIELDS])
{
    const int count = dslash->info.precision == NSD_DOUBLE ? NSD_CLOVER_FIELDS : NSD_CLOVER_ODD;
    for (int which = 0; which < count; which++)
        NSD_TRY(nsd_spinor_create_wide(dslash, which == NSD_CLOVER_EVEN ? NSD_EVEN : NSD_ODD,
                                       CLOVER_RECORDS, &fields[which]));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < dslash->domain_count && status == NSD_OK; i++) {
        const nsd_stencil *stencil = &dslash->domains[i].stencil;
        builder job = {.stencil = stencil,
                       .pad =
                           padding_of(&stencil->layout.box, &dslash->geometry.local, gauge->extent),
                       .factor = -kappa_csw / 8};
        status = build_domain(&job, gauge, fields, i);
        nsd_release_kernel(job.kernel.kernel);
        nsd_buffer_destroy(job.links);
    }
    return nsd_comm_agree(dslash->geometry.comm, status);
}
