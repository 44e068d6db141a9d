#include "host/runtime/files.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/temporaries.h"
#include "host/runtime/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool nsd_join_path(char path[PATH_MAX], const char *head, const char *tail)
{
    return snprintf(path, PATH_MAX, "%s%s", head, tail) < PATH_MAX;
}

static nsd_status cannot(const char *verb, const char *path)
{
    return NSD_FAIL(NSD_IO_ERROR, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* Other ranks, and other descriptors, must be able to open the draft of a read-only file. */
static void make_owner_writable(nsd_draft *draft)
{
    struct stat made;
    draft->restores_mode = fstat(draft->descriptor, &made) == 0 && (made.st_mode & 0600) != 0600;
    if (draft->restores_mode) {
        draft->mode = made.st_mode & 0777;
        fchmod(draft->descriptor, draft->mode | 0600);
    }
}

nsd_status nsd_draft_begin(const char *path, nsd_draft *draft)
{
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    NSD_REQUIRE(*path, NSD_BAD_ARGUMENT, "the name of the file to write is empty");
    NSD_REQUIRE(!exists || S_ISREG(existing.st_mode), NSD_IO_ERROR,
                "cannot write %s: it is not a regular file", path);
    NSD_REQUIRE(exists || lstat(path, &existing) != 0 || !S_ISLNK(existing.st_mode), NSD_IO_ERROR,
                "cannot write %s: it is a symbolic link that leads to no file", path);

    char suffix[32];
    const uint64_t unique = nsd_mix(nsd_mix((uint64_t)gettid()) ^ (uint64_t)(nsd_now() * 1e9));
    snprintf(suffix, sizeof suffix, ".%08x.part", (unsigned)unique);
    const bool named =
        (exists && realpath(path, draft->path)) || nsd_join_path(draft->path, path, "");
    NSD_REQUIRE(named && nsd_join_path(draft->temporary_path, draft->path, suffix), NSD_IO_ERROR,
                "cannot write %.100s...: the path is too long", path);

    const mode_t mode = exists ? existing.st_mode & 0777 : 0666;
    nsd_temporary_note(draft->temporary_path);
    draft->descriptor = open(draft->temporary_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (draft->descriptor >= 0) {
        make_owner_writable(draft);
        return NSD_OK;
    }
    const nsd_status status = cannot("write", path);
    nsd_temporary_forget(draft->temporary_path);
    return status;
}

nsd_status nsd_draft_write(const nsd_draft *draft, uint64_t offset, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = pwrite(draft->descriptor, (const char *)data + done, bytes - done,
                                       (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return cannot("write", draft->path);
        done += written > 0 ? (size_t)written : 0;
    }
    return NSD_OK;
}

ssize_t nsd_read_at(int descriptor, uint64_t offset, void *data, size_t bytes)
{
    size_t done = 0;
    for (ssize_t got = 1; done < bytes && got != 0; done += got > 0 ? (size_t)got : 0) {
        got = pread(descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

/* Makes a rename survive a power cut. Not every folder can be opened or synced. */
static void sync_folder_of(const char *path)
{
    char copy[PATH_MAX];
    nsd_join_path(copy, path, "");
    const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

nsd_status nsd_draft_end(nsd_draft *draft, nsd_status status)
{
    if (draft->restores_mode)
        fchmod(draft->descriptor, draft->mode);
    if (status == NSD_OK && fsync(draft->descriptor) != 0)
        status = cannot("write", draft->path);
    if (close(draft->descriptor) != 0 && status == NSD_OK)
        status = cannot("write", draft->path);
    if (status == NSD_OK && rename(draft->temporary_path, draft->path) != 0)
        status = cannot("write", draft->path);
    if (status == NSD_OK)
        sync_folder_of(draft->path);
    else
        unlink(draft->temporary_path);
    nsd_temporary_forget(draft->temporary_path);
    return status;
}

nsd_status nsd_write_file(const char *path, const void *data, size_t bytes)
{
    nsd_draft draft;
    NSD_TRY(nsd_draft_begin(path, &draft));
    return nsd_draft_end(&draft, nsd_draft_write(&draft, 0, data, bytes));
}

static nsd_status read_to_end(FILE *file, const char *path, size_t max_bytes, nsd_text *text)
{
    char piece[1 << 14];
    for (size_t got = 1; got > 0;) {
        got = fread(piece, 1, sizeof piece, file);
        if (ferror(file))
            return cannot("read", path);
        NSD_REQUIRE(text->length + got <= max_bytes, NSD_BAD_DATA, "%s is over the limit of %s",
                    path, nsd_bytes_label(max_bytes).chars);
        nsd_text_append(text, piece, got);
        NSD_REQUIRE_MEMORY(!text->failed);
    }
    return NSD_OK;
}

nsd_status nsd_read_file(const char *path, size_t max_bytes, char **data, size_t *bytes)
{
    *data = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cannot("read", path);
    nsd_text text = {0};
    const nsd_status status = read_to_end(file, path, max_bytes, &text);
    fclose(file);
    if (status != NSD_OK) {
        free(text.chars);
        return status;
    }
    *data = text.chars;
    *bytes = text.length;
    return NSD_OK;
}
