/* Loads a field and checks it against what its file states, and saves a field. */
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/error.h"
#include "io/gauge/boundary.h"
#include "io/gauge/file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COPY_AGAIN "copy the file again"
#define CHECK_WRITER "the checksum is right, so check the code that wrote the file"
#define OR_NO_VERIFY ", or pass --no-verify to use it as it is"

static nsd_gauge_part part_of(const nsd_gauge *gauge)
{
    return (nsd_gauge_part){gauge->geometry.comm, gauge->geometry.local, gauge->links};
}

static nsd_label sums_label(const nsd_gauge_header *header, nsd_sums sums)
{
    nsd_label label;
    if (header->format == NSD_FORMAT_NERSC)
        snprintf(label.chars, sizeof label.chars, "%08x", sums.word[0]);
    else
        snprintf(label.chars, sizeof label.chars, "%08x %08x", sums.word[0], sums.word[1]);
    return label;
}

static nsd_check compare_sums(const nsd_gauge_header *header, nsd_sums found)
{
    if (!header->has_sums)
        return NSD_CHECK_ABSENT;
    if (memcmp(&header->sums, &found, sizeof found) == 0)
        return NSD_CHECK_OK;
    const bool placeholder = header->format == NSD_FORMAT_NERSC && header->sums.word[0] == 0;
    return placeholder ? NSD_CHECK_ABSENT : NSD_CHECK_MISMATCH;
}

static nsd_status read_links(const nsd_gauge_file *file, bool verify, nsd_progress progress,
                             nsd_gauge *gauge)
{
    const nsd_gauge_header *header = &file->header;
    const nsd_gauge_part part = part_of(gauge);
    nsd_sums found;
    NSD_TRY(nsd_gauge_file_read(file, &part, progress, &found));
    gauge->info.format = header->format;
    gauge->info.file_precision = header->real_bytes == sizeof(float) ? NSD_SINGLE : NSD_DOUBLE;
    gauge->info.file_bytes = file->bytes;
    gauge->info.checksum = compare_sums(header, found);
    NSD_REQUIRE(
        !verify || gauge->info.checksum != NSD_CHECK_MISMATCH, NSD_BAD_DATA,
        "checksum mismatch: the file states %s and its links give %s; " COPY_AGAIN OR_NO_VERIFY,
        sums_label(header, header->sums).chars, sums_label(header, found).chars);
    return NSD_OK;
}

static nsd_check compare_figure(double stated, double found, double tolerance)
{
    if (isnan(stated))
        return NSD_CHECK_ABSENT;
    return fabs(stated - found) <= tolerance ? NSD_CHECK_OK : NSD_CHECK_MISMATCH;
}

static nsd_status check_figures(const nsd_gauge_header *header, bool verify, nsd_gauge_info *info)
{
    info->plaquette_check = compare_figure(header->plaquette, info->plaquette, header->tolerance);
    info->link_trace_check =
        compare_figure(header->link_trace, info->link_trace, header->tolerance);
    const bool has_plaquette = info->plaquette_check != NSD_CHECK_ABSENT;
    NSD_TRY(nsd_check_boundary_sign(header,
                                    has_plaquette ? info->plaquette_check : info->link_trace_check,
                                    &info->boundary_sign_unchecked));
    const char *advice = info->checksum == NSD_CHECK_OK ? CHECK_WRITER : COPY_AGAIN;
    NSD_REQUIRE(
        !verify || info->plaquette_check != NSD_CHECK_MISMATCH, NSD_BAD_DATA,
        "plaquette mismatch: the file states %.12g and its links give %.12g; %s" OR_NO_VERIFY,
        header->plaquette, info->plaquette, advice);
    NSD_REQUIRE(
        !verify || info->link_trace_check != NSD_CHECK_MISMATCH, NSD_BAD_DATA,
        "link trace mismatch: the file states %.12g and its links give %.12g; %s" OR_NO_VERIFY,
        header->link_trace, info->link_trace, advice);
    return NSD_OK;
}

static nsd_status read_field(const nsd_gauge_file *file, const nsd_lattice *lattice,
                             const nsd_gauge_load_options *options, nsd_gauge **gauge)
{
    const nsd_progress progress = {options->progress, options->progress_context, 0, 1};
    const double share_of_reading = 0.6;
    const bool verify = !options->no_verify;
    NSD_TRY(nsd_gauge_begin(lattice, gauge));
    const nsd_status read =
        read_links(file, verify, nsd_progress_part(progress, 0, share_of_reading), *gauge);
    const bool intact = (*gauge)->info.checksum == NSD_CHECK_OK;
    const nsd_status ended =
        nsd_gauge_end(gauge, read, nsd_progress_part(progress, share_of_reading, 1));
    if (read == NSD_OK && ended == NSD_BAD_DATA)
        nsd_set_error("%s; %s", nsd_last_error(),
                      intact ? CHECK_WRITER : "the file is damaged or holds another kind of field");
    NSD_TRY(ended);
    return nsd_comm_agree(lattice->comm, check_figures(&file->header, verify, &(*gauge)->info));
}

static nsd_status load(const char *path, nsd_lattice *lattice,
                       const nsd_gauge_load_options *options, nsd_gauge **gauge)
{
    nsd_gauge_file file;
    NSD_TRY(nsd_gauge_file_open(path, lattice->extent, lattice->comm, &file));
    memcpy(lattice->extent, file.header.extent, sizeof lattice->extent);
    const nsd_status status = read_field(&file, lattice, options, gauge);
    nsd_gauge_file_close(&file);
    return status;
}

static nsd_status take_load_request(const char *path, const nsd_lattice *lattice,
                                    const nsd_gauge_load_options *theirs,
                                    nsd_gauge_load_options *options)
{
    NSD_REQUIRE(path && *path, NSD_BAD_ARGUMENT, "the name of the gauge file is empty");
    const unsigned *extent = lattice->extent;
    nsd_geometry geometry;
    if (extent[NSD_X] | extent[NSD_Y] | extent[NSD_Z] | extent[NSD_T])
        NSD_TRY(nsd_geometry_from(lattice, &geometry));
    return nsd_take_options(options, sizeof *options, theirs);
}

nsd_status nsd_gauge_load(const char *path, const nsd_lattice *lattice,
                          const nsd_gauge_load_options *options, nsd_gauge **gauge)
{
    NSD_REQUIRE_GIVEN(gauge);
    *gauge = NULL;
    nsd_lattice given;
    nsd_gauge_load_options chosen = {0};
    NSD_TRY(nsd_take_options(&given, sizeof given, lattice));
    NSD_TRY(nsd_comm_agree(given.comm, take_load_request(path, &given, options, &chosen)));
    const nsd_status status = load(path, &given, &chosen, gauge);
    if (status == NSD_OK)
        return NSD_OK;
    nsd_gauge_destroy(*gauge);
    *gauge = NULL;
    return NSD_FAIL(status, "%.512s: %s", path, nsd_last_error());
}

static nsd_status take_save_request(const char *path, const nsd_gauge_save_options *theirs,
                                    nsd_gauge_save_options *options)
{
    NSD_REQUIRE(path, NSD_BAD_ARGUMENT, "the name of the file to write is NULL");
    NSD_TRY(nsd_take_options(options, sizeof *options, theirs));
    if (options->format == NSD_FORMAT_NONE)
        options->format = NSD_FORMAT_ILDG;
    NSD_REQUIRE(options->format == NSD_FORMAT_ILDG || options->format == NSD_FORMAT_NERSC,
                NSD_BAD_ARGUMENT, "gauge files are written as ildg or nersc, not as %s",
                nsd_gauge_format_name(options->format));
    for (const char *c = options->label; c && *c; c++)
        NSD_REQUIRE(
            *c >= ' ' && *c <= '~' && !strchr("<>&", *c) &&
                c - options->label < NSD_MAX_GAUGE_LABEL,
            NSD_BAD_ARGUMENT,
            "a gauge file's label is up to %d printable ASCII characters, without <, > or &",
            NSD_MAX_GAUGE_LABEL);
    return NSD_OK;
}

nsd_status nsd_gauge_save(const nsd_gauge *gauge, const char *path,
                          const nsd_gauge_save_options *options)
{
    NSD_REQUIRE_GIVEN(gauge);
    nsd_gauge_save_options chosen = {0};
    NSD_TRY(nsd_comm_agree(gauge->geometry.comm, take_save_request(path, options, &chosen)));
    nsd_gauge_header header = {.format = chosen.format,
                               .real_bytes = chosen.single_precision ? 4 : 8,
                               .plaquette = gauge->info.plaquette,
                               .link_trace = gauge->info.link_trace};
    memcpy(header.extent, gauge->info.extent, sizeof header.extent);
    snprintf(header.label, sizeof header.label, "%s", chosen.label ? chosen.label : "");
    const nsd_gauge_part part = part_of(gauge);
    return nsd_gauge_file_write(path, header, &part,
                                (nsd_progress){chosen.progress, chosen.progress_context, 0, 1});
}
