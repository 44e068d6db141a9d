#include "io/gauge/shared_draft.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/temporaries.h"
#include "partition/comm/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 20
};

/* The sum of the file's 8-byte words, each times an odd number that depends on its position. It is
 * the same however the bytes are divided among calls, and bytes that were not written add zero. */
static uint64_t digest_of(uint64_t offset, const unsigned char *data, size_t bytes)
{
    uint64_t sum = 0;
    for (size_t done = 0, count; done < bytes; done += count) {
        const size_t skipped = (offset + done) % 8;
        uint64_t word = 0;
        count = nsd_min(8 - skipped, bytes - done);
        if (count == 8)
            memcpy(&word, data + done, 8);
        else
            memcpy((char *)&word + skipped, data + done, count);
        sum += word * (nsd_mix((offset + done) / 8) | 1);
    }
    return sum;
}

/* Linux's NFS client widens a write to its whole cached page, and so overwrites what other nodes
 * put there, unless the client holds a lock on part of the file: see nfs_can_extend_write() in
 * fs/nfs/write.c. Any range will do. Locking each write's own range would flush the file every
 * time, so each rank holds one byte, beyond the data, until it closes the file. Where a file system
 * has no locks, reading back still finds any damage. */
static void hold_range_lock(const nsd_shared_draft *draft)
{
    const struct flock range = {.l_type = F_WRLCK,
                                .l_whence = SEEK_SET,
                                .l_start = ((off_t)1 << 62) + nsd_comm_rank(draft->comm),
                                .l_len = 1};
    fcntl(draft->file.descriptor, F_OFD_SETLK, &range);
}

static nsd_status open_on_other_rank(nsd_draft *file)
{
    /* A launcher kills all ranks once one has ended, so any rank must be able to remove it. */
    nsd_temporary_note(file->temporary_path);
    file->descriptor = open(file->temporary_path, O_WRONLY | O_CLOEXEC);
    NSD_REQUIRE(file->descriptor >= 0, NSD_IO_ERROR, "cannot write %s: %s%s", file->path,
                strerror(errno), errno == ENOENT ? "; choose a folder that all ranks share" : "");
    return NSD_OK;
}

nsd_status nsd_shared_draft_begin(const nsd_comm *comm, const char *path, nsd_shared_draft *draft)
{
    const bool owner = nsd_comm_rank(comm) == 0;
    *draft = (nsd_shared_draft){.comm = comm};
    NSD_TRY(nsd_comm_agree(comm, owner ? nsd_draft_begin(path, &draft->file) : NSD_OK));
    nsd_status status = nsd_comm_broadcast(comm, 0, &draft->file, sizeof draft->file);
    if (!owner) {
        draft->file.descriptor = -1;
        status = status == NSD_OK ? open_on_other_rank(&draft->file) : status;
    }
    status = nsd_comm_agree(comm, status);
    if (status != NSD_OK)
        nsd_shared_draft_discard(draft);
    else if (nsd_comm_size(comm) > 1)
        hold_range_lock(draft);
    return status;
}

nsd_status nsd_shared_draft_write(nsd_shared_draft *draft, uint64_t offset, const void *data,
                                  size_t bytes)
{
    draft->digest += digest_of(offset, data, bytes);
    return nsd_draft_write(&draft->file, offset, data, bytes);
}

static nsd_status flush(const nsd_draft *file)
{
    NSD_REQUIRE(fsync(file->descriptor) == 0, NSD_IO_ERROR, "cannot write %s: %s", file->path,
                strerror(errno));
    return NSD_OK;
}

/* Each rank reads one contiguous share. Opening the file again makes NFS fetch its size, and the
 * advice drops its cached pages, which are clean by now. */
static nsd_status read_back(const nsd_shared_draft *draft, uint64_t bytes, uint64_t *digest)
{
    const uint64_t share = nsd_divide_up(bytes, nsd_comm_size(draft->comm));
    const uint64_t first = share * nsd_comm_rank(draft->comm), end = nsd_min(first + share, bytes);
    unsigned char *piece = malloc(READ_BYTES);
    NSD_REQUIRE_MEMORY(piece);
    const int descriptor = open(draft->file.temporary_path, O_RDONLY | O_CLOEXEC);
    ssize_t got = descriptor < 0 ? -1 : 1;
    if (got > 0)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    for (uint64_t at = first; at < end && got > 0; at += READ_BYTES) {
        got = nsd_read_at(descriptor, at, piece, nsd_min(end - at, READ_BYTES));
        *digest += digest_of(at, piece, got > 0 ? (size_t)got : 0);
    }
    const nsd_status status = got >= 0 ? NSD_OK
                                       : NSD_FAIL(NSD_IO_ERROR, "cannot read %s back: %s",
                                                  draft->file.path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(piece);
    return status;
}

nsd_status nsd_shared_draft_verify(const nsd_shared_draft *draft, uint64_t bytes)
{
    uint64_t found = 0;
    NSD_TRY(nsd_comm_agree(draft->comm, flush(&draft->file)));
    NSD_TRY(nsd_comm_agree(draft->comm, read_back(draft, bytes, &found)));
    /* Doubles add the halves exactly. */
    const uint64_t difference = found - draft->digest;
    double halves[] = {(uint32_t)difference, (uint32_t)(difference >> 32)};
    NSD_TRY(nsd_comm_sum(draft->comm, halves, NSD_COUNT_OF(halves)));
    NSD_REQUIRE((uint64_t)halves[0] + ((uint64_t)halves[1] << 32) == 0, NSD_IO_ERROR,
                "cannot write %s: it reads back differently, so the file system lost or changed "
                "data; an older file of that name is kept",
                draft->file.path);
    return NSD_OK;
}

static void close_on_other_rank(const nsd_draft *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    nsd_temporary_forget(file->temporary_path);
}

nsd_status nsd_shared_draft_end(nsd_shared_draft *draft, uint64_t bytes, nsd_status status)
{
    const bool owner = nsd_comm_rank(draft->comm) == 0;
    status = nsd_comm_agree(draft->comm, status);
    if (status == NSD_OK)
        status = nsd_shared_draft_verify(draft, bytes);
    status = nsd_comm_agree(draft->comm, owner ? nsd_draft_end(&draft->file, status) : status);
    if (!owner)
        close_on_other_rank(&draft->file);
    return status;
}

void nsd_shared_draft_discard(nsd_shared_draft *draft)
{
    if (nsd_comm_rank(draft->comm) == 0)
        nsd_draft_end(&draft->file, NSD_IO_ERROR);
    else
        close_on_other_rank(&draft->file);
}
