/* An engine's beginning and end, and its spaces. */
#include "host/paging/engine.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    LARGEST_PAGE = 2 << 20,
    MOST_STAGING_BYTES = 64 << 20,
    MOST_SLOTS = NSD_MOST_ORDERS / 2,
    MOST_FRAMES = 1 << 30
};

/* A cursor keeps a page's number and one more bit in a word. */
#define MOST_PAGES ((UINT32_C(1) << 31) - 2)

const char *nsd_paging_mode_name(nsd_paging_mode mode)
{
    static const char *const names[] = {"auto", "live", "replay"};
    return (size_t)mode < NSD_COUNT_OF(names) ? names[mode] : "unknown";
}

static nsd_status check_options(const nsd_device *device, const nsd_pager_options *options)
{
    const size_t page = options->page_bytes;
    NSD_REQUIRE(page >= NSD_MIN_PAGE_BYTES && page <= LARGEST_PAGE && (page & (page - 1)) == 0,
                NSD_BAD_ARGUMENT, "a page is a power of two from 512 B to 2 MiB, not %zu bytes",
                page);
    NSD_REQUIRE(options->bytes >= page, NSD_BAD_ARGUMENT,
                "a cache of %s cannot hold a page of %s: enlarge it, or choose smaller pages",
                nsd_bytes_label(options->bytes).chars, nsd_bytes_label(page).chars);
    NSD_REQUIRE((unsigned)options->mode <= NSD_PAGING_REPLAY, NSD_BAD_ARGUMENT,
                "there is no paging mode %d", (int)options->mode);
    NSD_TRY(nsd_device_require_room(device, options->bytes, options->bytes, "the page cache"));
    NSD_REQUIRE(options->bytes / page <= MOST_FRAMES, NSD_BAD_ARGUMENT,
                "a cache holds up to 2^30 pages: choose larger ones");
    return NSD_OK;
}

static void fill_defaults(nsd_pager_options *options)
{
    nsd_store *store = &options->store;
    store->workers = (unsigned)nsd_min(store->workers ? store->workers : 4, NSD_MOST_STORE_WORKERS);
    if (!store->largest_transfer)
        store->largest_transfer = 1 << 20;
    if (!store->smallest_batch)
        store->smallest_batch = 16;
    if (!(options->store_seconds > 0))
        options->store_seconds = 60;
}

static nsd_status create_lists(nsd_pager *pager, uint32_t frames, uint32_t slots)
{
    pager->frames = calloc(frames, sizeof *pager->frames);
    pager->posts = calloc(NSD_MOST_WAITING, 2 * sizeof *pager->posts);
    pager->transfers = calloc(slots, sizeof *pager->transfers);
    pager->slot_frames = calloc(slots, sizeof *pager->slot_frames);
    pager->drafts = calloc(slots, sizeof *pager->drafts);
    pager->finished = calloc(slots, sizeof *pager->finished);
    NSD_REQUIRE_MEMORY(pager->frames && pager->posts && pager->transfers && pager->slot_frames &&
                       pager->drafts && pager->finished);
    NSD_TRY(nsd_pool_create(frames, &pager->free_frames));
    NSD_TRY(nsd_pool_create(slots, &pager->slots));
    NSD_TRY(nsd_fifo_create(frames, &pager->dirty));
    return nsd_fifo_create(NSD_MOST_WAITING, &pager->waiting);
}

static size_t table_bytes(size_t pages)
{
    return sizeof(nsd_table_head) + pages * sizeof(nsd_page_entry);
}

static nsd_status copy_table(const nsd_pager *pager, const nsd_area *larger)
{
    if (!pager->mover.table.memory)
        return NSD_OK;
    NSD_TRY(nsd_opencl(clEnqueueCopyBuffer(pager->device->queue, pager->mover.table.memory,
                                           larger->memory, 0, 0, table_bytes(pager->table_pages), 0,
                                           NULL, NULL),
                       "copy the page table"));
    return nsd_device_finish(pager->device);
}

static nsd_status grow_table(nsd_pager *pager, uint32_t pages)
{
    const size_t bytes = table_bytes(pages);
    NSD_TRY(
        nsd_device_require_room(pager->device, bytes, bytes, "a page table of such small pages"));
    nsd_area table;
    nsd_status status = nsd_area_create(
        pager->device, pager->mover.by_host ? NSD_AREA_SVM : NSD_AREA_DEVICE, bytes, false, &table);
    if (status == NSD_OK)
        status = copy_table(pager, &table);
    nsd_area_destroy(status == NSD_OK ? &pager->mover.table : &table);
    NSD_TRY(status);
    pager->mover.table = table;
    pager->table_pages = pages;
    return NSD_OK;
}

static nsd_status set_up(nsd_pager *pager)
{
    const nsd_pager_options *options = &pager->options;
    NSD_TRY(nsd_link_of(pager->device, &pager->link));
    pager->live = options->mode != NSD_PAGING_REPLAY && pager->link.kind != NSD_AREA_MIRRORED;
    NSD_REQUIRE(pager->live || options->mode != NSD_PAGING_LIVE, NSD_UNSUPPORTED,
                "a running kernel on %s cannot call the host: use replay mode",
                pager->device->info.name);
    /* Replay asks nothing of a device beyond OpenCL 1.2. */
    const nsd_area_kind shared =
        pager->link.kind == NSD_AREA_SVM && !pager->live ? NSD_AREA_MIRRORED : pager->link.kind;
    const unsigned shift = (unsigned)__builtin_ctzl(options->page_bytes);
    const uint32_t frames = (uint32_t)(options->bytes >> shift);
    const uint32_t slots = (uint32_t)nsd_min(nsd_min(MOST_STAGING_BYTES >> shift, MOST_SLOTS),
                                             nsd_divide_up(frames, 2));
    NSD_TRY(create_lists(pager, frames, slots));
    NSD_TRY(nsd_mover_create(pager->device, shared, pager->live, options->store.direct, shift,
                             frames, slots, &pager->mover));
    NSD_TRY(nsd_area_create(pager->device, shared, sizeof(nsd_mailbox), false, &pager->mailbox));
    NSD_TRY(grow_table(pager, 1024));
    NSD_TRY(nsd_mover_execute(&pager->mover, pager->taken));
    return nsd_workers_start(&options->store, pager->transfers, slots, &pager->workers);
}

nsd_status nsd_pager_create(nsd_device *device, const nsd_pager_options *options, nsd_pager **pager)
{
    *pager = NULL;
    NSD_TRY(check_options(device, options));
    nsd_pager *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_pager){
        .device = nsd_device_retain(device), .options = *options, .last_launch_missed = true};
    fill_defaults(&made->options);
    const nsd_status status = set_up(made);
    if (status == NSD_OK)
        *pager = made;
    else
        nsd_pager_destroy(made);
    return status;
}

static void unlink_space(nsd_space **link)
{
    nsd_space *space = *link;
    *link = space->next;
    space->pager->pages_in_spaces -= space->pages;
    free(space->frame_of);
    free(space->evicted_in);
    free(space);
}

bool nsd_pager_destroy(nsd_pager *pager)
{
    if (!pager)
        return true;
    if (pager->under_way > 0 && nsd_come_to_rest(pager) != NSD_OK && pager->under_way > 0)
        return false;
    nsd_workers_stop(pager->workers);
    while (pager->spaces)
        unlink_space(&pager->spaces);
    nsd_mover_destroy(&pager->mover);
    nsd_area_destroy(&pager->mailbox);
    nsd_pool_destroy(&pager->free_frames);
    nsd_pool_destroy(&pager->slots);
    nsd_fifo_destroy(&pager->dirty);
    nsd_fifo_destroy(&pager->waiting);
    free(pager->frames);
    free(pager->posts);
    free(pager->transfers);
    free(pager->slot_frames);
    free(pager->drafts);
    free(pager->finished);
    nsd_device_close(pager->device);
    free(pager);
    return true;
}

nsd_paging_mode nsd_pager_mode(const nsd_pager *pager)
{
    return pager->live ? NSD_PAGING_LIVE : NSD_PAGING_REPLAY;
}

const nsd_paging_counts *nsd_pager_counts(const nsd_pager *pager)
{
    return &pager->counts;
}

uint32_t nsd_pager_appetite(const nsd_pager *pager)
{
    return (uint32_t)nsd_min(nsd_divide_up(pager->free_frames.size, 3), NSD_MOST_WAITING / 2);
}

void nsd_pager_note(nsd_pager *pager, nsd_status status)
{
    nsd_failure_note(&pager->failure, status);
}

nsd_space *nsd_space_holding(const nsd_pager *pager, uint32_t page)
{
    nsd_space *space = pager->spaces;
    while (space && page - space->first_page >= space->pages)
        space = space->next;
    return space;
}

/* The link at the first gap in the table that holds `pages`, or else at its end. */
static nsd_space **find_gap(nsd_pager *pager, uint64_t pages, uint32_t *first_page)
{
    nsd_space **link = &pager->spaces;
    for (*first_page = 0; *link && (*link)->first_page - *first_page < pages; link = &(*link)->next)
        *first_page = (*link)->first_page + (*link)->pages;
    return link;
}

nsd_status nsd_pager_add(nsd_pager *pager, const nsd_space_options *options, nsd_space **space)
{
    static _Atomic uint64_t spaces_made;
    *space = NULL;
    /* An empty space has a page too, so that a fault can name it. */
    const uint64_t pages =
        1 + ((options->bytes ? options->bytes - 1 : 0) >> pager->mover.page_shift);
    uint32_t first_page;
    nsd_space **link = find_gap(pager, pages, &first_page);
    NSD_REQUIRE(first_page + pages <= MOST_PAGES, NSD_BAD_ARGUMENT,
                "%s takes the cache past 2^31 pages: choose larger ones", options->name);
    if (first_page + pages > pager->table_pages)
        NSD_TRY(grow_table(pager, (uint32_t)(first_page + pages)));
    nsd_space *made = malloc(sizeof *made);
    uint32_t *frame_of = calloc(pages, sizeof *frame_of);
    uint8_t *evicted_in = calloc(pages, sizeof *evicted_in);
    if (!made || !frame_of || !evicted_in) {
        free(made);
        free(frame_of);
        free(evicted_in);
        return NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    }
    *made = (nsd_space){.pager = pager,
                        .options = *options,
                        .serial = ++spaces_made,
                        .first_page = first_page,
                        .pages = (uint32_t)pages,
                        .frame_of = frame_of,
                        .evicted_in = evicted_in,
                        .next = *link};
    pager->pages_in_spaces += pages;
    *space = *link = made;
    return NSD_OK;
}

nsd_status nsd_space_remove(nsd_space *space)
{
    if (!space)
        return NSD_OK;
    NSD_TRY(nsd_space_invalidate(space, 0, space->options.bytes));
    nsd_space **link = &space->pager->spaces;
    while (*link != space)
        link = &(*link)->next;
    unlink_space(link);
    return NSD_OK;
}
