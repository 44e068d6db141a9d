/* openQCD's exported fields: int32 T, X, Y, Z, a double that is 3 times the plaquette, then links.
 *
 * Only odd sites appear, t slowest and z fastest. Each has U(x, mu) and U(x - mu, mu) for
 * mu = t, x, y, z. So a box's links lie at its own odd sites and, along an axis that is cut among
 * ranks, at those of the slice ahead of it. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/formats.h"
#include "io/gauge/payload.h"

#include <math.h>
#include <stdlib.h>

enum {
    X,
    Y,
    Z,
    T
};

enum {
    PLAQUETTE_AT = 16,
    HEADER_BYTES = 24,
    LINK_BYTES = NSD_LINK_REALS * sizeof(double),
    ODD_SITE_BYTES = 8 * LINK_BYTES,
    PIECE_SITES = NSD_PIECE_BYTES / ODD_SITE_BYTES
};

static const unsigned file_axes[4] = {T, X, Y, Z};

/* The plaquette is this format's only check, and is stated in full. */
static const double binary_tolerance = 1e-9;

static bool is_plausible(const nsd_opening *opening, bool big_endian)
{
    for (int i = 0; i < 4; i++) {
        const uint32_t length = nsd_load_32(opening->bytes + 4 * i, big_endian);
        if (length < 2 || length % 2 != 0 || length > NSD_MAX_EXTENT)
            return false;
    }
    return true;
}

/* Many files start with four small even numbers, so the size or the plaquette must fit too. */
bool nsd_is_openqcd(const nsd_opening *opening, uint64_t file_bytes)
{
    const bool big_endian = !is_plausible(opening, false);
    double bytes = ODD_SITE_BYTES / 2.0;
    for (int i = 0; i < 4; i++)
        bytes *= nsd_load_32(opening->bytes + 4 * i, big_endian);
    return is_plausible(opening, big_endian) &&
           (HEADER_BYTES + bytes == (double)file_bytes ||
            fabs(nsd_load_double(opening->bytes + PLAQUETTE_AT, big_endian)) < 3.001);
}

nsd_status nsd_read_openqcd_header(nsd_gauge_file *file, const nsd_opening *opening)
{
    nsd_gauge_header *header = &file->header;
    header->format = NSD_FORMAT_OPENQCD;
    header->big_endian = !is_plausible(opening, false);
    header->payload_offset = HEADER_BYTES;
    header->real_bytes = sizeof(double);
    for (int i = 0; i < 4; i++)
        header->extent[file_axes[i]] = nsd_load_32(opening->bytes + 4 * i, header->big_endian);
    /* A stored NaN must give a mismatch, and NaN in the header would mean "not stated". */
    const double trace = nsd_load_double(opening->bytes + PLAQUETTE_AT, header->big_endian);
    header->plaquette = isnan(trace) ? INFINITY : trace / 3;
    header->tolerance = binary_tolerance;
    NSD_TRY(nsd_check_stated_extents(header));
    return nsd_check_payload_ends_file(file);
}

typedef struct {
    const nsd_gauge_file *file;
    const nsd_gauge_part *part;
    nsd_progress progress;
    unsigned reach[4]; /* the box's extents, plus one along an axis that is cut */
} reading;

/* Keeps U_mu at `at`, in the box's coordinates, if the box has that site. */
static void keep_link(const reading *job, const unsigned at[4], unsigned mu,
                      const unsigned char *stored)
{
    const unsigned *extent = job->part->box.extent;
    size_t site = 0;
    for (int axis = T; axis >= X; axis--) {
        if (at[axis] >= extent[axis])
            return;
        site = site * extent[axis] + at[axis];
    }
    nsd_decode_links(&job->file->header, stored, 1,
                     job->part->links + site * NSD_SITE_REALS + mu * NSD_LINK_REALS);
}

static void keep_site(const reading *job, const unsigned at[4], const unsigned char *stored)
{
    for (int i = 0; i < 4; i++, stored += 2 * LINK_BYTES) {
        const unsigned mu = file_axes[i];
        unsigned behind[4] = {at[X], at[Y], at[Z], at[T]};
        /* Behind the first slice is the last one or, if the axis is cut, one outside the box. */
        behind[mu] = (at[mu] ? at[mu] : job->reach[mu]) - 1;
        keep_link(job, at, mu, stored);
        keep_link(job, behind, mu, stored + LINK_BYTES);
    }
}

/* The place of the site `at` among all sites in the file's order, and whether it is odd. */
static uint64_t locate(const reading *job, const unsigned at[4], bool *odd)
{
    const unsigned *extent = job->file->header.extent;
    uint64_t place = 0;
    *odd = false;
    for (int i = 0; i < 4; i++) {
        const unsigned axis = file_axes[i];
        const unsigned global = (job->part->box.origin[axis] + at[axis]) % extent[axis];
        place = place * extent[axis] + global;
        *odd ^= global % 2;
    }
    return place;
}

/* Reads the odd sites from `at` up to z = `end`, which must not wrap around the lattice. */
static nsd_status read_run(const reading *job, unsigned at[4], unsigned end, unsigned char *piece)
{
    bool odd;
    locate(job, at, &odd);
    for (at[Z] += !odd; at[Z] < end;) {
        const size_t count = nsd_min((end - at[Z] + 1) / 2, PIECE_SITES);
        const uint64_t offset = HEADER_BYTES + locate(job, at, &odd) / 2 * ODD_SITE_BYTES;
        NSD_TRY(nsd_input_read(job->file, offset, piece, count * ODD_SITE_BYTES));
        for (size_t i = 0; i < count; i++, at[Z] += 2)
            keep_site(job, at, piece + i * ODD_SITE_BYTES);
    }
    return NSD_OK;
}

static nsd_status read_line(const reading *job, size_t line, unsigned char *piece)
{
    const unsigned *reach = job->reach, length = job->part->box.extent[Z];
    unsigned at[4] = {[Y] = (unsigned)(line % reach[Y]),
                      [X] = (unsigned)(line / reach[Y] % reach[X]),
                      [T] = (unsigned)(line / reach[Y] / reach[X])};
    NSD_TRY(read_run(job, at, length, piece));
    at[Z] = length;
    return read_run(job, at, reach[Z], piece);
}

static nsd_status read_lines(void *context, size_t begin, size_t end, unsigned worker)
{
    const reading *job = context;
    unsigned char *piece = malloc(NSD_PIECE_BYTES);
    NSD_REQUIRE_MEMORY(piece);
    nsd_status status = NSD_OK;
    for (size_t line = begin; line < end && status == NSD_OK; line++) {
        status = read_line(job, line, piece);
        nsd_progress_tell(&job->progress, worker, line + 1 - begin, end - begin);
    }
    free(piece);
    return status;
}

nsd_status nsd_read_openqcd_links(const nsd_gauge_file *file, const nsd_gauge_part *part,
                                  nsd_progress progress)
{
    reading job = {file, part, progress, {0}};
    for (int axis = X; axis <= T; axis++)
        job.reach[axis] =
            part->box.extent[axis] + (part->box.extent[axis] < file->header.extent[axis]);
    const size_t lines = (size_t)job.reach[T] * job.reach[X] * job.reach[Y];
    return nsd_parallel_for(lines, NSD_GAUGE_GRAIN / job.reach[Z], read_lines, &job);
}
