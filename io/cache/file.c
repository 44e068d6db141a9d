#include "io/cache/file.h"

#include "host/runtime/error.h"
#include "host/runtime/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Before Linux 6.1 the alignment cannot be queried, and 4096 suits every disk. */
static size_t direct_block_of(int descriptor)
{
#ifdef STATX_DIOALIGN
    struct statx status;
    if (statx(descriptor, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        status.stx_mask & STATX_DIOALIGN && status.stx_dio_offset_align > 0)
        return status.stx_dio_offset_align;
#endif
    (void)descriptor;
    return 4096;
}

static const char *open_direct(nsd_file *file, const char *where, int flags, size_t block)
{
    if (block == 0)
        return "plain I/O was asked for";
    if (file->in_memory)
        return "the file is in RAM";
    if (block % direct_block_of(file->plain) != 0)
        return "a page is smaller than a block of the disk";
    file->direct = open(where, flags | O_DIRECT, 0);
    return file->direct < 0 ? "the file system refuses O_DIRECT" : NULL;
}

static nsd_status name_file(const char *path, nsd_file *file)
{
    *file = (nsd_file){.path = strdup(path), .plain = -1, .direct = -1};
    NSD_REQUIRE_MEMORY(file->path);
    return NSD_OK;
}

static nsd_status open_descriptors(nsd_file *file, const char *where, bool writable, size_t block)
{
    const int flags = (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC;
    struct stat status;
    struct statfs system;
    /* Checked first, since opening a pipe would block. */
    NSD_REQUIRE(stat(where, &status) != 0 || S_ISREG(status.st_mode), NSD_IO_ERROR,
                "cannot open %s: it is not a regular file", file->path);
    file->plain = open(where, flags, 0);
    NSD_REQUIRE(file->plain >= 0 && fstat(file->plain, &status) == 0, NSD_IO_ERROR,
                "cannot open %s: %s", file->path, strerror(errno));
    file->bytes = (uint64_t)status.st_size;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->in_memory = fstatfs(file->plain, &system) == 0 && system.f_type == TMPFS_MAGIC;
    file->why_not_direct = open_direct(file, where, flags, block);
    return NSD_OK;
}

nsd_status nsd_file_open(const char *path, bool writable, size_t block, nsd_file *file)
{
    NSD_TRY(name_file(path, file));
    return open_descriptors(file, path, writable, block);
}

void nsd_file_close(nsd_file *file)
{
    if (!file->path)
        return;
    if (file->plain >= 0)
        close(file->plain);
    if (file->direct >= 0)
        close(file->direct);
    if (file->draft)
        nsd_draft_end(file->draft, NSD_IO_ERROR);
    free(file->draft);
    free(file->path);
    *file = (nsd_file){0};
}

/* So that a flushed array also has its name after a power cut. Not every folder can be synced. */
nsd_status nsd_file_open_new(const char *path, uint64_t bytes, size_t block, nsd_file *file)
{
    nsd_draft draft;
    NSD_TRY(name_file(path, file));
    NSD_TRY(nsd_draft_begin(path, &draft));
    file->draft = malloc(sizeof draft);
    if (!file->draft)
        return nsd_draft_end(&draft, NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory"));
    *file->draft = draft;
    NSD_REQUIRE(ftruncate(draft.descriptor, (off_t)bytes) == 0, NSD_IO_ERROR,
                "cannot make %s %ju bytes long: %s", path, (uintmax_t)bytes, strerror(errno));
    return open_descriptors(file, draft.temporary_path, true, block);
}

nsd_status nsd_file_publish(nsd_file *file)
{
    const nsd_status status = nsd_draft_end(file->draft, NSD_OK);
    free(file->draft);
    file->draft = NULL;
    return status;
}

/* They collide if b's path with a's temporary suffix names a's temporary file. */
bool nsd_files_collide(const nsd_file *a, const nsd_file *b)
{
    char probe[2 * PATH_MAX];
    struct stat status;
    snprintf(probe, sizeof probe, "%s%s", b->draft->path,
             a->draft->temporary_path + strlen(a->draft->path));
    return stat(probe, &status) == 0 && status.st_dev == a->device && status.st_ino == a->inode;
}

nsd_status nsd_file_create(const char *path, uint64_t bytes)
{
    nsd_file file;
    nsd_status status = nsd_file_open_new(path, bytes, 0, &file);
    if (status == NSD_OK)
        status = nsd_file_publish(&file);
    nsd_file_close(&file);
    return status;
}

bool nsd_file_has_shrunk(const nsd_file *file)
{
    struct stat status;
    return fstat(file->plain, &status) == 0 && (uint64_t)status.st_size < file->bytes;
}

nsd_status nsd_file_read(const nsd_file *file, uint64_t offset, size_t bytes, void *to)
{
    const ssize_t got = nsd_read_at(file->plain, offset, to, bytes);
    NSD_REQUIRE(got >= 0, NSD_IO_ERROR, "cannot read %s: %s", file->path, strerror(errno));
    NSD_REQUIRE((size_t)got == bytes, NSD_BAD_DATA, "%s is cut short at byte %ju", file->path,
                (uintmax_t)(offset + (size_t)got));
    return NSD_OK;
}

/* /tmp is often in RAM, and these files may be larger. */
nsd_status nsd_scratch_folder_create(char **path)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    char *name;
    *path = NULL;
    NSD_REQUIRE_MEMORY(asprintf(&name, "%s/nearside-XXXXXX", parent) >= 0);
    *path = mkdtemp(name);
    if (*path) {
        nsd_temporary_note(name);
        return NSD_OK;
    }
    nsd_set_error("cannot make a folder in %s: %s; set TMPDIR to another", parent, strerror(errno));
    free(name);
    return NSD_IO_ERROR;
}

void nsd_scratch_folder_remove(char *path)
{
    if (path)
        nsd_temporary_remove(path);
    free(path);
}
