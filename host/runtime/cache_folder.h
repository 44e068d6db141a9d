/* The folder that keeps compiled programs and saved choices. */
#ifndef NSD_RUNTIME_CACHE_FOLDER_H
#define NSD_RUNTIME_CACHE_FOLDER_H

#include <nearside/status.h>

#include <limits.h>
#include <stdbool.h>

/* The path of `name` in the cache folder, which is created if need be. False where caching is off
 * or the folder cannot be made: callers then do without. */
bool nsd_cache_path(const char *name, char path[PATH_MAX]);

/* Says why the cache folder takes no new files. Caching that is off is no failure. */
nsd_status nsd_cache_check(void);

/* The same for the folder in which PoCL compiles. */
nsd_status nsd_driver_cache_check(void);

/* Takes the lock of a cache file, for nsd_cache_unlock(). After a minute it returns without it: the
 * lock only saves repeated work, since files are replaced by renaming. */
int nsd_cache_lock(const char *path);
void nsd_cache_unlock(int lock);

#endif
