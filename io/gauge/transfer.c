/* One file shared among ranks: rank 0 handles the header, and each rank moves its own box. */
#include "host/runtime/error.h"
#include "host/runtime/temporaries.h"
#include "io/gauge/checksum.h"
#include "io/gauge/formats.h"
#include "io/gauge/payload.h"
#include "partition/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static nsd_status share_header(const nsd_comm *comm, nsd_gauge_file *file)
{
    nsd_gauge_file first = *file;
    NSD_TRY(nsd_comm_broadcast(comm, 0, &first, sizeof first));
    file->header = first.header;
    NSD_REQUIRE(file->bytes == first.bytes, NSD_IO_ERROR,
                "it has %ju bytes here and %ju on rank 0: all ranks must see the same file",
                (uintmax_t)file->bytes, (uintmax_t)first.bytes);
    return NSD_OK;
}

nsd_status nsd_gauge_file_open(const char *path, const unsigned extent[4], const nsd_comm *comm,
                               nsd_gauge_file *file)
{
    *file = (nsd_gauge_file){0};
    nsd_status status = nsd_input_open(path, file);
    if (status == NSD_OK && nsd_comm_rank(comm) == 0)
        status = nsd_read_header(file, extent);
    status = nsd_comm_agree(comm, status);
    if (status == NSD_OK)
        status = nsd_comm_agree(comm, share_header(comm, file));
    if (status != NSD_OK)
        nsd_gauge_file_close(file);
    return status;
}

void nsd_gauge_file_close(nsd_gauge_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

nsd_status nsd_gauge_file_read(const nsd_gauge_file *file, const nsd_gauge_part *part,
                               nsd_progress progress, nsd_sums *sums)
{
    *sums = (nsd_sums){0};
    if (file->header.format == NSD_FORMAT_OPENQCD)
        return nsd_comm_agree(part->comm, nsd_read_openqcd_links(file, part, progress));
    NSD_TRY(nsd_comm_agree(part->comm, nsd_read_payload(file, part, progress, sums)));
    return nsd_sums_reduce(file->header.format, part->comm, sums);
}

/* Writes what surrounds the payload, and notes in the header where the payload goes. */
static nsd_status write_frame(const nsd_draft *draft, nsd_gauge_header *header)
{
    nsd_text before = {0}, after = {0};
    nsd_status status = nsd_frame(header, &before, &after);
    header->payload_offset = before.length;
    if (status == NSD_OK)
        status = nsd_draft_write(draft, 0, before.chars, before.length);
    if (status == NSD_OK)
        status = nsd_draft_write(draft, before.length + nsd_payload_bytes(header), after.chars,
                                 after.length);
    free(before.chars);
    free(after.chars);
    return status;
}

/* Another rank writes into rank 0's draft, and flushes its part before that is renamed. */
static nsd_status write_as_guest(nsd_draft *draft, const nsd_gauge_header *header,
                                 const nsd_gauge_part *part, nsd_progress progress, nsd_sums *sums)
{
    draft->descriptor = open(draft->temporary_path, O_WRONLY | O_CLOEXEC);
    NSD_REQUIRE(draft->descriptor >= 0, NSD_IO_ERROR,
                "cannot write %s: %s; choose a folder that all ranks share", draft->path,
                strerror(errno));
    nsd_status status = nsd_write_payload(draft, header, part, progress, sums);
    if (status == NSD_OK && fsync(draft->descriptor) != 0)
        status = NSD_FAIL(NSD_IO_ERROR, "cannot write %s: %s", draft->path, strerror(errno));
    close(draft->descriptor);
    return status;
}

nsd_status nsd_shared_draft_begin(const nsd_comm *comm, const char *path, nsd_draft *draft)
{
    *draft = (nsd_draft){0};
    NSD_TRY(nsd_comm_agree(comm, nsd_comm_rank(comm) == 0 ? nsd_draft_begin(path, draft) : NSD_OK));
    const nsd_status status = nsd_comm_broadcast(comm, 0, draft, sizeof *draft);
    /* A launcher kills all ranks once one has ended, so the first must remove the draft. */
    if (status == NSD_OK && nsd_comm_rank(comm) != 0)
        nsd_temporary_note(draft->temporary_path);
    return status == NSD_OK ? NSD_OK : nsd_shared_draft_end(comm, draft, status);
}

nsd_status nsd_shared_draft_leave(const nsd_comm *comm, nsd_draft *draft, nsd_status status)
{
    if (nsd_comm_rank(comm) == 0)
        return nsd_draft_end(draft, status);
    nsd_temporary_forget(draft->temporary_path);
    return status;
}

nsd_status nsd_shared_draft_end(const nsd_comm *comm, nsd_draft *draft, nsd_status status)
{
    return nsd_comm_agree(comm, nsd_shared_draft_leave(comm, draft, status));
}

nsd_status nsd_shared_draft_write(nsd_draft *draft, nsd_gauge_header *header,
                                  const nsd_gauge_part *part, nsd_progress progress)
{
    const nsd_comm *comm = part->comm;
    nsd_sums sums = {0};
    NSD_TRY(nsd_comm_agree(comm, nsd_comm_rank(comm) == 0
                                     ? nsd_write_payload(draft, header, part, progress, &sums)
                                     : write_as_guest(draft, header, part, progress, &sums)));
    NSD_TRY(nsd_sums_reduce(header->format, comm, &sums));
    header->sums = sums;
    return NSD_OK;
}

/* The frame is written twice: first to place the payload, then with the payload's checksum. */
static nsd_status fill_draft(nsd_draft *draft, nsd_gauge_header *header, const nsd_gauge_part *part,
                             nsd_progress progress)
{
    const nsd_comm *comm = part->comm;
    const bool owner = nsd_comm_rank(comm) == 0;
    NSD_TRY(nsd_comm_agree(comm, owner ? write_frame(draft, header) : NSD_OK));
    NSD_TRY(nsd_comm_broadcast(comm, 0, header, sizeof *header));
    NSD_TRY(nsd_shared_draft_write(draft, header, part, progress));
    return owner ? write_frame(draft, header) : NSD_OK;
}

nsd_status nsd_gauge_file_write(const char *path, nsd_gauge_header header,
                                const nsd_gauge_part *part, nsd_progress progress)
{
    header.rows = 3;
    header.big_endian = true;
    header.has_sums = true;
    nsd_draft draft;
    NSD_TRY(nsd_shared_draft_begin(part->comm, path, &draft));
    return nsd_shared_draft_end(part->comm, &draft, fill_draft(&draft, &header, part, progress));
}
