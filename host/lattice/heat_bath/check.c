/* At beta 2 the heat bath uses both of its methods, and forgets its start in a few sweeps. */
#include "host/lattice/heat_bath/check.h"

#include "host/lattice/heat_bath/chain.h"
#include "host/lattice/heat_bath/link_box.h"
#include "host/runtime/self_check.h"

#include <math.h>

static nsd_status compare(nsd_device *device, nsd_gauge *fields[3])
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 4}};
    const nsd_heat_bath_options heat = {.beta = 2, .steps = 2, .heat_baths = 4};
    const nsd_heat_bath_options reflect = {.steps = 1, .overrelaxations = 1};
    NSD_TRY(nsd_gauge_create_unit(&lattice, &fields[0]));
    NSD_TRY(nsd_run_chain(device, fields[0], &heat, &fields[1]));
    NSD_TRY(nsd_run_chain(device, fields[1], &reflect, &fields[2]));
    const nsd_gauge_info *before = &fields[1]->info, *after = &fields[2]->info;
    /* Two terms of the strong-coupling series, and five standard deviations. */
    const double expected = heat.beta / 18 + heat.beta * heat.beta / 216, margin = 0.03;
    NSD_REQUIRE(fabs(before->plaquette - expected) < margin, NSD_BAD_DATA,
                "the plaquette at beta %g is %.3f, not about %.2f", heat.beta, before->plaquette,
                expected);
    NSD_REQUIRE(fabs(after->plaquette - before->plaquette) < 1e-6, NSD_BAD_DATA,
                "over-relaxation took the plaquette from %.7f to %.7f", before->plaquette,
                after->plaquette);
    NSD_REQUIRE(fabs(after->link_trace - before->link_trace) > 1e-5, NSD_BAD_DATA,
                "over-relaxation left the links as they were");
    return NSD_OK;
}

static nsd_status run_check(void *device)
{
    nsd_gauge *fields[3] = {0};
    const nsd_status status = compare(device, fields);
    for (size_t i = 0; i < NSD_COUNT_OF(fields); i++)
        nsd_gauge_destroy(fields[i]);
    return status;
}

nsd_status nsd_check_heat_bath(nsd_device *device)
{
    return nsd_self_check(device, "the heat bath", NSD_LINK_SOURCE, run_check, device);
}
