/* Changes the protection of large ranges quickly.
 *
 * mprotect() rewrites an entry for every 4 KiB, which takes as long as copying them to a GPU. But
 * mremap() moves a whole page table, of 2 MiB, in one step. So each protection has a mapping of its
 * own, a view, whose tables are moved to the allocation's addresses and back. The tables are only a
 * cache: every address stays valid without them. */
#ifndef NSD_MANAGED_VIEWS_H
#define NSD_MANAGED_VIEWS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    /* For so few entries one mprotect() takes half the time of two moves. */
    NSD_MAX_BYTES_WITHOUT_VIEWS = 64 << 10
};

typedef enum {
    NSD_NO_VIEW,
    NSD_READ_VIEW,
    NSD_WRITE_VIEW,
    NSD_DEVICE_VIEW, /* of an emulated device's copy */
    NSD_VIEWS
} nsd_view;

typedef struct {
    char *start; /* of the allocation */
    size_t bytes;
    char *of[NSD_VIEWS]; /* NULL where the system cannot do this */
    bool disabled;
} nsd_views;

/* Maps shared memory a second time, at the same offset in a page table as `like`. NULL on failure.
 */
char *nsd_map_again(char *memory, size_t bytes, const void *like);

/* Creates the views that the system supports. `device_copy` may be NULL. */
void nsd_create_views(char *start, size_t bytes, char *device_copy, nsd_views *views);
void nsd_destroy_views(nsd_views *views);

/* Populates their page tables. Not for sparse memory, which this would allocate. */
void nsd_fill_views(const nsd_views *views);

/* Moves a range's page tables back to `view`. The range's protection does not change. */
void nsd_hide_view(nsd_views *views, nsd_view view, size_t offset, size_t bytes);

/* Moves the tables of `view` to a range. If it returns false, the caller must use mprotect(). */
bool nsd_show_view(nsd_views *views, nsd_view view, size_t offset, size_t bytes);

#endif
