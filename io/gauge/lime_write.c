/* LIME records, and those around an ILDG payload.
 *
 * ILDG itself asks only for ildg-format, ildg-binary-data and ildg-data-lfn. Readers built on QIO
 * also want the SciDAC records, in this order, and Grid wants the checksum and USQCD's info. */
#include "io/gauge/lime_write.h"

#include "io/gauge/formats.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LIME_VERSION = 1
};

void nsd_lime_add_header(nsd_text *out, unsigned flags, const char *type, uint64_t bytes)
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

void nsd_lime_add_record(nsd_text *out, unsigned flags, const char *type, const char *format, ...)
{
    static const char zeros[8];
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        out->failed = true;
        return;
    }
    /* QIO ends its strings with a NUL, which XML parsers reject in the ILDG records. */
    const size_t bytes = (size_t)length + (strncmp(type, "scidac", strlen("scidac")) == 0);
    nsd_lime_add_header(out, flags, type, bytes);
    nsd_text_append(out, text, bytes);
    nsd_text_append(out, zeros, -bytes % 8);
    free(text);
}

void nsd_lime_add_lattice(nsd_text *out, const unsigned extent[4])
{
    nsd_lime_add_record(out, NSD_BEGINS_MESSAGE, "scidac-private-file-xml",
                        NSD_XML "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                "<dims>%u %u %u %u </dims><volfmt>0</volfmt></scidacFile>",
                        extent[0], extent[1], extent[2], extent[3]);
}

void nsd_lime_add_checksum(nsd_text *out, nsd_sums sums)
{
    nsd_lime_add_record(out, NSD_ENDS_MESSAGE, "scidac-checksum",
                        NSD_XML
                        "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb>"
                        "</scidacChecksum>",
                        sums.word[0], sums.word[1]);
}

static void add_scidac_records(const nsd_gauge_header *header, nsd_text *out)
{
    const char precision = header->real_bytes == 4 ? 'F' : 'D';
    nsd_lime_add_lattice(out, header->extent);
    nsd_lime_add_record(out, NSD_ENDS_MESSAGE, "scidac-file-xml",
                        NSD_XML "<title>SU(3) gauge field</title>");
    nsd_lime_add_record(
        out, NSD_BEGINS_MESSAGE, "scidac-private-record-xml",
        NSD_XML "<scidacRecord><version>1.1</version><date>%s</date><recordtype>0</recordtype>"
                "<datatype>QDP_%c3_ColorMatrix</datatype><precision>%c</precision>"
                "<colors>3</colors><spins>1</spins><typesize>%u</typesize>"
                "<datacount>4</datacount></scidacRecord>",
        header->date.chars, precision, precision, NSD_LINK_REALS * header->real_bytes);
    nsd_lime_add_record(out, NSD_WITHIN_MESSAGE, "scidac-record-xml",
                        NSD_XML
                        "<usqcdInfo><version>1.0</version><plaq>%.12f</plaq><linktr>%.12f</linktr>"
                        "<info>nearside %s%s%s</info></usqcdInfo>",
                        header->plaquette, header->link_trace, nsd_version(),
                        *header->label ? ", " : "", header->label);
}

void nsd_frame_ildg(const nsd_gauge_header *header, nsd_text *before, nsd_text *after)
{
    const unsigned *extent = header->extent;
    add_scidac_records(header, before);
    nsd_lime_add_record(before, NSD_WITHIN_MESSAGE, "ildg-format",
                        NSD_XML
                        "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\" "
                        "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                        "xsi:schemaLocation=\"http://www.lqcd.org/ildg "
                        "http://www.lqcd.org/ildg/filefmt.xsd\">"
                        "<version>1.0</version><field>su3gauge</field><precision>%u</precision>"
                        "<lx>%u</lx><ly>%u</ly><lz>%u</lz><lt>%u</lt></ildgFormat>",
                        8 * header->real_bytes, extent[0], extent[1], extent[2], extent[3]);
    /* A logical file name comes from a catalogue, and this file is in none. */
    nsd_lime_add_record(before, NSD_WITHIN_MESSAGE, "ildg-data-lfn", "lfn://unregistered");
    nsd_lime_add_header(before, NSD_WITHIN_MESSAGE, "ildg-binary-data", nsd_payload_bytes(header));
    nsd_lime_add_checksum(after, header->sums);
}
