#include "host/managed/claims.h"

#include "host/managed/cache/requests.h"
#include "host/managed/coherence/migrate.h"
#include "host/managed/vm/faults.h"
#include "host/measure/trace.h"
#include "host/runtime/device.h"

#include <stdlib.h>

/* Up to this much is copied in the launch's own queue. More is worth overlapping earlier kernels.
 */
static const size_t max_bytes_in_line = (size_t)4 << 20;

nsd_status nsd_locate_use(const nsd_managed_use *use, nsd_pages *pages)
{
    NSD_REQUIRE(use->access == NSD_MANAGED_READ || use->access == NSD_MANAGED_READ_WRITE,
                NSD_BAD_ARGUMENT, "%d is no kind of access", use->access);
    NSD_TRY(nsd_locate_pages(use->pointer, nsd_max(use->bytes, 1), pages));
    const nsd_allocation *allocation = pages->allocation;
    if (use->bytes == 0 && !allocation->slabs)
        pages->end = allocation->page_count;
    NSD_REQUIRE(allocation->info.kind != NSD_PAGED_ONLY, NSD_UNSUPPORTED,
                "only kernels that fault can use this managed memory, since %s",
                allocation->info.reason);
    return NSD_OK;
}

static bool takes_held_page(nsd_pages pages)
{
    const nsd_allocation *allocation = pages.allocation;
    if (!allocation->held_pages || allocation->info.kind == NSD_SHARED_MEMORY)
        return false;
    for (size_t i = pages.first; i < pages.end; i++)
        if (allocation->pages[i].holds &&
            !nsd_page_would_map(&allocation->pages[i], allocation->info.maps))
            return true;
    return false;
}

/* A list of neighbouring small allocations makes one claim. */
static void append(nsd_claims *claims, nsd_claim added)
{
    added.writes |= !added.staged && nsd_is_exclusive(&added);
    nsd_claim *last = claims->count ? &claims->items[claims->count - 1] : NULL;
    if (last && last->pages.allocation == added.pages.allocation && last->writes == added.writes &&
        !last->staged && !added.staged && last->pages.first <= added.pages.first &&
        added.pages.first <= last->pages.end)
        last->pages.end = nsd_max(last->pages.end, added.pages.end);
    else
        claims->items[claims->count++] = added;
}

static nsd_status claim_use(const nsd_device *device, const nsd_managed_use *use,
                            nsd_claims *claims)
{
    nsd_claim added = {.writes = use->access == NSD_MANAGED_READ_WRITE};
    NSD_TRY(nsd_locate_use(use, &added.pages));
    nsd_allocation *allocation = added.pages.allocation;
    NSD_TRY(nsd_require_intact(allocation));
    NSD_TRY(nsd_require_usable_by(allocation, device));
    const nsd_slot *slot =
        takes_held_page(added.pages) ? nsd_slot_at(allocation, use->pointer) : NULL;
    if (slot && !slot->holds) {
        added.staged = nsd_extent_at(allocation, use->pointer).start;
        added.staged_bytes = slot->bytes;
    }
    append(claims, added);
    return NSD_OK;
}

static nsd_status claim_everything(const nsd_device *device, nsd_claims *claims)
{
    for (size_t i = 0; i < nsd_allocation_total(); i++) {
        nsd_allocation *each = nsd_allocation_at(i);
        const nsd_pages pages = {each, 0, each->slabs ? each->used_pages : each->page_count};
        if (each->device->context != device->context || each->info.kind == NSD_PAGED_ONLY ||
            pages.end == 0)
            continue;
        NSD_TRY(nsd_require_intact(each));
        append(claims, (nsd_claim){.pages = pages, .writes = true});
    }
    return NSD_OK;
}

static nsd_status make_claims(const nsd_device *device, const nsd_managed_use *uses,
                              size_t use_count, nsd_claims *claims)
{
    const size_t capacity = uses ? use_count : nsd_allocation_total();
    free(claims->items);
    *claims = (nsd_claims){.items = malloc(nsd_max(capacity, 1) * sizeof *claims->items)};
    NSD_REQUIRE_MEMORY(claims->items);
    if (!uses)
        return claim_everything(device, claims);
    for (size_t i = 0; i < use_count; i++)
        NSD_TRY(claim_use(device, &uses[i], claims));
    return NSD_OK;
}

/* Waits once, or takes one allocation out of its cache. That releases the lock, so unless
 * `are_free` is set the claims must be made again. */
static nsd_status wait_or_detach(const nsd_claims *claims, bool gives_way, bool *are_free)
{
    bool busy = false;
    *are_free = false;
    for (size_t i = 0; i < claims->count; i++) {
        nsd_allocation *each = claims->items[i].pages.allocation;
        if (each->member && !each->requests)
            return nsd_leave_cache(each, true);
        busy |= each->requests || (gives_way && (each->has_waiter || each->waiting_calls));
    }
    if (busy)
        nsd_managed_wait();
    *are_free = !busy;
    return NSD_OK;
}

static nsd_status bring_unready(nsd_pages pages, nsd_touch touch)
{
    for (nsd_pages run = nsd_before(pages); nsd_next_unready(&run, pages.end, touch.writes);) {
        nsd_age_pins(run);
        NSD_TRY(nsd_move_pages(run, touch));
        nsd_note_ready(run, touch.writes);
    }
    return NSD_OK;
}

nsd_status nsd_bring_to_device(nsd_pages pages, bool writes, const nsd_device *launcher)
{
    nsd_allocation *allocation = pages.allocation;
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    size_t bytes = 0;
    for (nsd_pages run = nsd_before(pages); nsd_next_unready(&run, pages.end, writes);)
        bytes += nsd_pages_bytes(run);
    if (bytes == 0)
        return NSD_OK;
    nsd_forget_streams(allocation);
    NSD_TRY(nsd_catch_faults());
    const bool in_line = launcher == allocation->device && bytes <= max_bytes_in_line;
    const nsd_span span = nsd_span_begin("managed", "claim pages");
    const nsd_status status = bring_unready(
        pages, (nsd_touch){.by = NSD_DEVICE, .writes = writes, .in_device_queue = in_line});
    nsd_span_end(span);
    return status;
}

/* A staged page must also outwait the kernels that still read the device's copy. */
static nsd_pages pages_to_drain(const nsd_claim *claim)
{
    return claim->staged ? claim->pages : (nsd_pages){claim->pages.allocation, 0, 0};
}

/* Releases the lock. The requests keep the pages where they were brought. */
static nsd_status drain_exclusive(nsd_claims *claims)
{
    size_t count = 0;
    for (size_t i = 0; i < claims->count; i++)
        if (nsd_is_exclusive(&claims->items[i])) {
            claims->items[i].pages.allocation->requests++;
            claims->items[count++] = claims->items[i];
        }
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < count && status == NSD_OK; i++)
        if (!nsd_is_drained(pages_to_drain(&claims->items[i])))
            status = nsd_drain(pages_to_drain(&claims->items[i]));
    for (size_t i = 0; i < count; i++)
        claims->items[i].pages.allocation->requests--;
    nsd_managed_broadcast();
    return status;
}

/* The copies for exclusive claims end before the kernel is enqueued. Unless `are_settled` is set,
 * the claims must be made again. */
static nsd_status settle(const nsd_device *device, nsd_claims *claims, bool *are_settled)
{
    const nsd_claim *const end = claims->items + claims->count;
    for (const nsd_claim *each = claims->items; each < end; each++)
        NSD_REQUIRE(each->staged || !takes_held_page(each->pages), NSD_BAD_ARGUMENT,
                    "the launch would take a held page from the host: release it first, or name "
                    "the launch's uses");
    *are_settled = true;
    for (const nsd_claim *each = claims->items; each < end; each++) {
        if (!nsd_is_exclusive(each))
            continue;
        NSD_TRY(each->staged
                    ? nsd_move_pages(each->pages, (nsd_touch){.by = NSD_HOST, .writes = true})
                    : nsd_bring_to_device(each->pages, each->writes, device));
        *are_settled &= nsd_is_drained(pages_to_drain(each));
    }
    return *are_settled ? NSD_OK : drain_exclusive(claims);
}

nsd_status nsd_claim_uses(const nsd_device *device, const nsd_managed_use *uses, size_t use_count,
                          nsd_claims *claims)
{
    double until = nsd_now() + NSD_FAULT_PRIORITY_SECONDS;
    for (bool done = false; !done;) {
        NSD_TRY(make_claims(device, uses, use_count, claims));
        NSD_TRY(wait_or_detach(claims, nsd_now() < until, &done));
        if (done) {
            NSD_TRY(settle(device, claims, &done));
            until = 0;
        }
    }
    return NSD_OK;
}
