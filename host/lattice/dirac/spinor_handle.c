/* The public calls that take an nsd_spinor. */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/spinor.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

static nsd_status allocate(const nsd_dslash *dslash, nsd_spinor **spinor)
{
    *spinor = malloc(sizeof **spinor);
    NSD_REQUIRE_MEMORY(*spinor);
    **spinor = (nsd_spinor){.options = dslash->options};
    return NSD_OK;
}

nsd_status nsd_spinor_create(nsd_dslash *dslash, nsd_parity parity, nsd_spinor **spinor)
{
    NSD_REQUIRE_GIVEN(spinor);
    *spinor = NULL;
    NSD_REQUIRE_GIVEN(dslash);
    nsd_status status = nsd_agreed(dslash->decomposition->geometry.comm, allocate(dslash, spinor));
    if (status == NSD_OK)
        status = nsd_field_create(dslash->decomposition, dslash->format, parity, "a spinor field",
                                  &(*spinor)->field);
    if (status != NSD_OK) {
        nsd_spinor_destroy(*spinor);
        *spinor = NULL;
    }
    return status;
}

void nsd_spinor_destroy(nsd_spinor *spinor)
{
    if (spinor)
        nsd_field_destroy(spinor->field);
    free(spinor);
}

nsd_status nsd_spinor_upload(nsd_spinor *spinor, const void *host, nsd_order order,
                             nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(spinor);
    return nsd_copy_spinors(spinor->field, NSD_TO_DEVICE,
                            (nsd_host_array){(void *)host, order, precision, NULL});
}

nsd_status nsd_spinor_download(const nsd_spinor *spinor, void *host, nsd_order order,
                               nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(spinor);
    return nsd_copy_spinors(spinor->field, NSD_FROM_DEVICE,
                            (nsd_host_array){host, order, precision, NULL});
}

nsd_status nsd_spinor_randomize(nsd_spinor *spinor, uint64_t seed)
{
    NSD_REQUIRE_GIVEN(spinor);
    return nsd_randomize_spinors(spinor->field, seed);
}

nsd_status nsd_spinor_norm2(const nsd_spinor *spinor, double *norm2)
{
    NSD_REQUIRE_GIVEN(spinor && norm2);
    return nsd_norm2_on_host(spinor->field, norm2);
}

nsd_status nsd_dslash_apply(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *in, bool dagger)
{
    NSD_REQUIRE_GIVEN(dslash && out && in);
    return nsd_dslash_hop(dslash, &(nsd_hop){out->field, in->field, .dagger = dagger});
}

nsd_status nsd_dslash_xpay(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *x, double a,
                           const nsd_spinor *y, bool dagger)
{
    NSD_REQUIRE_GIVEN(dslash && out && x && y);
    return nsd_dslash_hop(
        dslash, &(nsd_hop){out->field, y->field, x->field, .a = a, .b = 1, .dagger = dagger});
}
