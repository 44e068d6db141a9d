/* A file of fixed length, opened for direct I/O where that is possible. */
#ifndef NSD_CACHE_FILE_H
#define NSD_CACHE_FILE_H

#include "host/runtime/files.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char *path;
    int plain, direct; /* descriptors, or -1 */
    const char *why_not_direct;
    _Atomic bool direct_refused; /* by a read or write, so `direct` is no longer used */
    bool in_memory;
    uint64_t bytes;
    dev_t device;
    ino_t inode;
    nsd_draft *draft; /* of a new file that is not yet in place */
} nsd_file;

/* Direct I/O is used only if the disk accepts multiples of `block`; 0 turns it off. The caller
 * closes the file after a failure too. */
nsd_status nsd_file_open(const char *path, bool writable, size_t block, nsd_file *file);
void nsd_file_close(nsd_file *file);

/* Opens a new file of zeros, which take no room until they are written. It replaces any at `path`
 * when it is published, and is removed if it is closed before. */
nsd_status nsd_file_open_new(const char *path, uint64_t bytes, size_t block, nsd_file *file);
nsd_status nsd_file_publish(nsd_file *file);

/* Whether two unpublished files would take the same name. */
bool nsd_files_collide(const nsd_file *a, const nsd_file *b);

/* Creates a file of zeros, publishes it and closes it. */
nsd_status nsd_file_create(const char *path, uint64_t bytes);

bool nsd_file_has_shrunk(const nsd_file *file);

/* Reads until `bytes` are in. The end of the file is NSD_BAD_DATA. */
nsd_status nsd_file_read(const nsd_file *file, uint64_t offset, size_t bytes, void *to);

/* A new folder for temporary files, in TMPDIR or else /var/tmp; the caller frees the name. */
nsd_status nsd_scratch_folder_create(char **path);

/* Removes it with the files in it, and frees the name. Accepts NULL. */
void nsd_scratch_folder_remove(char *path);

#endif
