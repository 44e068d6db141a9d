/* Gauge fields from and to callers' arrays, in the orders of <nearside/lattice.h>. */
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <string.h>

typedef struct {
    const nsd_gauge *gauge;
    const void *source; /* one of these two is set */
    void *target;
    nsd_order order;
    nsd_precision precision;
} transfer;

/* Where the caller's array keeps a site's x link, and the step to its next link, in reals. */
static size_t find_site(const transfer *job, size_t site, size_t *step)
{
    const nsd_box *box = &job->gauge->geometry.local;
    const size_t volume = nsd_volume(box->extent);
    *step = (job->order == NSD_ORDER_QDP ? volume : 1) * NSD_LINK_REALS;
    if (job->order == NSD_ORDER_LEXICOGRAPHIC)
        return site * NSD_SITE_REALS;
    unsigned at[NSD_AXES];
    nsd_site_coordinates(box->extent, site, at);
    const size_t parity = nsd_parity_of(at) ^ nsd_parity_of(box->origin);
    const size_t position = parity * (volume / 2) + site / 2;
    return position * (job->order == NSD_ORDER_QDP ? NSD_LINK_REALS : NSD_SITE_REALS);
}

static void take_link(const transfer *job, size_t offset, double *link)
{
    if (job->precision == NSD_DOUBLE)
        memcpy(link, (const double *)job->source + offset, NSD_LINK_REALS * sizeof *link);
    else
        for (size_t i = 0; i < NSD_LINK_REALS; i++)
            link[i] = ((const float *)job->source)[offset + i];
}

static void give_link(const transfer *job, size_t offset, const double *link)
{
    if (job->precision == NSD_DOUBLE)
        memcpy((double *)job->target + offset, link, NSD_LINK_REALS * sizeof *link);
    else
        for (size_t i = 0; i < NSD_LINK_REALS; i++)
            ((float *)job->target)[offset + i] = (float)link[i];
}

static nsd_status transfer_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const transfer *job = context;
    for (size_t site = begin; site < end; site++) {
        size_t step, offset = find_site(job, site, &step);
        double *link = job->gauge->links + site * NSD_SITE_REALS;
        for (int mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS, offset += step) {
            if (job->target)
                give_link(job, offset, link);
            else
                take_link(job, offset, link);
        }
    }
    return NSD_OK;
}

static nsd_status run_transfer(transfer *job)
{
    NSD_REQUIRE(job->source || job->target, NSD_BAD_ARGUMENT, "the array of links is NULL");
    NSD_REQUIRE((unsigned)job->order <= NSD_ORDER_MILC, NSD_BAD_ARGUMENT,
                "links come in lexicographic, QDP or MILC order, not in order %d", job->order);
    NSD_REQUIRE(job->precision == NSD_SINGLE || job->precision == NSD_DOUBLE, NSD_BAD_ARGUMENT,
                "links come in single or double precision, not in precision %d", job->precision);
    return nsd_parallel_for(nsd_volume(job->gauge->geometry.local.extent), NSD_GAUGE_GRAIN,
                            transfer_sites, job);
}

nsd_status nsd_gauge_create_from(const nsd_lattice *lattice, const void *links, nsd_order order,
                                 nsd_precision precision, nsd_gauge **gauge)
{
    NSD_TRY(nsd_gauge_begin(lattice, gauge));
    transfer job = {.gauge = *gauge, .source = links, .order = order, .precision = precision};
    return nsd_gauge_end(gauge, run_transfer(&job), (nsd_progress){0});
}

nsd_status nsd_gauge_copy_to(const nsd_gauge *gauge, void *links, nsd_order order,
                             nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(gauge);
    transfer job = {.gauge = gauge, .target = links, .order = order, .precision = precision};
    return nsd_comm_agree(gauge->geometry.comm, run_transfer(&job));
}
