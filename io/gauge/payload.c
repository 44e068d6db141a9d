#include "io/gauge/payload.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/checksum.h"
#include "io/gauge/formats.h"

#include <stdlib.h>

typedef struct {
    const nsd_gauge_file *source; /* one of these two is set */
    nsd_shared_draft *target;
    const nsd_gauge_header *header;
    const nsd_gauge_part *part;
    nsd_progress progress;
    nsd_sums sums[NSD_MAX_WORKERS];
} transfer;

/* Sites that are consecutive both in the box and in the file. */
typedef struct {
    size_t in_box;
    uint64_t in_file;
    size_t count;
} piece;

static inline void decode_reals(const unsigned char *restrict stored, size_t count,
                                unsigned real_bytes, bool big_endian, double *restrict reals)
{
    if (real_bytes == sizeof(double))
        for (size_t i = 0; i < count; i++)
            reals[i] = nsd_load_double(stored + i * sizeof(double), big_endian);
    else
        for (size_t i = 0; i < count; i++)
            reals[i] = nsd_load_float(stored + i * sizeof(float), big_endian);
}

void nsd_decode_links(const nsd_gauge_header *header, const unsigned char *stored, size_t count,
                      double *links)
{
    if (header->rows != 2) {
        decode_reals(stored, count * header->rows * NSD_ROW_REALS, header->real_bytes,
                     header->big_endian, links);
        return;
    }
    for (; count--; links += NSD_LINK_REALS, stored += 2 * NSD_ROW_REALS * header->real_bytes) {
        decode_reals(stored, 2 * NSD_ROW_REALS, header->real_bytes, header->big_endian, links);
        nsd_third_row(links, links + 2 * NSD_ROW_REALS);
    }
}

static void encode_floats(const double *reals, size_t count, unsigned char *stored)
{
    for (size_t i = 0; i < count; i++) {
        const float real = (float)reals[i];
        uint32_t word;
        memcpy(&word, &real, sizeof word);
        word = htobe32(word);
        memcpy(stored + i * sizeof word, &word, sizeof word);
    }
}

static void encode_doubles(const double *reals, size_t count, unsigned char *stored)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, &reals[i], sizeof word);
        word = htobe64(word);
        memcpy(stored + i * sizeof word, &word, sizeof word);
    }
}

/* The longest piece from the box's site `first` that ends by `end`. */
static piece piece_at(const transfer *job, size_t first, size_t end)
{
    const nsd_box *box = &job->part->box;
    size_t rest = first, run = 1;
    uint64_t in_file = 0, stride = 1;
    bool consecutive = true;
    for (int axis = 0; axis < 4; axis++) {
        in_file += stride * (box->origin[axis] + rest % box->extent[axis]);
        stride *= job->header->extent[axis];
        rest /= box->extent[axis];
        run *= consecutive ? box->extent[axis] : 1;
        consecutive &= box->extent[axis] == job->header->extent[axis];
    }
    const size_t limit = nsd_min(end - first, NSD_PIECE_BYTES / nsd_site_bytes(job->header));
    return (piece){first, in_file, nsd_min(limit, run - first % run)};
}

/* Leaves the piece's file bytes in `stored`. */
static nsd_status transfer_piece(const transfer *job, piece next, unsigned char *stored)
{
    const size_t site_bytes = nsd_site_bytes(job->header);
    const uint64_t offset = job->header->payload_offset + next.in_file * site_bytes;
    const size_t site_reals =
        job->header->rows == 2 ? NSD_SITE_REALS : site_bytes / job->header->real_bytes;
    double *reals = job->part->links + next.in_box * site_reals;
    if (job->source) {
        NSD_TRY(nsd_input_read(job->source, offset, stored, next.count * site_bytes));
        nsd_decode_links(job->header, stored, 4 * next.count, reals);
        return NSD_OK;
    }
    if (job->header->real_bytes == sizeof(float))
        encode_floats(reals, next.count * site_reals, stored);
    else
        encode_doubles(reals, next.count * site_reals, stored);
    return nsd_shared_draft_write(job->target, offset, stored, next.count * site_bytes);
}

static nsd_status transfer_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    transfer *job = context;
    unsigned char *stored = malloc(NSD_PIECE_BYTES);
    NSD_REQUIRE_MEMORY(stored);
    nsd_status status = NSD_OK;
    nsd_sums sums = {0};
    for (size_t site = begin; site < end;) {
        const piece next = piece_at(job, site, end);
        status = transfer_piece(job, next, stored);
        if (status != NSD_OK)
            break;
        if (job->header->has_sums)
            nsd_sums_add_sites(job->header, stored, next.in_file, next.count, &sums);
        site += next.count;
        nsd_progress_tell(&job->progress, worker, site - begin, end - begin);
    }
    job->sums[worker] = sums;
    free(stored);
    return status;
}

static nsd_status transfer_part(transfer *job, nsd_sums *sums)
{
    *sums = (nsd_sums){0};
    const size_t sites = nsd_site_count(job->part->box.extent);
    NSD_TRY(nsd_comm_agree(job->part->comm,
                           nsd_parallel_for(sites, NSD_GAUGE_GRAIN, transfer_sites, job)));
    for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
        nsd_sums_merge(job->header->format, job->sums[worker], sums);
    return nsd_sums_reduce(job->header->format, job->part->comm, sums);
}

nsd_status nsd_read_payload(const nsd_gauge_file *file, const nsd_gauge_part *part,
                            nsd_progress progress, nsd_sums *sums)
{
    transfer job = {.source = file, .header = &file->header, .part = part, .progress = progress};
    return transfer_part(&job, sums);
}

nsd_status nsd_write_payload(nsd_shared_draft *draft, const nsd_gauge_header *header,
                             const nsd_gauge_part *part, nsd_progress progress, nsd_sums *sums)
{
    transfer job = {.target = draft, .header = header, .part = part, .progress = progress};
    return transfer_part(&job, sums);
}

nsd_gauge_header nsd_spinor_header(const unsigned extent[4], unsigned real_bytes)
{
    nsd_gauge_header header = {.format = NSD_FORMAT_SCIDAC,
                               .real_bytes = real_bytes,
                               .rows = 1,
                               .big_endian = true,
                               .has_sums = true};
    memcpy(header.extent, extent, sizeof header.extent);
    return header;
}

nsd_gauge_part nsd_spinor_slices(nsd_gauge_part part, unsigned first_t, unsigned last_t)
{
    const unsigned origin = part.box.origin[3], depth = part.box.extent[3];
    const size_t first = nsd_max(origin, first_t), end = nsd_min(origin + depth, last_t + 1);
    if (first >= end)
        return (nsd_gauge_part){.comm = part.comm};
    part.links += (first - origin) * (nsd_site_count(part.box.extent) / depth) * 4 * NSD_ROW_REALS;
    part.box.origin[3] = (unsigned)first;
    part.box.extent[3] = (unsigned)(end - first);
    return part;
}
