#include "host/measure/busy.h"
#include "host/measure/meter.h"
#include "host/measure/tally.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    WALL_TIME,
    DEVICE_TIME,
    ENERGY,
    OWN_FIGURES
};

struct nsd_region {
    nsd_device *device;
    nsd_figure_slot figures[OWN_FIGURES]; /* those that are skipped have no name */
    double start;
    bool ended;
    nsd_listener *listener;
    nsd_busy_time busy;
    nsd_tally *tally;
    bool metered;
    nsd_meter meter;
    nsd_meter_reading first_reading;
};

static void start_meter(nsd_region *region)
{
    nsd_figure_name(&region->figures[ENERGY], "joules");
    region->metered = nsd_meter_find(&region->device->info, &region->meter) == NSD_OK &&
                      nsd_meter_start(&region->meter) == NSD_OK &&
                      nsd_meter_read_current(&region->meter, &region->first_reading) == NSD_OK;
    if (!region->metered)
        nsd_figure_withhold(&region->figures[ENERGY], nsd_last_error());
}

static void stop_meter(nsd_region *region, double seconds)
{
    double joules;
    if (nsd_meter_joules_since(&region->meter, &region->first_reading, seconds, &joules) == NSD_OK)
        nsd_figure_set(&region->figures[ENERGY], joules, region->meter.source);
    else
        nsd_figure_withhold(&region->figures[ENERGY], nsd_last_error());
}

/* The slow measurements start first, so that the others do not include their set-up. */
static nsd_status start(nsd_region *region, const nsd_region_options *options)
{
    nsd_figure_name(&region->figures[WALL_TIME], "seconds");
    if (!options->skip_counters)
        NSD_TRY(
            nsd_tally_create(options->counters, region->device->traits.on_host, &region->tally));
    NSD_TRY(nsd_device_finish(region->device));
    if (!options->skip_energy)
        start_meter(region);
    nsd_tally_start(region->tally);
    region->start = nsd_now();
    if (options->skip_device_time)
        return NSD_OK;
    nsd_figure_name(&region->figures[DEVICE_TIME], "device_seconds");
    return nsd_listener_start(region->device, nsd_busy_add, &region->busy, &region->listener);
}

nsd_status nsd_region_begin(nsd_device *device, const nsd_region_options *options,
                            nsd_region **region)
{
    NSD_REQUIRE_GIVEN(region);
    *region = NULL;
    NSD_REQUIRE_GIVEN(device);
    nsd_region_options chosen;
    NSD_TRY(nsd_take_options(&chosen, sizeof chosen, options));
    nsd_region *fresh = calloc(1, sizeof *fresh);
    NSD_REQUIRE_MEMORY(fresh);
    fresh->device = nsd_device_retain(device);
    const nsd_status status = start(fresh, &chosen);
    if (status == NSD_OK)
        *region = fresh;
    else
        nsd_region_destroy(fresh);
    return status;
}

nsd_status nsd_region_end(nsd_region *region)
{
    NSD_REQUIRE_GIVEN(region);
    NSD_REQUIRE(!region->ended, NSD_BAD_ARGUMENT, "the region has already ended");
    NSD_TRY(nsd_device_finish(region->device));
    region->ended = true;
    const bool listened = region->listener != NULL;
    nsd_listener_stop(region->listener);
    region->listener = NULL;

    const double seconds = nsd_now() - region->start;
    nsd_tally_stop(region->tally);
    if (region->metered)
        stop_meter(region, seconds);
    nsd_meter_stop(&region->meter);
    if (listened)
        nsd_busy_total(&region->busy, &region->figures[DEVICE_TIME]);
    nsd_figure_set(&region->figures[WALL_TIME], seconds, "the monotonic clock");
    return NSD_OK;
}

const nsd_figure *nsd_region_figure(const nsd_region *region, size_t index)
{
    if (!region)
        return NULL;
    for (size_t i = 0; i < OWN_FIGURES; i++)
        if (region->figures[i].shown.name && index-- == 0)
            return &region->figures[i].shown;
    return nsd_tally_figure(region->tally, index);
}

const nsd_figure *nsd_region_find(const nsd_region *region, const char *name)
{
    const nsd_figure *figure = NULL;
    for (size_t i = 0; name && (figure = nsd_region_figure(region, i)); i++)
        if (strcmp(figure->name, name) == 0)
            break;
    return figure;
}

void nsd_region_destroy(nsd_region *region)
{
    if (!region)
        return;
    nsd_listener_stop(region->listener);
    nsd_tally_destroy(region->tally);
    nsd_meter_stop(&region->meter);
    free(region->busy.open);
    nsd_device_close(region->device);
    free(region);
}
