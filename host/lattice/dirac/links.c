/* The links as the stencil reads them: compressed for reconstruction, and with any twist applied.
 */
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/encoding.h"
#include "host/lattice/gauge/gauge.h"

#include <math.h>
#include <string.h>

typedef struct {
    const nsd_gauge *gauge;
    unsigned link_reals;
    const double *twist;
} link_source;

static void rotate_phase(double *reals, double angle)
{
    const double cosine = cos(angle), sine = sin(angle);
    for (double *z = reals; z < reals + NSD_LINK_REALS; z += 2) {
        const double re = z[0];
        z[0] = cosine * re - sine * z[1];
        z[1] = sine * re + cosine * z[1];
    }
}

static void give_links(void *context, const nsd_visit *site, double *reals)
{
    const link_source *source = context;
    const unsigned *at = site->at;
    int local[NSD_AXES];
    nsd_local_site(&source->gauge->geometry, site, local);
    for (unsigned mu = NSD_X; mu < NSD_AXES; mu++) {
        const double *link = nsd_gauge_link(source->gauge, local, mu);
        if (source->link_reals == 8)
            nsd_factor_link(link, reals + mu * source->link_reals);
        else
            memcpy(reals + mu * source->link_reals, link, source->link_reals * sizeof *reals);
        if (source->twist[mu] != 0 && at[mu] == source->gauge->geometry.extent[mu] - 1)
            rotate_phase(reals + mu * source->link_reals, source->twist[mu]);
    }
}

static nsd_status require_room(const nsd_decomposition *decomposition, nsd_site_format format)
{
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        const nsd_domain *domain = &decomposition->domains[i];
        const size_t bytes = nsd_field_bytes(&domain->layout, format);
        const nsd_status room =
            nsd_device_require_room(domain->device, 2 * bytes, bytes, "the gauge field");
        NSD_REQUIRE(room == NSD_OK, room,
                    "%s: use more ranks, single precision or a smaller lattice", nsd_last_error());
    }
    return NSD_OK;
}

nsd_status nsd_upload_links(nsd_decomposition *decomposition, const nsd_gauge *gauge,
                            const nsd_dslash_options *options, nsd_field *links[2])
{
    const nsd_site_format format = {options->precision, NSD_AXES, options->link_reals, 1};
    link_source source = {gauge, options->link_reals, options->twist};
    if (!links[NSD_EVEN])
        NSD_TRY(nsd_comm_agree(decomposition->geometry.comm, require_room(decomposition, format)));
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        if (!links[parity])
            NSD_TRY(
                nsd_field_create(decomposition, format, parity, "the gauge field", &links[parity]));
        NSD_TRY(nsd_field_transfer(links[parity], NSD_TO_DEVICE, give_links, &source));
    }
    return NSD_OK;
}
