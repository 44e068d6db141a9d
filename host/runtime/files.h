/* Files that appear whole or not at all. */
#ifndef NSD_RUNTIME_FILES_H
#define NSD_RUNTIME_FILES_H

#include <nearside/status.h>

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A file being written under a temporary name beside its final one. */
typedef struct {
    int descriptor;
    char path[PATH_MAX];
    char temporary_path[PATH_MAX];
    bool restores_mode; /* the draft is more permissive than `mode` until it ends */
    mode_t mode;
} nsd_draft;

/* Refuses a path that exists and is no regular file. A symbolic link is written through, and
 * refused if it leads to no file. */
nsd_status nsd_draft_begin(const char *path, nsd_draft *draft);
nsd_status nsd_draft_write(const nsd_draft *draft, uint64_t offset, const void *data, size_t bytes);

/* Must follow every successful begin. If `status` is NSD_OK, flushes the file, renames it and
 * flushes its folder; otherwise removes it and returns `status`. */
nsd_status nsd_draft_end(nsd_draft *draft, nsd_status status);

/* Writes a whole file through a draft. */
nsd_status nsd_write_file(const char *path, const void *data, size_t bytes);

/* As pread(), but it falls short of `bytes` only at the file's end. */
ssize_t nsd_read_at(int descriptor, uint64_t offset, void *data, size_t bytes);

/* Reads a whole file of at most `max_bytes`, and adds a NUL. The caller frees `*data`. */
nsd_status nsd_read_file(const char *path, size_t max_bytes, char **data, size_t *bytes);

/* Concatenates two strings. False if the result is too long for a path. */
bool nsd_join_path(char path[PATH_MAX], const char *first, const char *second);

#endif
