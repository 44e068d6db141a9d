#include "host/layer/parts.h"

#include "host/layer/ledger.h"
#include "host/layer/settings.h"
#include "host/runtime/error.h"
#include "partition/sides.h"
#include "partition/split.h"

#include <stdlib.h>
#include <string.h>

static nsd_handles parts = NSD_HANDLES_INIT;

/* Held while a device is opened or split. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static nsd_part *new_part(cl_device_id shown, nsd_device *model)
{
    nsd_part *part = malloc(sizeof *part);
    if (!part)
        return NULL;
    *part = (nsd_part){.dispatch = *(void **)model->id,
                       .shown = shown ? shown : (cl_device_id)&part->dispatch,
                       .real = model->id,
                       .model = model,
                       .opened = model->queue ? model : NULL,
                       .references = 1,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    return part;
}

static nsd_status open_chosen_part(cl_device_id id, nsd_device **part)
{
    const nsd_layer_settings *settings = nsd_layer_settings_get();
    nsd_device *whole, *all[NSD_MAX_UNITS];
    NSD_TRY(nsd_device_open_id(id, &whole));
    const nsd_status status = nsd_partition_equally(whole, settings->parts, all);
    nsd_device_close(whole);
    NSD_TRY(status);
    *part = nsd_device_retain(all[settings->part]);
    nsd_close_parts(all, settings->parts);
    return NSD_OK;
}

static bool is_whole(cl_device_id id)
{
    cl_device_id parent = NULL;
    clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
    return !parent;
}

static nsd_part *meet_device(cl_device_id id)
{
    nsd_device *model = NULL;
    const bool is_split = nsd_layer_settings_get()->parts && is_whole(id);
    const bool unavailable = is_split && open_chosen_part(id, &model) != NSD_OK;
    if (unavailable)
        nsd_ledger_note("A device was withheld from the program: %s.", nsd_last_error());
    if (!model && nsd_device_describe(id, &model) != NSD_OK)
        return NULL;
    nsd_part *part = new_part(id, model);
    if (!part)
        return NULL;
    part->unavailable = unavailable;
    return nsd_handles_add(&parts, id, part);
}

nsd_part *nsd_part_of(cl_device_id shown)
{
    nsd_part *part = nsd_handles_find(&parts, shown);
    if (part || !shown)
        return part;
    pthread_mutex_lock(&opening);
    part = nsd_handles_find(&parts, shown);
    if (!part)
        part = meet_device(shown);
    pthread_mutex_unlock(&opening);
    return part;
}

nsd_part *nsd_part_if_invented(cl_device_id shown)
{
    nsd_part *part = nsd_handles_find(&parts, shown);
    return part && part->parent ? part : NULL;
}

cl_device_id nsd_real_device(cl_device_id shown)
{
    const nsd_part *part =
        nsd_layer_settings_get()->parts ? nsd_part_of(shown) : nsd_part_if_invented(shown);
    return part ? part->real : shown;
}

static nsd_status open_for_splitting(nsd_part *part)
{
    return part->opened ? NSD_OK : nsd_device_open_id(part->real, &part->opened);
}

bool nsd_part_has_domains(nsd_part *part)
{
    if (part->model->info.affinity_domains || part->model->parent)
        return part->model->info.affinity_domains;
    const nsd_sides *sides;
    pthread_mutex_lock(&opening);
    const bool found = open_for_splitting(part) == NSD_OK &&
                       nsd_sides_of(part->opened, &sides) == NSD_OK && sides->info.found;
    pthread_mutex_unlock(&opening);
    return found;
}

static nsd_status invent_handle(nsd_part *parent, nsd_device *model,
                                const cl_device_partition_property *made_by, size_t made_by_bytes,
                                cl_device_id *id)
{
    nsd_part *part = new_part(NULL, model);
    NSD_REQUIRE_MEMORY(part);
    part->parent = parent;
    part->made_by = malloc(made_by_bytes);
    part->made_by_bytes = made_by_bytes;
    if (!part->made_by || !nsd_handles_add(&parts, part->shown, part)) {
        free(part->made_by);
        free(part);
        return NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    }
    memcpy(part->made_by, made_by, made_by_bytes);
    *id = part->shown;
    return NSD_OK;
}

nsd_status nsd_part_split(nsd_part *part, unsigned count, const unsigned *units,
                          const cl_device_partition_property *made_by, size_t made_by_bytes,
                          cl_device_id *ids)
{
    nsd_device *models[NSD_MAX_UNITS];
    pthread_mutex_lock(&opening);
    nsd_status status = open_for_splitting(part);
    if (status == NSD_OK)
        status = units ? nsd_partition_by_counts(part->opened, count, units, models)
                       : nsd_partition_by_affinity(part->opened, count, models, &count);
    pthread_mutex_unlock(&opening);
    for (unsigned i = 0; status == NSD_OK && i < count; i++)
        status = invent_handle(part, models[i], made_by, made_by_bytes, &ids[i]);
    return status;
}
