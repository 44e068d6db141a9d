/* Changing the protection of much memory quickly.
 *
 * mprotect() rewrites an entry for every 4 KiB, which takes as long as sending them to a GPU. But
 * mremap() moves a whole page table, of 2 MiB, in one step. So each protection has a mapping of its
 * own, a view, whose tables are moved to the allocation's addresses and back. Tables are only a
 * cache: every address stays valid without them. */
#ifndef NSD_MANAGED_VIEWS_H
#define NSD_MANAGED_VIEWS_H

#include <stdbool.h>
#include <stddef.h>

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
    bool given_up;
} nsd_views;

/* Maps shared memory a second time, as far into a page table as `like` is. NULL if it cannot. */
char *nsd_map_again(char *memory, size_t bytes, const void *like);

/* Makes what views the system can. `device_copy` may be NULL. */
void nsd_create_views(char *start, size_t bytes, char *device_copy, nsd_views *views);
void nsd_destroy_views(nsd_views *views);

/* Makes their tables now rather than on first use. It would allocate memory that is still sparse.
 */
void nsd_fill_views(const nsd_views *views);

/* Takes the tables from a range that shows `view`. Its protection stays. */
void nsd_put_view_away(nsd_views *views, nsd_view view, size_t offset, size_t bytes);

/* Makes a range show `view`. If this is false, the caller must do that by other means. */
bool nsd_show_view(nsd_views *views, nsd_view view, size_t offset, size_t bytes);

#endif
