#include "host/lattice/dirac/wilson.h"

/* S is two launches. Fusing them through the L2 cache saves less than 8-real links do. */
static nsd_status first_hop(void *context, const nsd_application *job)
{
    nsd_wilson *wilson = context;
    const nsd_hop hop = {wilson->odd, job->in, .clover = wilson->clover.odd_inverse,
                         .dagger = job->dagger, .skipped = job->skipped};
    return nsd_dslash_hop(wilson->dslash, &hop);
}

/* The stencil takes the sums of what it stores, unless CLBlast is to do all the sums. */
static nsd_status second_hop(nsd_wilson *wilson, const nsd_application *job, bool is_symmetric)
{
    const bool fuses_sums = job->starts_norm && wilson->vectors.blas != NSD_BLAS_CLBLAST;
    const nsd_hop hop = {.out = job->out,
                         .in = wilson->odd,
                         .addend = job->in,
                         .clover = is_symmetric ? wilson->clover.even_inverse
                                                : wilson->clover.term[NSD_EVEN],
                         .a = -job->factor * wilson->kappa * wilson->kappa,
                         .b = job->factor,
                         .dagger = job->dagger,
                         .adds_to_out = job->adds_to_out,
                         .clover_on_addend = !is_symmetric,
                         .vectors = &wilson->vectors,
                         .sums = fuses_sums,
                         .other = job->other,
                         .row = job->row,
                         .skipped = job->skipped};
    NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
    if (!job->starts_norm || fuses_sums)
        return NSD_OK;
    return nsd_combine(&wilson->vectors, &(nsd_combination){.terms = {{1, job->out}},
                                                            .sums = true,
                                                            .other = job->other,
                                                            .skipped = job->skipped});
}

static nsd_status finish_schur(void *wilson, const nsd_application *job)
{
    return second_hop(wilson, job, false);
}

static nsd_status finish_symmetric(void *wilson, const nsd_application *job)
{
    NSD_REQUIRE(!job->dagger, NSD_UNSUPPORTED, "the symmetric even-odd operator has no adjoint");
    return second_hop(wilson, job, true);
}

static nsd_status scale(void *context, const nsd_application *job)
{
    const nsd_wilson *wilson = context;
    return nsd_clover_invert(&wilson->clover, job->out, job->in);
}

static nsd_status create_clover(nsd_wilson *wilson, const nsd_gauge *gauge, bool is_precise,
                                nsd_field_strength *strength)
{
    nsd_decomposition *decomposition = wilson->dslash->decomposition;
    if (!strength->of_parity[NSD_EVEN])
        NSD_TRY(nsd_field_strength_build(strength, decomposition, gauge));
    NSD_TRY(nsd_clover_create(decomposition, wilson->dslash->format, is_precise, &wilson->clover));
    return nsd_wilson_set_kappa(wilson, strength, wilson->kappa);
}

nsd_status nsd_wilson_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_solver_options *options, nsd_dslash_plan plan,
                             nsd_precision sloppy, bool is_precise, nsd_field_strength *strength,
                             nsd_wilson *wilson)
{
    nsd_vectors *vectors = &wilson->vectors;
    *wilson = (nsd_wilson){.schur = {vectors, NSD_EVEN, wilson, first_hop, finish_schur},
                           .symmetric = {vectors, NSD_EVEN, wilson, first_hop, finish_symmetric},
                           .scaling = {vectors, NSD_EVEN, wilson, NULL, scale},
                           .kappa = options->kappa,
                           .csw = options->csw};
    plan.epilogue = options->csw != 0 ? NSD_EPILOGUE_CLOVER : NSD_EPILOGUE_WILSON;
    NSD_TRY(nsd_dslash_create_planned(device, gauge, plan, &wilson->dslash));
    NSD_TRY(nsd_vectors_create(wilson->dslash->decomposition, wilson->dslash->format, sloppy,
                               options->blas, vectors));
    if (options->csw != 0)
        NSD_TRY(create_clover(wilson, gauge, is_precise, strength));
    NSD_TRY(nsd_check_stencil(wilson->dslash, gauge, wilson));
    return nsd_vectors_new_field(vectors, NSD_ODD, &wilson->odd);
}

nsd_status nsd_wilson_set_kappa(nsd_wilson *wilson, const nsd_field_strength *strength,
                                double kappa)
{
    wilson->kappa = kappa;
    return wilson->csw != 0 ? nsd_clover_build(&wilson->clover, strength, kappa * wilson->csw)
                            : NSD_OK;
}

void nsd_wilson_release(nsd_wilson *wilson)
{
    nsd_dslash_destroy(wilson->dslash);
    nsd_field_destroy(wilson->odd);
    nsd_clover_release(&wilson->clover);
    nsd_vectors_release(&wilson->vectors);
}

/* factor M x, on the sites of `out` */
static nsd_hop product(const nsd_wilson *wilson, nsd_field *out, double factor,
                       nsd_field *const x[2])
{
    return (nsd_hop){.out = out,
                     .in = x[!out->parity],
                     .addend = x[out->parity],
                     .clover = wilson->clover.term[out->parity],
                     .a = -factor * wilson->kappa,
                     .b = factor,
                     .clover_on_addend = true};
}

nsd_status nsd_wilson_apply(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2],
                            bool dagger)
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_hop hop = product(wilson, b[parity], 1, x);
        hop.dagger = dagger;
        NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
    }
    return nsd_dslash_finish(wilson->dslash);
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
        nsd_hop hop = product(wilson, residual, -1, x);
        hop.adds_to_out = true;
        NSD_TRY(nsd_vectors_copy(&wilson->vectors, residual, b[parity]));
        NSD_TRY(nsd_dslash_hop(wilson->dslash, &hop));
        NSD_TRY(nsd_vectors_add_norms(&wilson->vectors, residual, norm2));
    }
    return NSD_OK;
}
