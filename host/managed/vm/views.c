#include "host/managed/vm/views.h"

#include "host/runtime/system.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *reserve(void *address, size_t bytes, int flags)
{
    return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1,
                0);
}

/* A raw system call, because UCX, which MPI loads, hooks mremap() and drops `to`. */
static char *remap(char *from, size_t old_bytes, size_t bytes, int flags, char *to)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (char *)syscall(SYS_mremap, from, old_bytes, bytes, (long)(MREMAP_MAYMOVE | flags), to);
}

char *nsd_map_again(char *memory, size_t bytes, const void *like)
{
    char *room = reserve(NULL, bytes + NSD_HUGE_PAGE_BYTES, 0);
    if (room == MAP_FAILED)
        return NULL;
    const size_t skipped = ((uintptr_t)like - (uintptr_t)room) % NSD_HUGE_PAGE_BYTES;
    char *again = room + skipped;
    /* MREMAP_FIXED may unmap the destination and then fail, so the first call does not use it. */
    char *anywhere = remap(memory, 0, bytes, 0, NULL);
    if (anywhere == MAP_FAILED) {
        munmap(room, bytes + NSD_HUGE_PAGE_BYTES);
        return NULL;
    }
    const bool placed = remap(anywhere, bytes, bytes, MREMAP_FIXED, again) == again;
    if (skipped)
        munmap(room, skipped);
    munmap(again + bytes, NSD_HUGE_PAGE_BYTES - skipped);
    return placed ? again : anywhere;
}

/* Linux can do this with shared memory since 5.13, but not with a device's own mappings. */
static bool can_move_tables(char *memory)
{
    const size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    void *moved = remap(memory, bytes, bytes, MREMAP_DONTUNMAP, NULL);
    return moved != MAP_FAILED && munmap(moved, bytes) == 0;
}

static void add_view(nsd_views *views, nsd_view view, char *memory)
{
    const int protection = view == NSD_READ_VIEW ? PROT_READ : PROT_READ | PROT_WRITE;
    char *made = views->of[view] = nsd_map_again(memory, views->bytes, views->start);
    views->disabled |= !made || mprotect(made, views->bytes, protection) || !can_move_tables(made);
}

void nsd_create_views(char *start, size_t bytes, char *device_copy, nsd_views *views)
{
    *views = (nsd_views){.start = start, .bytes = bytes};
    add_view(views, NSD_READ_VIEW, start);
    add_view(views, NSD_WRITE_VIEW, start);
    if (device_copy)
        add_view(views, NSD_DEVICE_VIEW, device_copy);
}

void nsd_fill_views(const nsd_views *views)
{
    for (nsd_view view = NSD_NO_VIEW; view < NSD_VIEWS && !views->disabled; view++)
        if (views->of[view])
            madvise(views->of[view], views->bytes, MADV_POPULATE_READ);
}

void nsd_destroy_views(nsd_views *views)
{
    for (nsd_view view = NSD_NO_VIEW; view < NSD_VIEWS; view++)
        if (views->of[view])
            munmap(views->of[view], views->bytes);
    *views = (nsd_views){0};
}

/* This fails if the application has split the mapping, as mlock() does. Older kernels have then
 * already unmapped the destination, which the caller must reserve again. */
static bool move_tables(nsd_views *views, char *from, char *to, size_t bytes)
{
    if (remap(from, bytes, bytes, MREMAP_FIXED | MREMAP_DONTUNMAP, to) == to)
        return true;
    views->disabled = true;
    return false;
}

static bool is_usable(const nsd_views *views, nsd_view view)
{
    return views->of[view] && !views->disabled;
}

void nsd_hide_view(nsd_views *views, nsd_view view, size_t offset, size_t bytes)
{
    if (is_usable(views, view) &&
        !move_tables(views, views->start + offset, views->of[view] + offset, bytes))
        reserve(views->of[view] + offset, bytes, MAP_FIXED_NOREPLACE);
}

bool nsd_show_view(nsd_views *views, nsd_view view, size_t offset, size_t bytes)
{
    return is_usable(views, view) &&
           move_tables(views, views->of[view] + offset, views->start + offset, bytes);
}
