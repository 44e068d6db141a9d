#include "host/lattice/dirac/wilson.h"

/* S is two launches. Fusing them through the L2 cache saves less than 8-real links do. */
static nsd_status first_hop(void *context, const nsd_application *job)
{
    nsd_wilson *wilson = context;
    const nsd_hop hop = {wilson->odd, job->in, .clover = wilson->clover.odd_inverse,
                         .dagger = job->dagger};
    return nsd_dslash_hop(wilson->dslash, &hop);
}

/* The stencil sums the squares of what it stores, unless CLBlast is to do all the sums. */
static nsd_status second_hop(void *context, const nsd_application *job)
{
    nsd_wilson *wilson = context;
    const bool fuses_norm = job->starts_norm && wilson->vectors.blas != NSD_BLAS_CLBLAST;
    const nsd_hop hop = {.out = job->out,
                         .in = wilson->odd,
                         .addend = job->in,
                         .clover = wilson->clover.term[NSD_EVEN],
                         .a = -job->factor * wilson->kappa * wilson->kappa,
                         .b = job->factor,
                         .dagger = job->dagger,
                         .adds_to_out = job->adds_to_out,
                         .clover_on_addend = true,
                         .sums = fuses_norm ? wilson->vectors.sums : NULL};
    NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
    if (!job->starts_norm || fuses_norm)
        return NSD_OK;
    return nsd_combine(&wilson->vectors,
                       &(nsd_combination){.terms = {{1, job->out}}, .sums = true});
}

nsd_status nsd_wilson_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_solver_options *options, nsd_dslash_plan plan,
                             nsd_precision sloppy, bool is_precise, nsd_wilson *wilson)
{
    *wilson = (nsd_wilson){.schur = {&wilson->vectors, NSD_EVEN, wilson, first_hop, second_hop},
                           .kappa = options->kappa,
                           .csw = options->csw};
    plan.epilogue = options->csw != 0 ? NSD_EPILOGUE_CLOVER : NSD_EPILOGUE_WILSON;
    NSD_TRY(nsd_dslash_create_planned(device, gauge, plan, &wilson->dslash));
    nsd_decomposition *decomposition = wilson->dslash->decomposition;
    const nsd_site_format format = wilson->dslash->format;
    NSD_TRY(nsd_vectors_create(decomposition, format, sloppy, options->blas, &wilson->vectors));
    if (options->csw != 0)
        NSD_TRY(nsd_clover_create(decomposition, format, gauge, options->kappa * options->csw,
                                  is_precise, &wilson->clover));
    NSD_TRY(nsd_check_stencil(wilson->dslash, gauge, wilson));
    return nsd_vectors_new_field(&wilson->vectors, NSD_ODD, &wilson->odd);
}

void nsd_wilson_release(nsd_wilson *wilson)
{
    nsd_dslash_destroy(wilson->dslash);
    nsd_field_destroy(wilson->odd);
    nsd_clover_release(&wilson->clover);
    nsd_vectors_release(&wilson->vectors);
}

/* out = x + kappa D y */
static nsd_status add_hop(nsd_wilson *wilson, nsd_field *out, const nsd_field *x,
                          const nsd_field *y)
{
    return nsd_dslash_hop(wilson->dslash, &(nsd_hop){out, y, x, .a = wilson->kappa, .b = 1});
}

nsd_status nsd_wilson_prepare(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *prepared)
{
    if (!wilson->clover.odd_inverse)
        return add_hop(wilson, prepared, b[NSD_EVEN], b[NSD_ODD]);
    NSD_TRY(nsd_clover_invert(&wilson->clover, wilson->odd, b[NSD_ODD]));
    return add_hop(wilson, prepared, b[NSD_EVEN], wilson->odd);
}

nsd_status nsd_wilson_reconstruct(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2])
{
    NSD_TRY(add_hop(wilson, x[NSD_ODD], b[NSD_ODD], x[NSD_EVEN]));
    if (!wilson->clover.odd_inverse)
        return NSD_OK;
    return nsd_clover_invert(&wilson->clover, x[NSD_ODD], x[NSD_ODD]);
}

nsd_status nsd_wilson_residual(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2],
                               nsd_field *scratch, double *norm2)
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_field *residual = parity == NSD_EVEN ? scratch : wilson->odd;
        const nsd_hop hop = {.out = residual,
                             .in = x[!parity],
                             .addend = x[parity],
                             .clover = wilson->clover.term[parity],
                             .a = wilson->kappa,
                             .b = -1,
                             .adds_to_out = true,
                             .clover_on_addend = true};
        NSD_TRY(nsd_vectors_copy(&wilson->vectors, residual, b[parity]));
        NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
        NSD_TRY(nsd_vectors_add_norms(&wilson->vectors, residual, norm2));
    }
    return NSD_OK;
}
