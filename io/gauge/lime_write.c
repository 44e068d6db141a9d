/* The records around an ILDG payload.
 *
 * ILDG itself asks only for ildg-format, ildg-binary-data and ildg-data-lfn. Readers built on QIO
 * also want the SciDAC records, in this order, and Grid wants the checksum and USQCD's info. */
#include "io/gauge/formats.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    WITHIN_MESSAGE = 0,
    BEGINS_MESSAGE = 0x8000,
    ENDS_MESSAGE = 0x4000,
    LIME_VERSION = 1
};

#define XML "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

static void add_record_header(nsd_text *out, unsigned flags, const char *type, uint64_t bytes)
{
    struct {
        uint32_t magic;
        uint16_t version, flags;
        uint64_t bytes;
        char type[NSD_LIME_TYPE_BYTES];
    } stored = {htobe32(NSD_LIME_MAGIC), htobe16(LIME_VERSION), htobe16((uint16_t)flags),
                htobe64(bytes), ""};
    _Static_assert(sizeof stored == NSD_LIME_HEADER_BYTES, "a LIME header has no padding");
    snprintf(stored.type, sizeof stored.type, "%s", type);
    nsd_text_append(out, (const char *)&stored, sizeof stored);
}

__attribute__((format(printf, 4, 5))) static void
add_record(nsd_text *out, unsigned flags, const char *type, const char *format, ...)
{
    char text[1024] = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* QIO ends its strings with a NUL, which XML parsers reject in the ILDG records. */
    const size_t bytes = strlen(text) + (strncmp(type, "scidac", strlen("scidac")) == 0);
    add_record_header(out, flags, type, bytes);
    nsd_text_append(out, text, (bytes + 7) / 8 * 8);
}

static void add_scidac_records(const nsd_gauge_header *header, nsd_text *out)
{
    const unsigned *extent = header->extent;
    const char precision = header->real_bytes == 4 ? 'F' : 'D';

    add_record(out, BEGINS_MESSAGE, "scidac-private-file-xml",
               XML "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                   "<dims>%u %u %u %u </dims><volfmt>0</volfmt></scidacFile>",
               extent[0], extent[1], extent[2], extent[3]);
    add_record(out, ENDS_MESSAGE, "scidac-file-xml", XML "<title>SU(3) gauge field</title>");
    add_record(out, BEGINS_MESSAGE, "scidac-private-record-xml",
               XML "<scidacRecord><version>1.1</version><date>%s</date><recordtype>0</recordtype>"
                   "<datatype>QDP_%c3_ColorMatrix</datatype><precision>%c</precision>"
                   "<colors>3</colors><spins>1</spins><typesize>%u</typesize>"
                   "<datacount>4</datacount></scidacRecord>",
               header->date.chars, precision, precision, NSD_LINK_REALS * header->real_bytes);
    add_record(out, WITHIN_MESSAGE, "scidac-record-xml",
               XML "<usqcdInfo><version>1.0</version><plaq>%.12f</plaq><linktr>%.12f</linktr>"
                   "<info>nearside %s</info></usqcdInfo>",
               header->plaquette, header->link_trace, nsd_version());
}

void nsd_frame_ildg(const nsd_gauge_header *header, nsd_text *before, nsd_text *after)
{
    const unsigned *extent = header->extent;
    add_scidac_records(header, before);
    add_record(before, WITHIN_MESSAGE, "ildg-format",
               XML "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\" "
                   "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                   "xsi:schemaLocation=\"http://www.lqcd.org/ildg "
                   "http://www.lqcd.org/ildg/filefmt.xsd\">"
                   "<version>1.0</version><field>su3gauge</field><precision>%u</precision>"
                   "<lx>%u</lx><ly>%u</ly><lz>%u</lz><lt>%u</lt></ildgFormat>",
               8 * header->real_bytes, extent[0], extent[1], extent[2], extent[3]);
    /* A logical file name comes from a catalogue, and this file is in none. */
    add_record(before, WITHIN_MESSAGE, "ildg-data-lfn", "lfn://unregistered");
    add_record_header(before, WITHIN_MESSAGE, "ildg-binary-data", nsd_payload_bytes(header));
    add_record(after, ENDS_MESSAGE, "scidac-checksum",
               XML "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb>"
                   "</scidacChecksum>",
               header->sums.word[0], header->sums.word[1]);
}
