#include "host/runtime/cache_folder.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder that `variable` names, or else `name` among the user's caches. It ends with a slash.
 */
static bool find_folder(const char *variable, const char *name, char folder[PATH_MAX])
{
    const char *chosen = getenv(variable);
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen && *chosen)
        return nsd_join_path(folder, chosen, "/");
    if (caches && *caches)
        return snprintf(folder, PATH_MAX, "%s/%s/", caches, name) < PATH_MAX;
    return home && *home && snprintf(folder, PATH_MAX, "%s/.cache/%s/", home, name) < PATH_MAX;
}

static bool find_cache_folder(char folder[PATH_MAX])
{
    return find_folder("NEARSIDE_CACHE", "nearside", folder) && strcmp(folder, "off/") != 0;
}

/* Returns 0, or the errno of the first folder on the way that is missing and cannot be made. */
static int make_folders(char *folder)
{
    int error = 0;
    for (char *slash = strchr(folder + 1, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        error = mkdir(folder, 0700) == 0 ? 0 : errno;
        if (error && access(folder, F_OK) == 0)
            error = 0;
        *slash = '/';
    }
    return error;
}

bool nsd_cache_path(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    return find_cache_folder(folder) && make_folders(folder) == 0 && access(folder, X_OK) == 0 &&
           nsd_join_path(path, folder, name);
}

/* Returns 0, or the errno that keeps a file of `bytes` out of the folder. */
static int try_writing(char *folder, off_t bytes)
{
    int error = make_folders(folder);
    if (error || access(folder, W_OK | X_OK) != 0)
        return error ? error : errno;
    /* Trying this would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        return EFBIG;
    char path[PATH_MAX];
    if (!nsd_join_path(path, folder, "probe-XXXXXX"))
        return ENAMETOOLONG;
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return errno;
    unlink(path);
    error = posix_fallocate(file, 0, bytes);
    close(file);
    return error;
}

nsd_status nsd_cache_check(void)
{
    char folder[PATH_MAX];
    const int error = find_cache_folder(folder) ? try_writing(folder, 1) : 0;
    NSD_REQUIRE(!error, NSD_IO_ERROR, "cannot write to the cache folder %s: %s", folder,
                strerror(error));
    return NSD_OK;
}

nsd_status nsd_driver_cache_check(void)
{
    /* About what PoCL writes for one program. */
    const off_t bytes = 1 << 20;
    char folder[PATH_MAX];
    const bool found = find_folder("POCL_CACHE_DIR", "pocl/kcache", folder);
    const int error = found ? try_writing(folder, bytes) : 0;
    NSD_REQUIRE(!error, NSD_IO_ERROR,
                "PoCL cannot write to its cache folder %s: %s (POCL_CACHE_DIR can name another)",
                folder, strerror(error));
    return NSD_OK;
}

int nsd_cache_lock(const char *path)
{
    const double patience_seconds = 60;
    char lock_path[PATH_MAX];
    if (!nsd_join_path(lock_path, path, ".lock"))
        return -1;
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const double deadline = nsd_now() + patience_seconds;
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           nsd_now() < deadline)
        usleep(5000);
    return lock;
}

void nsd_cache_unlock(int lock)
{
    if (lock >= 0)
        close(lock);
}
