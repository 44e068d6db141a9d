#include "host/lattice/solver/wilson.h"

nsd_status nsd_wilson_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_padded_gauge *padded, const nsd_solver_options *options,
                             nsd_dslash_plan plan, nsd_wilson *wilson)
{
    plan.ending = padded ? NSD_END_CLOVER : NSD_END_WILSON;
    wilson->kappa = options->kappa;
    NSD_TRY(nsd_dslash_create_planned(device, gauge, plan, &wilson->dslash));
    NSD_TRY(nsd_vectors_create(wilson->dslash, plan.twin, options->blas, &wilson->vectors));
    if (padded)
        NSD_TRY(nsd_clover_build(wilson->dslash, padded, options->kappa * options->csw,
                                 wilson->clover));
    return nsd_spinor_create(wilson->dslash, NSD_ODD, &wilson->between_hops);
}

void nsd_wilson_release(nsd_wilson *wilson)
{
    nsd_spinor_destroy(wilson->between_hops);
    for (int which = 0; which < NSD_CLOVER_FIELDS; which++)
        nsd_spinor_destroy(wilson->clover[which]);
    nsd_vectors_release(&wilson->vectors);
    nsd_dslash_destroy(wilson->dslash);
}

/* The stencil sums the squares of what it stores, unless CLBlast is to do all the sums. */
static nsd_status run_and_start_norm(nsd_wilson *wilson, nsd_application *job)
{
    const bool fused = wilson->vectors.blas != NSD_BLAS_CLBLAST;
    job->sums = fused ? wilson->vectors.sums : NULL;
    NSD_TRY(nsd_dslash_run(wilson->dslash, job));
    if (fused)
        return nsd_vectors_fetch_norm2(&wilson->vectors);
    return nsd_combine(&wilson->vectors,
                       &(nsd_combination){.terms = {{1, job->out}}, .sums = true});
}

nsd_status nsd_wilson_first_hop(nsd_wilson *wilson, const nsd_schur *job)
{
    const nsd_application hop = {.out = wilson->between_hops,
                                 .in = job->in,
                                 .clover = wilson->clover[NSD_CLOVER_ODD_INVERSE],
                                 .terms.dagger = job->dagger};
    return nsd_dslash_run(wilson->dslash, &hop);
}

nsd_status nsd_wilson_second_hop(nsd_wilson *wilson, const nsd_schur *job)
{
    nsd_application hop = {.out = job->out,
                           .in = wilson->between_hops,
                           .addend = job->in,
                           .clover = wilson->clover[NSD_CLOVER_EVEN],
                           .terms = {.dagger = job->dagger,
                                     .a = -job->factor * wilson->kappa * wilson->kappa,
                                     .b = job->factor,
                                     .adds_to_out = job->adds_to_out,
                                     .clover_on_addend = true}};
    return job->starts_norm ? run_and_start_norm(wilson, &hop)
                            : nsd_dslash_run(wilson->dslash, &hop);
}

nsd_status nsd_wilson_schur(nsd_wilson *wilson, const nsd_schur *job)
{
    NSD_TRY(nsd_wilson_first_hop(wilson, job));
    return nsd_wilson_second_hop(wilson, job);
}

nsd_status nsd_wilson_reduce(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *reduced)
{
    const nsd_spinor *inverse = wilson->clover[NSD_CLOVER_ODD_INVERSE];
    if (inverse)
        NSD_TRY(nsd_vectors_map(&wilson->vectors, NSD_APPLY_CLOVER, wilson->between_hops,
                                b[NSD_ODD], inverse));
    return nsd_dslash_xpay(wilson->dslash, reduced, b[NSD_EVEN], wilson->kappa,
                           inverse ? wilson->between_hops : b[NSD_ODD], false);
}

nsd_status nsd_wilson_complete(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *const x[2])
{
    const nsd_spinor *inverse = wilson->clover[NSD_CLOVER_ODD_INVERSE];
    NSD_TRY(
        nsd_dslash_xpay(wilson->dslash, x[NSD_ODD], b[NSD_ODD], wilson->kappa, x[NSD_EVEN], false));
    if (!inverse)
        return NSD_OK;
    return nsd_vectors_map(&wilson->vectors, NSD_APPLY_CLOVER, x[NSD_ODD], x[NSD_ODD], inverse);
}

nsd_status nsd_wilson_residual(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *const x[2],
                               nsd_spinor *scratch, double *norm2)
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_spinor *residual = parity == NSD_EVEN ? scratch : wilson->between_hops;
        nsd_application hop = {
            .out = residual,
            .in = x[!parity],
            .addend = x[parity],
            .clover = wilson->clover[parity == NSD_EVEN ? NSD_CLOVER_EVEN : NSD_CLOVER_ODD],
            .terms = {.a = wilson->kappa, .b = -1, .adds_to_out = true, .clover_on_addend = true}};
        NSD_TRY(nsd_combine(&wilson->vectors,
                            &(nsd_combination){.out = residual, .terms = {{1, b[parity]}}}));
        NSD_TRY(nsd_dslash_run(wilson->dslash, &hop));
        NSD_TRY(nsd_vectors_add_norms(&wilson->vectors, residual, norm2));
    }
    return NSD_OK;
}
