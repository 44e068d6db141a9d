/* The public call: its options, and the self-check. */
#include "host/lattice/gauge/gauge.h"
#include "host/lattice/heat_bath/chain.h"
#include "host/lattice/heat_bath/check.h"
#include "host/runtime/error.h"
#include "partition/comm/comm.h"

static nsd_status take_options(const nsd_heat_bath_options *theirs, nsd_heat_bath_options *options)
{
    NSD_TRY(nsd_take_options(options, sizeof *options, theirs));
    NSD_REQUIRE(options->beta > 0 && options->beta <= NSD_MAX_BETA, NSD_BAD_ARGUMENT,
                "beta must be above 0 and at most %g, not %g", NSD_MAX_BETA, options->beta);
    NSD_REQUIRE(options->heat_baths <= NSD_MAX_SWEEPS && options->overrelaxations <= NSD_MAX_SWEEPS,
                NSD_BAD_ARGUMENT, "a step has at most %u sweeps of each kind", NSD_MAX_SWEEPS);
    if (options->heat_baths == 0 && options->overrelaxations == 0) {
        options->heat_baths = 1;
        options->overrelaxations = 4;
    }
    if (options->steps == 0)
        options->steps = 1;
    NSD_REQUIRE(options->steps_done <= UINT64_MAX - options->steps, NSD_BAD_ARGUMENT,
                "a chain has fewer than 2^64 steps");
    return NSD_OK;
}

static nsd_status accept_request(nsd_device *device, const nsd_gauge *start,
                                 const nsd_heat_bath_options *theirs,
                                 nsd_heat_bath_options *options)
{
    NSD_TRY(take_options(theirs, options));
    NSD_REQUIRE(start->info.zero_links == 0, NSD_UNSUPPORTED,
                "the field has an open or Dirichlet boundary, and the heat bath is periodic");
    return nsd_check_heat_bath(device);
}

nsd_status nsd_heat_bath(nsd_device *device, const nsd_gauge *start,
                         const nsd_heat_bath_options *options, nsd_gauge **result)
{
    NSD_REQUIRE_GIVEN(result);
    *result = NULL;
    NSD_REQUIRE_GIVEN(device && start);
    nsd_heat_bath_options chosen = {0};
    NSD_TRY(nsd_agreed(start->geometry.comm, accept_request(device, start, options, &chosen)));
    const nsd_status status = nsd_run_chain(device, start, &chosen, result);
    NSD_REQUIRE(status != NSD_BAD_DATA, NSD_DEVICE_ERROR, "the heat bath went wrong: %s",
                nsd_last_error());
    return status;
}
