/* Chooses the format: by a file's content for reading, and by its header for writing. */
#include "io/gauge/formats.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <locale.h>
#include <math.h>
#include <time.h>

/* Text headers state as few as six digits, often of a field that was rounded afterwards. */
static const double text_tolerance = 5e-6;

static nsd_status refuse_unknown(const nsd_opening *opening)
{
    static const struct {
        const char *magic, *what, *way_out;
    } known[] = {
        {"\x1f\x8b", "compressed with gzip", "unpack it with gunzip"},
        {"BZh", "compressed with bzip2", "unpack it with bunzip2"},
        {"\xfd\x37zXZ", "compressed with xz", "unpack it with unxz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it with unzstd"},
        {"\x89HDF", "an HDF5 file", "convert it to ILDG or NERSC"},
        {"version https://git-lfs", "a Git LFS pointer", "fetch the data with 'git lfs pull'"},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(known); i++)
        NSD_REQUIRE(memcmp(opening->bytes, known[i].magic, strlen(known[i].magic)) != 0,
                    NSD_BAD_DATA, "it is %s: %s first", known[i].what, known[i].way_out);
    return NSD_FAIL(NSD_BAD_DATA, "it is not a gauge file in a known format: nearside reads ILDG, "
                                  "SciDAC, NERSC, MILC and openQCD");
}

static nsd_status read_any_header(nsd_gauge_file *file)
{
    nsd_opening opening = {0};
    NSD_TRY(nsd_input_read(file, 0, opening.bytes, nsd_min(file->bytes, sizeof opening.bytes)));
    if (nsd_is_lime(&opening))
        return nsd_read_lime_header(file);
    if (nsd_is_nersc(&opening))
        return nsd_read_nersc_header(file);
    if (nsd_is_milc(&opening))
        return nsd_read_milc_header(file, &opening);
    /* Last, since it has no magic number. */
    if (nsd_is_openqcd(&opening, file->bytes))
        return nsd_read_openqcd_header(file, &opening);
    return refuse_unknown(&opening);
}

/* Headers have a decimal point and English dates, whatever locale the caller's thread is in. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t callers)
{
    locale_t ours = uselocale(callers);
    if (ours != callers)
        freelocale(ours);
}

nsd_status nsd_read_header(nsd_gauge_file *file, const unsigned given[4])
{
    nsd_gauge_header *header = &file->header;
    *header = (nsd_gauge_header){
        .rows = 3, .plaquette = NAN, .link_trace = NAN, .tolerance = text_tolerance};
    memcpy(header->extent, given, sizeof header->extent);
    locale_t callers = enter_c_locale();
    const nsd_status status = read_any_header(file);
    leave_c_locale(callers);
    NSD_TRY(status);
    NSD_REQUIRE(!given[0] || memcmp(given, header->extent, sizeof header->extent) == 0,
                NSD_BAD_ARGUMENT, "its lattice is %s, not %s: leave out --lattice",
                nsd_extent_label(header->extent).chars, nsd_extent_label(given).chars);
    return NSD_OK;
}

nsd_label nsd_date_now(void)
{
    const time_t now = time(NULL);
    struct tm parts;
    nsd_label date;
    locale_t callers = enter_c_locale();
    strftime(date.chars, sizeof date.chars, "%a %b %e %H:%M:%S %Y UTC", gmtime_r(&now, &parts));
    leave_c_locale(callers);
    return date;
}

nsd_status nsd_frame(nsd_gauge_header *header, nsd_text *before, nsd_text *after)
{
    locale_t callers = enter_c_locale();
    if (!*header->date.chars)
        header->date = nsd_date_now();
    if (header->format == NSD_FORMAT_NERSC)
        nsd_frame_nersc(header, before);
    else
        nsd_frame_ildg(header, before, after);
    leave_c_locale(callers);
    NSD_REQUIRE_MEMORY(!before->failed && !after->failed);
    return NSD_OK;
}
