/* One file shared among ranks: rank 0 handles the header, and each rank moves its own box. */
#include "host/runtime/error.h"
#include "io/gauge/formats.h"
#include "io/gauge/payload.h"
#include "partition/comm/comm.h"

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
    return nsd_read_payload(file, part, progress, sums);
}

/* Notes in the header where the payload goes, and gives the file's size. With a draft, also writes
 * what surrounds the payload. */
static nsd_status place_frame(nsd_shared_draft *draft, nsd_gauge_header *header, uint64_t *bytes)
{
    nsd_text before = {0}, after = {0};
    nsd_status status = nsd_frame(header, &before, &after);
    header->payload_offset = before.length;
    *bytes = before.length + nsd_payload_bytes(header) + after.length;
    if (status == NSD_OK && draft)
        status = nsd_shared_draft_write(draft, 0, before.chars, before.length);
    if (status == NSD_OK && draft)
        status = nsd_shared_draft_write(draft, *bytes - after.length, after.chars, after.length);
    free(before.chars);
    free(after.chars);
    return status;
}

/* Rank 0 writes the frame last, since it holds the payload's checksum. */
static nsd_status fill_draft(nsd_shared_draft *draft, nsd_gauge_header *header,
                             const nsd_gauge_part *part, nsd_progress progress, uint64_t *bytes)
{
    NSD_TRY(nsd_comm_agree(part->comm, place_frame(NULL, header, bytes)));
    NSD_TRY(nsd_comm_broadcast(part->comm, 0, header, sizeof *header));
    NSD_TRY(nsd_write_payload(draft, header, part, progress, &header->sums));
    return place_frame(nsd_comm_rank(part->comm) == 0 ? draft : NULL, header, bytes);
}

nsd_status nsd_gauge_file_write(const char *path, nsd_gauge_header header,
                                const nsd_gauge_part *part, nsd_progress progress)
{
    header.rows = 3;
    header.big_endian = true;
    header.has_sums = true;
    nsd_shared_draft draft;
    uint64_t bytes = 0;
    NSD_TRY(nsd_shared_draft_begin(part->comm, path, &draft));
    const nsd_status status = fill_draft(&draft, &header, part, progress, &bytes);
    return nsd_shared_draft_end(&draft, bytes, status);
}
