#include "host/lattice/gauge/gauge.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nsd_status allocate(const nsd_lattice *lattice, nsd_gauge **made)
{
    nsd_geometry geometry;
    NSD_TRY(nsd_geometry_from(lattice, &geometry));
    nsd_gauge *gauge = *made = calloc(1, sizeof *gauge);
    NSD_REQUIRE_MEMORY(gauge);
    gauge->geometry = geometry;
    gauge->references = 1;
    memcpy(gauge->info.extent, geometry.extent, sizeof geometry.extent);
    memcpy(gauge->info.grid, geometry.grid, sizeof geometry.grid);
    gauge->info.local = geometry.local;

    char purpose[96];
    snprintf(purpose, sizeof purpose, "a %s gauge field", nsd_extent_label(geometry.extent).chars);
    return nsd_host_allocate(nsd_volume(geometry.local.extent) * NSD_SITE_REALS * sizeof(double),
                             purpose, (void **)&gauge->links);
}

static nsd_status keep_if_ok(nsd_gauge **gauge, nsd_status status)
{
    if (status != NSD_OK) {
        nsd_gauge_destroy(*gauge);
        *gauge = NULL;
    }
    return status;
}

nsd_status nsd_gauge_begin(const nsd_lattice *lattice, nsd_gauge **gauge)
{
    NSD_REQUIRE(gauge, NSD_BAD_ARGUMENT, "the place for the gauge field's handle is NULL");
    *gauge = NULL;
    NSD_REQUIRE(lattice, NSD_BAD_ARGUMENT, "the gauge field's lattice is NULL");
    nsd_lattice given;
    NSD_TRY(nsd_take_options(&given, sizeof given, lattice));
    return keep_if_ok(gauge, nsd_comm_agree(given.comm, allocate(&given, gauge)));
}

static nsd_status complete(nsd_gauge *gauge, nsd_status status, nsd_progress progress)
{
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm, status));
    gauge->with_ghosts = (nsd_host_field){&gauge->geometry, NSD_SITE_REALS, .sites = gauge->links};
    NSD_TRY(nsd_exchange_ghosts(&gauge->with_ghosts));
    return nsd_gauge_measure(gauge, progress);
}

nsd_status nsd_gauge_end(nsd_gauge **gauge, nsd_status status, nsd_progress progress)
{
    return keep_if_ok(gauge, complete(*gauge, status, progress));
}

const nsd_gauge_info *nsd_gauge_get_info(const nsd_gauge *gauge)
{
    return &gauge->info;
}

const nsd_gauge *nsd_gauge_retain(const nsd_gauge *gauge)
{
    ((nsd_gauge *)gauge)->references++;
    return gauge;
}

void nsd_gauge_destroy(nsd_gauge *gauge)
{
    if (!gauge || --gauge->references > 0)
        return;
    nsd_free_ghosts(&gauge->with_ghosts);
    free(gauge->links);
    free(gauge);
}
