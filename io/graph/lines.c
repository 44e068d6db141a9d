#include "io/graph/lines.h"

#include "host/runtime/error.h"
#include "io/graph/csr.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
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

bool nsd_is_one_of(nsd_field field, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == '|')) {
        length = strcspn(words, "|");
        if (length == field.length && strncasecmp(words, field.text, length) == 0)
            return true;
    }
    return false;
}

static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; i < NSD_COUNT_OF(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

bool nsd_is_comment(const char *line)
{
    if (isdigit((unsigned char)*line))
        return false;
    line += strspn(line, " \t\"");
    return (*line == '#' && !is_spreadsheet_error(line)) || *line == '%' ||
           strncmp(line, "//", 2) == 0 || strncmp(line, "```", 3) == 0;
}

nsd_status nsd_lines_skip_comments(nsd_lines *lines)
{
    while (lines->line && nsd_is_comment(lines->line))
        NSD_TRY(nsd_lines_next(lines));
    return NSD_OK;
}

char nsd_separator_of(const char *line)
{
    line += strcspn(line, " \t,;|");
    const char first = *line;
    line += strspn(line, " \t");
    if (*line && strchr(",;|", *line))
        return *line;
    return first == '\t' ? '\t' : '\0';
}

char nsd_delimiter_of(const char *line)
{
    for (bool quoted = false; *line && (quoted || !strchr(",;|\t", *line)); line++)
        quoted ^= *line == '"';
    return *line;
}

static bool is_padding(char character)
{
    return character == ' ' || character == '\t' || character == '"' || character == '\'';
}

static const char *field_end(const char *text, char separator)
{
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        if (!quoted && (separator ? *text == separator : *text == ' ' || *text == '\t'))
            break;
    }
    return text;
}

bool nsd_next_field(const char **text, char separator, nsd_field *field)
{
    while (**text) {
        const char *start = *text, *end = field_end(start, separator);
        *text = end + (*end != '\0');
        while (start < end && is_padding(*start))
            start++;
        while (start < end && is_padding(end[-1]))
            end--;
        *field = (nsd_field){start, (size_t)(end - start)};
        if (start < end || separator)
            return true;
    }
    return false;
}

size_t nsd_split_fields(const char *line, char separator, nsd_field fields[NSD_MAX_FIELDS])
{
    size_t count = 0;
    while (count < NSD_MAX_FIELDS && nsd_next_field(&line, separator, &fields[count]))
        count++;
    while (count > 0 && fields[count - 1].length == 0)
        count--;
    return count;
}

static bool append_digit(uint64_t *number, char digit)
{
    if (*number > ((uint64_t)INT64_MAX - (uint64_t)(digit - '0')) / 10)
        return false;
    *number = *number * 10 + (uint64_t)(digit - '0');
    return true;
}

/* `text` is what follows the whole part. Every digit of the id must be written out: "1.2e+05" may
 * be a spreadsheet's rounding of another id, and "1.000" a thousand. */
static bool apply_fraction(const char *text, const char *end, uint64_t *id)
{
    const char *digits = text + (*text == '.'), *after = digits;
    while (after < end && isdigit((unsigned char)*after))
        after++;
    long shift = 0;
    char *rest = (char *)after;
    if (after + 1 < end && tolower((unsigned char)*after) == 'e')
        shift = strtol(after + 1, &rest, 10);
    if (rest != end || shift < 0 || shift > after - digits || (after == end && after - digits == 3))
        return false;
    for (; digits < after; digits++, shift--)
        if (shift > 0 ? !append_digit(id, *digits) : *digits != '0')
            return false;
    return true;
}

bool nsd_field_to_id(nsd_field field, uint64_t *id)
{
    const char *text = field.text, *end = text + field.length;
    text += text < end && *text == '+';
    if (text == end || !isdigit((unsigned char)*text))
        return false;
    for (*id = 0; text < end && isdigit((unsigned char)*text); text++)
        if (!append_digit(id, *text))
            return false;
    return text == end || apply_fraction(text, end, id);
}

size_t nsd_read_numbers(const char **text, size_t count, uint64_t *numbers)
{
    size_t found = 0;
    nsd_field field;
    uint64_t number;
    for (const char *rest = *text;
         found < count && nsd_next_field(&rest, '\0', &field) && nsd_field_to_id(field, &number);
         *text = rest)
        numbers[found++] = number;
    return found;
}

nsd_label nsd_excerpt(const char *line)
{
    nsd_label excerpt;
    snprintf(excerpt.chars, sizeof excerpt.chars, "%.47s", line);
    for (char *character = excerpt.chars; *character; character++)
        if (*character < ' ' || *character > '~')
            *character = *character == '\t' ? ' ' : '?';
    return excerpt;
}

nsd_status nsd_refuse_line(const nsd_lines *lines, const char *problem, ...)
{
    char explanation[256];
    va_list arguments;
    va_start(arguments, problem);
    vsnprintf(explanation, sizeof explanation, problem, arguments);
    va_end(arguments);
    return NSD_FAIL(NSD_BAD_DATA, "%s, line %ju ('%s'): %s", lines->path, (uintmax_t)lines->number,
                    nsd_excerpt(lines->line).chars, explanation);
}

void nsd_add_warning(nsd_text *warning, const char *format, ...)
{
    char sentence[NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    nsd_text_printf(warning, "%s%s", warning->length ? ". " : "", sentence);
}

bool nsd_is_plausible_size(uint64_t vertices, uint64_t edges)
{
    return vertices > 0 && vertices <= NSD_MAX_VERTICES &&
           (vertices <= 1 << 24 || vertices / 1000 <= edges);
}

nsd_status nsd_check_stated_size(const nsd_lines *lines, uint64_t vertices, uint64_t edges)
{
    if (vertices == 0 || vertices > NSD_MAX_VERTICES)
        return nsd_refuse_line(lines, "a graph has from 1 to %u vertices", NSD_MAX_VERTICES);
    if (!nsd_is_plausible_size(vertices, edges))
        return nsd_refuse_line(lines, "it states over 1000 rows for each entry; if that is right, "
                                      "give the entries alone, as an edge list");
    return NSD_OK;
}
