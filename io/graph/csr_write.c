#include "host/runtime/error.h"
#include "io/graph/csr.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 18
};

/* The files, in the order in which they are renamed. If that is interrupted, the new ids do not
 * match the old offsets, and the graph is refused. Old weights are removed before, so that they
 * never pass for the new graph's. */
enum {
    IDS,
    TARGETS,
    OFFSETS,
    WEIGHTS,
    PARTS
};

typedef struct {
    nsd_draft draft;
    uint64_t head_bytes, bytes; /* before its numbers, and of them */
    char buffer[BUFFER_BYTES];
} part;

struct nsd_csr_writer {
    part parts[PARTS];
    size_t count, begun; /* of the parts */
    char weights_path[PATH_MAX + 8];
    nsd_ids_head head;
};

/* BaM's files have no magic number, so they are known by a count, a zero and a first entry that is
 * in range. The count itself may be wrong. */
static bool starts_as(size_t kind, const char *path)
{
    uint64_t words[NSD_CSR_HEAD_WORDS + 1] = {0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const ssize_t got = nsd_read_at(descriptor, 0, words, sizeof words);
    close(descriptor);
    if (kind == IDS)
        return memcmp(words, NSD_IDS_MAGIC, sizeof NSD_IDS_MAGIC) == 0;
    return got >= NSD_CSR_HEAD_BYTES && words[0] >> 48 == 0 && words[1] == 0 &&
           (kind == WEIGHTS || words[2] < (kind == OFFSETS ? 1 : NSD_MAX_VERTICES));
}

static bool is_file(const struct stat *status, const nsd_file *file)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

static nsd_status check_replaceable(size_t kind, const char *path, const nsd_csr *source)
{
    struct stat old;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return NSD_OK;
    NSD_REQUIRE(!source || !(is_file(&old, &source->offsets) || is_file(&old, &source->targets) ||
                             is_file(&old, &source->weights)),
                NSD_BAD_ARGUMENT, "%s belongs to the graph being read: choose another name", path);
    NSD_REQUIRE(starts_as(kind, path), NSD_BAD_ARGUMENT,
                "%s exists and is not part of a CSR graph: remove it, or choose another name",
                path);
    return NSD_OK;
}

nsd_status nsd_csr_begin(const char *stem, const nsd_csr *source, bool weighted,
                         nsd_csr_writer **writer)
{
    static const char *const suffixes[PARTS] = {".ids", ".dst", ".col", ".val"};
    nsd_csr_writer *made = *writer = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->head = (nsd_ids_head){.magic = NSD_IDS_MAGIC, .version = NSD_IDS_VERSION};
    made->count = weighted ? PARTS : WEIGHTS;
    snprintf(made->weights_path, sizeof made->weights_path, "%s%s", stem, suffixes[WEIGHTS]);
    for (; made->begun < made->count; made->begun++) {
        char path[PATH_MAX + 8];
        part *next = &made->parts[made->begun];
        snprintf(path, sizeof path, "%s%s", stem, suffixes[made->begun]);
        next->head_bytes = made->begun == IDS ? sizeof(nsd_ids_head) : NSD_CSR_HEAD_BYTES;
        NSD_TRY(check_replaceable(made->begun, path, source));
        NSD_TRY(nsd_draft_begin(path, &next->draft));
    }
    return NSD_OK;
}

static nsd_status write_last(const part *file, size_t bytes)
{
    return nsd_draft_write(&file->draft, file->head_bytes + file->bytes - bytes, file->buffer,
                           bytes);
}

static inline nsd_status append_of(part *file, size_t size, const void *number)
{
    memcpy(file->buffer + file->bytes % BUFFER_BYTES, number, size);
    file->bytes += size;
    return file->bytes % BUFFER_BYTES == 0 ? write_last(file, BUFFER_BYTES) : NSD_OK;
}

static nsd_status append(part *file, uint64_t number)
{
    return append_of(file, sizeof number, &number);
}

static nsd_status append_offset(nsd_csr_writer *writer)
{
    nsd_ids_head *head = &writer->head;
    head->offsets_digest = nsd_digest_with(head->offsets_digest, head->targets);
    return append(&writer->parts[OFFSETS], head->targets);
}

nsd_status nsd_csr_add_vertex(nsd_csr_writer *writer, uint64_t id)
{
    nsd_ids_head *head = &writer->head;
    NSD_REQUIRE(head->vertices < NSD_MAX_VERTICES, NSD_BAD_DATA, "a graph has up to %u vertices",
                NSD_MAX_VERTICES);
    if (head->vertices == 0)
        head->first_id = id;
    head->listed |= id != head->first_id + head->vertices;
    head->vertices++;
    /* Ids are listed only once a gap appears, and the earlier ones are then filled in. */
    part *ids = &writer->parts[IDS];
    for (uint64_t next = ids->bytes / sizeof id; head->listed && next < head->vertices; next++)
        NSD_TRY(append(ids, next + 1 == head->vertices ? id : head->first_id + next));
    return append_offset(writer);
}

nsd_status nsd_csr_add_target(nsd_csr_writer *writer, uint64_t vertex, float weight)
{
    writer->head.targets++;
    if (writer->count > WEIGHTS)
        NSD_TRY(append_of(&writer->parts[WEIGHTS], sizeof weight, &weight));
    return append(&writer->parts[TARGETS], vertex);
}

static nsd_status complete(nsd_csr_writer *writer)
{
    NSD_TRY(append_offset(writer));
    for (size_t i = 0; i < writer->count; i++) {
        const part *file = &writer->parts[i];
        const uint64_t counted[NSD_CSR_HEAD_WORDS] = {
            i == OFFSETS ? writer->head.vertices + 1 : writer->head.targets, 0};
        NSD_TRY(write_last(file, file->bytes % BUFFER_BYTES));
        NSD_TRY(nsd_draft_write(&file->draft, 0, i == IDS ? (void *)&writer->head : counted,
                                file->head_bytes));
        /* All files are on disk before any replaces an older graph's. */
        NSD_REQUIRE(fsync(file->draft.descriptor) == 0, NSD_IO_ERROR, "cannot write %s: %s",
                    file->draft.path, strerror(errno));
    }
    NSD_REQUIRE(!starts_as(WEIGHTS, writer->weights_path) || unlink(writer->weights_path) == 0,
                NSD_IO_ERROR, "cannot remove %s: %s", writer->weights_path, strerror(errno));
    return NSD_OK;
}

nsd_status nsd_csr_end(nsd_csr_writer *writer, nsd_status status)
{
    if (!writer)
        return status;
    if (status == NSD_OK)
        status = complete(writer);
    for (size_t i = 0; i < writer->begun; i++)
        status = nsd_draft_end(&writer->parts[i].draft, status);
    free(writer);
    return status;
}
