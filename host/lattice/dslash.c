/* Applies the operator. With halos the order is: pack the faces, compute the interior while they
 * travel, then compute the shell. Every site sums the same terms in the same order either way. */
#include "host/lattice/halo.h"
#include "host/runtime/commands.h"

static nsd_status launch(const nsd_dslash *dslash, const nsd_application *job, unsigned index,
                         nsd_stage stage, cl_event *done)
{
    if (job->only == NSD_COMMUNICATE)
        return NSD_OK;
    const nsd_domain *domain = &dslash->domains[index];
    const nsd_hop hop = {&job->out->fields[index],
                         &job->in->fields[index],
                         nsd_field_in(job->addend, index),
                         nsd_field_in(job->clover, index),
                         job->sums ? job->sums[index] : NULL,
                         job->terms};
    cl_mem faces = nsd_buffer_mem(stage == NSD_PACK ? domain->halo.packed : domain->halo.arrived);
    cl_event after = stage == NSD_SHELL ? domain->halo.delivered : NULL;
    return nsd_stencil_launch(&domain->stencil, stage, &hop, faces, after, done);
}

static nsd_status flush(const nsd_domain *domain)
{
    return nsd_opencl(clFlush(nsd_device_queue(domain->stencil.device)), "start the device's work");
}

static nsd_status send_faces(nsd_dslash *dslash, const nsd_application *job, unsigned index)
{
    cl_event packed = NULL;
    nsd_status status = launch(dslash, job, index, NSD_PACK, &packed);
    if (status == NSD_OK && job->only != NSD_COMPUTE)
        status = nsd_halo_send(dslash, index, packed);
    nsd_release_event(&packed);
    return status;
}

static nsd_status compute_interior(nsd_dslash *dslash, const nsd_application *job, unsigned index)
{
    NSD_TRY(launch(dslash, job, index, NSD_INTERIOR, NULL));
    return flush(&dslash->domains[index]);
}

static nsd_status compute_shell(nsd_dslash *dslash, const nsd_application *job, unsigned index)
{
    if (job->only != NSD_COMPUTE)
        NSD_TRY(nsd_halo_deliver(dslash, index));
    NSD_TRY(launch(dslash, job, index, NSD_SHELL, NULL));
    return flush(&dslash->domains[index]);
}

nsd_status nsd_dslash_defer(nsd_dslash *dslash, nsd_status status)
{
    nsd_failure_note(&dslash->failure, status);
    return nsd_comm_size(dslash->geometry.comm) == 1 ? nsd_failure_take(&dslash->failure) : NSD_OK;
}

static nsd_status apply_with_halos(nsd_dslash *dslash, const nsd_application *job)
{
    for (unsigned i = 0; i < dslash->domain_count && dslash->failure.status == NSD_OK; i++)
        nsd_failure_note(&dslash->failure, send_faces(dslash, job, i));
    /* Only now: NVIDIA holds a copy back behind another partition's earlier kernel. */
    for (unsigned i = 0; i < dslash->domain_count && dslash->failure.status == NSD_OK; i++)
        nsd_failure_note(&dslash->failure, compute_interior(dslash, job, i));
    if (job->only != NSD_COMPUTE)
        nsd_failure_note(&dslash->failure, nsd_halo_exchange(dslash));
    for (unsigned i = 0; i < dslash->domain_count && dslash->failure.status == NSD_OK; i++)
        nsd_failure_note(&dslash->failure, compute_shell(dslash, job, i));
    return nsd_dslash_defer(dslash, NSD_OK);
}

nsd_status nsd_dslash_run(nsd_dslash *dslash, const nsd_application *job)
{
    const nsd_spinor *addend = job->addend ? job->addend : job->out;
    NSD_REQUIRE(job->out->dslash == dslash && job->in->dslash == dslash && addend->dslash == dslash,
                NSD_BAD_ARGUMENT, "a spinor belongs to another operator");
    NSD_REQUIRE(job->in->parity != job->out->parity, NSD_BAD_ARGUMENT,
                "the Dslash maps one parity to the other, and these spinors have the same");
    NSD_REQUIRE(addend->parity == job->out->parity, NSD_BAD_ARGUMENT,
                "x must have the parity of the output");
    if (dslash->info.halo_bytes > 0)
        return apply_with_halos(dslash, job);
    return launch(dslash, job, 0, NSD_INTERIOR, NULL);
}

nsd_status nsd_dslash_apply(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *in, bool dagger)
{
    NSD_REQUIRE_GIVEN(dslash && out && in);
    return nsd_dslash_run(dslash, &(nsd_application){.out = out, .in = in, .terms.dagger = dagger});
}

nsd_status nsd_dslash_xpay(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *x, double a,
                           const nsd_spinor *y, bool dagger)
{
    NSD_REQUIRE_GIVEN(dslash && out && x && y);
    return nsd_dslash_run(
        dslash, &(nsd_application){
                    .out = out, .in = y, .addend = x, .terms = {.dagger = dagger, .a = a, .b = 1}});
}

nsd_status nsd_dslash_finish(nsd_dslash *dslash)
{
    NSD_REQUIRE_GIVEN(dslash);
    for (unsigned i = 0; i < dslash->domain_count; i++) {
        nsd_failure_note(&dslash->failure, nsd_await_event(&dslash->domains[i].halo.delivered));
        nsd_failure_note(&dslash->failure, nsd_device_finish(dslash->domains[i].stencil.device));
    }
    return nsd_comm_agree(dslash->geometry.comm, nsd_failure_take(&dslash->failure));
}

const nsd_dslash_info *nsd_dslash_get_info(const nsd_dslash *dslash)
{
    return &dslash->info;
}
