#include "host/managed/stand_ins.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/host_copy.h"
#include "host/managed/lifetime.h"

#include <stdlib.h>
#include <string.h>

struct nsd_stand_in {
    void *original, *memory;
    size_t bytes;
    bool filled;
    nsd_stand_in *next;
    char before[NSD_MAX_SLOT_BYTES], after[NSD_MAX_SLOT_BYTES];
};

/* Held while a list is not empty, so that two jobs on one allocation take turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* Leaves `info` alone unless the allocation is pooled. */
static nsd_status describe(const void *pointer, const nsd_device *device, nsd_managed_info *info)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_pages(pointer, 1, &pages));
    const nsd_slot *slot = nsd_slot_at(pages.allocation, pointer);
    if (!slot)
        return NSD_OK;
    NSD_TRY(nsd_require_usable_by(pages.allocation, device));
    *info = nsd_extent_at(pages.allocation, pointer);
    NSD_REQUIRE(pointer == info->start, NSD_BAD_ARGUMENT,
                "an array is a whole managed allocation: give its start");
    NSD_REQUIRE(!slot->holds, NSD_BAD_ARGUMENT,
                "the job could take a held page from the host: release it first");
    return NSD_OK;
}

static nsd_status add(nsd_stand_in **list, nsd_device *device, const nsd_managed_info *info)
{
    nsd_stand_in *added = calloc(1, sizeof *added);
    NSD_REQUIRE_MEMORY(added);
    if (!*list)
        pthread_mutex_lock(&turn);
    added->original = info->start;
    added->bytes = info->bytes;
    added->next = *list;
    *list = added;
    const nsd_managed_options options = {
        .size = sizeof options, .page_bytes = info->page_bytes, .paged_only = true};
    return nsd_create_allocation(device, info->bytes, &options, &added->memory);
}

nsd_status nsd_use_stand_in(nsd_stand_in **list, nsd_device *device, const void **pointer)
{
    nsd_managed_info info = {0};
    NSD_TRY_LOCKED(describe(*pointer, device, &info));
    if (!info.start)
        return NSD_OK;
    const nsd_stand_in *found = *list;
    while (found && found->original != *pointer)
        found = found->next;
    if (!found) {
        NSD_TRY(add(list, device, &info));
        found = *list;
    }
    *pointer = found->memory;
    return NSD_OK;
}

nsd_status nsd_fill_stand_ins(nsd_stand_in *list, nsd_device *device)
{
    if (list)
        NSD_TRY(nsd_device_finish(device));
    for (nsd_stand_in *each = list; each; each = each->next) {
        NSD_TRY_LOCKED(nsd_read_on_host(each->original, each->before, each->bytes));
        NSD_TRY_LOCKED(nsd_write_on_host(each->memory, each->before, each->bytes));
        each->filled = true;
    }
    return NSD_OK;
}

static nsd_status copy_back(nsd_stand_in *each)
{
    NSD_TRY_LOCKED(nsd_read_on_host(each->memory, each->after, each->bytes));
    if (memcmp(each->before, each->after, each->bytes) != 0)
        NSD_TRY_LOCKED(nsd_write_on_host(each->original, each->after, each->bytes));
    return NSD_OK;
}

nsd_status nsd_close_stand_ins(nsd_stand_in *list)
{
    if (!list)
        return NSD_OK;
    nsd_status status = NSD_OK;
    for (nsd_stand_in *each = list, *next; each; each = next) {
        next = each->next;
        if (each->filled)
            status = nsd_first_failure(status, copy_back(each));
        nsd_destroy_allocation(each->memory);
        free(each);
    }
    pthread_mutex_unlock(&turn);
    return status;
}
