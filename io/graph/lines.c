#include "io/graph/lines.h"

#include "host/runtime/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    BUFFER_BYTES = 1 << 18,
    PART_BYTES = NSD_MAX_LINE_BYTES / 2,
    BYTE_ORDER_MARK = 0xfeff,
    NO_BREAK_SPACE = 0xa0,
    END_OF_FILE_MARK = 0x1a
};

static nsd_status refill(nsd_lines *lines)
{
    const int got = gzread(lines->file, lines->buffer, BUFFER_BYTES);
    int code = Z_OK;
    gzerror(lines->file, &code);
    NSD_REQUIRE(code != Z_ERRNO, NSD_IO_ERROR, "cannot read %s: %s", lines->path, strerror(errno));
    NSD_REQUIRE(got >= 0 && code == Z_OK, NSD_BAD_DATA, "%s is a damaged or truncated gzip file",
                lines->path);
    lines->next = 0;
    lines->end = (size_t)got;
    nsd_report_progress(
        lines->options, "reading the graph",
        lines->file_bytes ? (double)gzoffset(lines->file) / (double)lines->file_bytes : -1);
    return NSD_OK;
}

static nsd_status refuse_archives(const nsd_lines *lines)
{
    static const struct {
        size_t offset;
        size_t length;
        const char *magic, *name;
    } kinds[] = {{0, 4, "PK\3\4", "a zip archive or a spreadsheet"},
                 {4, 6, "1AY&SY", "a bzip2 archive"},
                 {0, 5, "\3757zXZ", "an xz archive"},
                 {0, 4, "\x28\xb5\x2f\xfd", "a zstd archive"},
                 {0, 4, "7z\xbc\xaf", "a 7z archive"},
                 {0, 2, "\x1f\x8b", "a gzip archive inside another"},
                 {256, 6, "\0ustar", "a tar archive"}};
    for (size_t i = 0; i < NSD_COUNT_OF(kinds); i++) {
        const size_t length = kinds[i].length;
        NSD_REQUIRE(lines->end < kinds[i].offset + length ||
                        memcmp(lines->buffer + kinds[i].offset, kinds[i].magic, length) != 0,
                    NSD_BAD_DATA, "%s is %s: unpack or export the graph first", lines->path,
                    kinds[i].name);
    }
    return NSD_OK;
}

static void detect_encoding(nsd_lines *lines)
{
    const unsigned char *start = lines->buffer;
    lines->unit_bytes = 1;
    if (lines->end < 2)
        return;
    const bool little = (start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1]);
    const bool big = (start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1]);
    lines->unit_bytes = little || big ? 2 : 1;
    lines->low_byte = big;
}

/* Only ASCII can be data, so other UTF-16 characters all become '?'. */
static char take_character(nsd_lines *lines)
{
    const unsigned char *unit = lines->buffer + lines->next;
    lines->next += lines->unit_bytes;
    if (lines->unit_bytes == 1)
        return (char)unit[0];
    const unsigned code = unit[lines->low_byte] | (unsigned)unit[!lines->low_byte] << 8;
    if (code == BYTE_ORDER_MARK || code == NO_BREAK_SPACE)
        return ' ';
    return (char)(code < 0x80 ? code : '?');
}

static void blank_out(char *line, const char *sequence)
{
    for (char *found; (found = strstr(line, sequence));)
        memset(found, ' ', strlen(sequence));
}

/* Text that was copied from a terminal may contain its colour codes. */
static void blank_out_colours(char *line)
{
    for (char *code = line; (code = strstr(code, "\x1b[")); code++) {
        const size_t length = 2 + strspn(code + 2, "0123456789;");
        if (code[length] == 'm')
            memset(code, ' ', length + 1);
    }
}

static char *trim_line(char *line, size_t length, bool is_ascii)
{
    line[length] = '\0';
    if (!is_ascii) {
        blank_out_colours(line);
        blank_out(line, "\xef\xbb\xbf");
        blank_out(line, "\xc2\xa0");
        blank_out(line, "\xe2\x80\x8b");
    }
    while (length > 0 &&
           (isspace((unsigned char)line[length - 1]) || line[length - 1] == END_OF_FILE_MARK))
        line[--length] = '\0';
    /* A leading tab may be an empty field. */
    return line + strspn(line, " ");
}

/* Leaves `line` NULL at the end of the file. */
static nsd_status read_line(nsd_lines *lines, bool in_parts)
{
    size_t length = 0;
    bool is_ascii = true, ended = false;
    lines->number += !lines->unfinished;
    const bool continues = lines->unfinished;
    lines->unfinished = false;
    while (!ended) {
        if (lines->next + lines->unit_bytes > lines->end)
            NSD_TRY(refill(lines));
        if (lines->end < lines->unit_bytes)
            break;
        const char character = take_character(lines);
        const bool rest_of_line_end = character == '\n' && lines->after_return;
        lines->after_return = character == '\r';
        if (character == '\n' || character == '\r') {
            ended = !rest_of_line_end;
            continue;
        }
        NSD_REQUIRE(character && length < NSD_MAX_LINE_BYTES, NSD_BAD_DATA,
                    "%s is not a graph: line %ju %s", lines->path, (uintmax_t)lines->number,
                    character ? "is over 64 KiB long" : "is not text");
        is_ascii &= (unsigned char)character < 0x80 && character != '\x1b';
        lines->storage[length++] = character;
        ended = lines->unfinished =
            in_parts && length >= PART_BYTES && isblank((unsigned char)character);
    }
    lines->line =
        ended || continues || length > 0 ? trim_line(lines->storage, length, is_ascii) : NULL;
    return NSD_OK;
}

/* A spreadsheet saves an empty row as its separators. */
nsd_status nsd_lines_next(nsd_lines *lines)
{
    do
        NSD_TRY(read_line(lines, false));
    while (lines->line && !isdigit((unsigned char)*lines->line) &&
           !lines->line[strspn(lines->line, " \t,;|\"")]);
    return NSD_OK;
}

nsd_status nsd_lines_next_part(nsd_lines *lines)
{
    return read_line(lines, true);
}

static nsd_status read_first_line(nsd_lines *lines)
{
    NSD_TRY(refill(lines));
    NSD_TRY(refuse_archives(lines));
    detect_encoding(lines);
    return nsd_lines_next(lines);
}

nsd_status nsd_lines_rewind(nsd_lines *lines)
{
    NSD_REQUIRE(gzrewind(lines->file) == 0, NSD_IO_ERROR, "cannot read %s again", lines->path);
    lines->number = 0;
    lines->after_return = lines->unfinished = false;
    return read_first_line(lines);
}

nsd_status nsd_lines_open(const char *path, const nsd_graph_options *options, nsd_lines *lines)
{
    struct stat status;
    *lines = (nsd_lines){.path = path,
                         .options = options,
                         .buffer = malloc(BUFFER_BYTES),
                         .storage = malloc(NSD_MAX_LINE_BYTES + 1)};
    NSD_REQUIRE_MEMORY(lines->buffer && lines->storage);
    lines->file = gzopen(path, "rbe");
    NSD_REQUIRE(lines->file && stat(path, &status) == 0, NSD_IO_ERROR, "cannot read %s: %s", path,
                strerror(errno));
    lines->file_bytes = (uint64_t)status.st_size;
    lines->rewinds = S_ISREG(status.st_mode);
    return read_first_line(lines);
}

void nsd_lines_close(nsd_lines *lines)
{
    if (lines->file)
        gzclose(lines->file);
    free(lines->buffer);
    free(lines->storage);
}

bool nsd_has_suffix(const nsd_lines *lines, const char *suffixes)
{
    size_t length = strlen(lines->path);
    if (length > 3 && strcasecmp(lines->path + length - 3, ".gz") == 0)
        length -= 3;
    const char *dot = memrchr(lines->path, '.', length);
    return dot &&
           nsd_is_one_of((nsd_field){dot + 1, (size_t)(lines->path + length - dot - 1)}, suffixes);
}

nsd_status nsd_lines_skip_comments(nsd_lines *lines)
{
    while (lines->line && nsd_is_comment(lines->line))
        NSD_TRY(nsd_lines_next(lines));
    return NSD_OK;
}
