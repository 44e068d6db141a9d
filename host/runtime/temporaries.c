#include "host/runtime/temporaries.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TEMPORARIES = 64
};

/* Whoever empties a slot owns its path. A signal handler does so without the lock, and frees
 * nothing. */
static _Atomic(char *) slots[MAX_TEMPORARIES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void nsd_temporary_note(const char *path)
{
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < MAX_TEMPORARIES && atomic_load(&slots[i]))
        i++;
    if (i < MAX_TEMPORARIES)
        atomic_store(&slots[i], strdup(path));
    pthread_mutex_unlock(&lock);
}

void nsd_temporary_forget(const char *path)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *listed = atomic_load(&slots[i]);
        if (listed && strcmp(listed, path) == 0)
            free(atomic_exchange(&slots[i], NULL));
    }
    pthread_mutex_unlock(&lock);
}

/* Avoids opendir(), which allocates and so is unsafe in a signal handler. */
static bool remove_folder(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t bytes; (bytes = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < bytes;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return rmdir(path) == 0;
}

static bool remove_path(const char *path)
{
    return unlink(path) == 0 || remove_folder(path);
}

void nsd_temporary_remove(const char *path)
{
    remove_path(path);
    nsd_temporary_forget(path);
}

bool nsd_temporaries_remove_all(void)
{
    bool removed = false;
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *path = atomic_exchange(&slots[i], NULL);
        removed |= path && remove_path(path);
    }
    return removed;
}
