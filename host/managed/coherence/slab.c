#include "host/managed/coherence/slab.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    MIN_STEP_LOG = 4
};

/* Slots grow by 16 bytes up to 128, and then in four steps to each power of two. So a slot is a
 * multiple of every power of two that divides its allocation's size, and is aligned to that. */
static unsigned step_log(size_t bytes)
{
    return bytes <= 128 ? MIN_STEP_LOG : 61 - (unsigned)__builtin_clzll(bytes - 1);
}

size_t nsd_size_class(size_t bytes)
{
    return 4 * (size_t)(step_log(bytes) - MIN_STEP_LOG) + ((bytes - 1) >> step_log(bytes));
}

nsd_status nsd_slab_open(nsd_slab *slab, size_t page_bytes, size_t bytes)
{
    slab->slot_bytes = (uint32_t)((((bytes - 1) >> step_log(bytes)) + 1) << step_log(bytes));
    slab->capacity = (uint16_t)nsd_min(page_bytes / slab->slot_bytes, UINT16_MAX);
    slab->fresh = slab->first_free = 0;
    slab->slots = malloc(slab->capacity * sizeof *slab->slots);
    NSD_REQUIRE_MEMORY(slab->slots);
    return NSD_OK;
}

void nsd_slab_close(nsd_slab *slab)
{
    free(slab->slots);
    free(slab->infos);
    slab->slots = NULL;
    slab->infos = NULL;
}

void *nsd_slab_take(nsd_slab *slab, size_t bytes, bool *is_zero)
{
    const size_t index = slab->first_free ? slab->first_free - 1U : slab->fresh++;
    const size_t offset = index * slab->slot_bytes;
    if (slab->first_free)
        slab->first_free = slab->slots[index].next_free;
    slab->slots[index] = (nsd_slot){.bytes = (uint16_t)bytes};
    slab->live++;
    *is_zero = offset >= slab->used_bytes;
    slab->used_bytes = nsd_max(slab->used_bytes, offset + slab->slot_bytes);
    return slab->start + offset;
}

void nsd_slab_give_back(nsd_slab *slab, nsd_slot *slot)
{
    *slot = (nsd_slot){.next_free = slab->first_free};
    slab->first_free = (uint16_t)(slot - slab->slots + 1);
    slab->live--;
}

nsd_slot *nsd_slab_find(const nsd_slab *slab, const void *pointer)
{
    if (!slab->slots)
        return NULL;
    const size_t index = (size_t)((const char *)pointer - slab->start) / slab->slot_bytes;
    return index < slab->fresh && slab->slots[index].bytes ? &slab->slots[index] : NULL;
}

const nsd_managed_info *nsd_slot_info(nsd_slab *slab, const nsd_slot *slot,
                                      const nsd_managed_info *chunk_info)
{
    if (!slab->infos && !(slab->infos = calloc(slab->capacity, sizeof *slab->infos)))
        return NULL;
    nsd_managed_info *info = &slab->infos[slot - slab->slots];
    /* Other threads may be reading one that is up to date. */
    if (info->bytes != slot->bytes) {
        *info = *chunk_info;
        info->start = nsd_slot_start(slab, slot);
        info->bytes = slot->bytes;
    }
    return info;
}
