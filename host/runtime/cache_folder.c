#include "host/runtime/cache_folder.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_cache_folder(char folder[PATH_MAX])
{
    const char *chosen = getenv("NEARSIDE_CACHE");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen && *chosen)
        return strcmp(chosen, "off") != 0 && nsd_join_path(folder, chosen, "/");
    if (caches && *caches)
        return nsd_join_path(folder, caches, "/nearside/");
    return home && *home && nsd_join_path(folder, home, "/.cache/nearside/");
}

static void make_folders(char *folder)
{
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
}

bool nsd_cache_path(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (!find_cache_folder(folder))
        return false;
    make_folders(folder);
    return access(folder, X_OK) == 0 && nsd_join_path(path, folder, name);
}

nsd_status nsd_cache_check(void)
{
    char folder[PATH_MAX];
    if (!find_cache_folder(folder))
        return NSD_OK;
    make_folders(folder);
    NSD_REQUIRE(access(folder, W_OK | X_OK) == 0, NSD_IO_ERROR,
                "cannot write to the cache folder %s: %s", folder, strerror(errno));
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
