/* Creating and destroying a pager and its spaces. */
#include "host/paging/check.h"
#include "host/paging/service.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    MAX_PAGE_BYTES = 2 << 20,
    MAX_STAGING_BYTES = 64 << 20,
    MAX_SLOTS = NSD_MAX_PAGE_COMMANDS / 2,
    MAX_FRAMES = 1 << 30
};

/* A cursor packs a page's number and one flag into 32 bits. */
#define MAX_PAGES ((UINT32_C(1) << 31) - 2)

const char *nsd_paging_mode_name(nsd_paging_mode mode)
{
    static const char *const names[] = {"auto", "live", "replay"};
    return (size_t)mode < NSD_COUNT_OF(names) ? names[mode] : "unknown";
}

static nsd_status check_options(const nsd_device *device, const nsd_pager_options *options)
{
    const size_t page = options->page_bytes;
    NSD_REQUIRE(page >= NSD_MIN_PAGE_BYTES && page <= MAX_PAGE_BYTES && (page & (page - 1)) == 0,
                NSD_BAD_ARGUMENT, "a page is a power of two from 512 B to 2 MiB, not %zu bytes",
                page);
    NSD_REQUIRE(options->bytes >= page, NSD_BAD_ARGUMENT,
                "a cache of %s cannot hold a page of %s: enlarge it, or choose smaller pages",
                nsd_bytes_label(options->bytes).chars, nsd_bytes_label(page).chars);
    NSD_REQUIRE((unsigned)options->mode <= NSD_PAGING_REPLAY, NSD_BAD_ARGUMENT,
                "there is no paging mode %d", (int)options->mode);
    NSD_TRY(nsd_device_require_room(device, options->bytes, options->bytes, "the page cache"));
    NSD_REQUIRE(options->bytes / page <= MAX_FRAMES, NSD_BAD_ARGUMENT,
                "a cache holds up to 2^30 pages: choose larger ones");
    return NSD_OK;
}

static void fill_defaults(nsd_pager_options *options)
{
    nsd_store *store = &options->store;
    store->workers = (unsigned)nsd_min(store->workers ? store->workers : 4, NSD_MAX_STORE_WORKERS);
    if (!store->max_transfer_bytes)
        store->max_transfer_bytes = 1 << 20;
    if (!store->min_batch)
        store->min_batch = 16;
    if (!(options->store_seconds > 0))
        options->store_seconds = 60;
}

static nsd_status set_up(nsd_pager *pager)
{
    const nsd_pager_options *options = &pager->options;
    NSD_TRY(nsd_coherence_mode_of(pager->device, &pager->coherence));
    pager->live = options->mode != NSD_PAGING_REPLAY && pager->coherence.kind != NSD_AREA_MIRRORED;
    NSD_REQUIRE(pager->live || options->mode != NSD_PAGING_LIVE, NSD_UNSUPPORTED,
                "a running kernel on %s cannot call the host: use replay mode",
                pager->device->info.name);
    /* On a CPU, tasks that wait take the cores from the threads that serve them. */
    pager->race.live_leads = options->mode == NSD_PAGING_LIVE || !pager->device->traits.on_host;
    /* Replay uses only OpenCL 1.2, so no SVM. */
    const nsd_area_kind shared = pager->coherence.kind == NSD_AREA_SVM && !pager->live
                                     ? NSD_AREA_MIRRORED
                                     : pager->coherence.kind;
    const unsigned shift = (unsigned)__builtin_ctzl(options->page_bytes);
    const uint32_t frames = (uint32_t)(options->bytes >> shift);
    const uint32_t slots =
        (uint32_t)nsd_min(nsd_min(MAX_STAGING_BYTES >> shift, MAX_SLOTS), nsd_divide_up(frames, 2));
    NSD_TRY(nsd_frames_create(frames, &pager->frames));
    NSD_TRY(nsd_commands_create(pager->device, shared, pager->live, options->store.direct, shift,
                                frames, slots, &pager->commands));
    NSD_TRY(nsd_misses_create(pager->device, shared, &pager->misses));
    NSD_TRY(nsd_commands_grow_table(&pager->commands, 1024));
    NSD_TRY(nsd_commands_execute(&pager->commands, pager->misses.taken));
    return nsd_io_create(&options->store, shift, slots, &pager->io);
}

nsd_status nsd_pager_create_unchecked(nsd_device *device, const nsd_pager_options *options,
                                      nsd_pager **pager)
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

bool nsd_pager_destroy(nsd_pager *pager)
{
    if (!pager)
        return true;
    /* A forked child has none of the workers to join. */
    if (nsd_enter_opencl() != CL_SUCCESS)
        return false;
    if (pager->io.in_flight > 0 && nsd_pager_drain(pager) != NSD_OK && pager->io.in_flight > 0)
        return false;
    nsd_io_destroy(&pager->io);
    while (pager->spaces.first)
        nsd_spaces_delete(&pager->spaces, pager->spaces.first);
    nsd_commands_destroy(&pager->commands);
    nsd_misses_destroy(&pager->misses);
    nsd_frames_destroy(&pager->frames);
    nsd_device_close(pager->device);
    free(pager);
    return true;
}

nsd_paging_mode nsd_pager_mode(const nsd_pager *pager)
{
    return pager->live ? NSD_PAGING_LIVE : NSD_PAGING_REPLAY;
}

uint64_t nsd_pager_live_launches(const nsd_pager *pager)
{
    return pager->live_launches;
}

const nsd_paging_counts *nsd_pager_counts(const nsd_pager *pager)
{
    return &pager->counts;
}

nsd_status nsd_pager_add(nsd_pager *pager, const nsd_space_options *options, nsd_space **space)
{
    *space = NULL;
    /* An empty space has a page too, so that a fault can name it. */
    const uint64_t pages =
        1 + ((options->bytes ? options->bytes - 1 : 0) >> pager->commands.page_shift);
    const uint32_t first_page = nsd_spaces_find_gap(&pager->spaces, pages);
    NSD_REQUIRE(first_page + pages <= MAX_PAGES, NSD_BAD_ARGUMENT,
                "%s takes the cache past 2^31 pages: choose larger ones", options->name);
    NSD_TRY(nsd_commands_grow_table(&pager->commands, (uint32_t)(first_page + pages)));
    const nsd_space fields = {
        .pager = pager, .options = *options, .first_page = first_page, .pages = (uint32_t)pages};
    return nsd_spaces_insert(&pager->spaces, &fields, space);
}

nsd_status nsd_space_remove(nsd_space *space)
{
    if (!space)
        return NSD_OK;
    NSD_TRY(nsd_space_invalidate(space, 0, space->options.bytes));
    nsd_spaces_delete(&space->pager->spaces, space);
    return NSD_OK;
}
