/* A slab is a page of small allocations, in slots of one size. Its records are kept apart from the
 * page, which may be on the device. */
#ifndef NSD_MANAGED_SLAB_H
#define NSD_MANAGED_SLAB_H

#include "host/managed/coherence/page.h"

#include <sys/queue.h>

enum {
    NSD_MAX_SLOT_BYTES = 32 << 10,
    NSD_SIZE_CLASSES = 40
};

typedef struct {
    uint16_t bytes; /* of its allocation, or 0 while it is free */
    union {
        uint16_t holds;
        uint16_t next_free; /* its index + 1, or 0 */
    };
} nsd_slot;

typedef struct nsd_slab {
    nsd_allocation *chunk;
    char *start;
    size_t used_bytes;       /* no allocation has ever reached beyond these, so the rest is zeros */
    nsd_slot *slots;         /* NULL while it is empty */
    nsd_managed_info *infos; /* one for each slot, once a caller has asked for any */
    uint32_t slot_bytes;
    uint16_t capacity, live;
    uint16_t fresh;      /* the slots from here on are free, and not in the list */
    uint16_t first_free; /* its index + 1, or 0 */
    LIST_ENTRY(nsd_slab) in_pool;
} nsd_slab;

/* The class of an allocation of up to NSD_MAX_SLOT_BYTES. */
size_t nsd_size_class(size_t bytes);

/* Divides an empty slab for allocations of the class of `bytes`. */
nsd_status nsd_slab_open(nsd_slab *slab, size_t page_bytes, size_t bytes);
void nsd_slab_close(nsd_slab *slab);

/* The slab must have room. Sets `*is_zero` unless the slot may have an earlier one's bytes. */
void *nsd_slab_take(nsd_slab *slab, size_t bytes, bool *is_zero);
void nsd_slab_give_back(nsd_slab *slab, nsd_slot *slot);

/* The slot that `pointer` points into, or NULL if that is free. */
nsd_slot *nsd_slab_find(const nsd_slab *slab, const void *pointer);

static inline char *nsd_slot_start(const nsd_slab *slab, const nsd_slot *slot)
{
    return slab->start + (size_t)(slot - slab->slots) * slab->slot_bytes;
}

/* The slot's allocation, which is otherwise as `chunk_info` says. NULL if memory runs out. */
const nsd_managed_info *nsd_slot_info(nsd_slab *slab, const nsd_slot *slot,
                                      const nsd_managed_info *chunk_info);

#endif
