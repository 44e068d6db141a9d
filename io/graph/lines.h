/* Reads text files line by line, as people and spreadsheets save them: any line end, a byte-order
 * mark, UTF-16, gzip. Memory does not grow with the file. */
#ifndef NSD_GRAPH_LINES_H
#define NSD_GRAPH_LINES_H

#include "host/runtime/text.h"
#include "io/graph/progress.h"
#include <nearside/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_LINE_BYTES = 1 << 16,
    NSD_MAX_FIELDS = 256
};

#define NSD_METIS_SUFFIXES "graph|mgraph|metis"

typedef struct {
    const char *path;
    const nsd_graph_options *options;
    struct gzFile_s *file;
    uint64_t file_bytes;
    bool rewinds; /* false for a pipe */
    unsigned char *buffer;
    size_t next, end;
    unsigned unit_bytes, low_byte; /* a character's size, and the position of its low byte */
    bool after_return;

    char *line;      /* trimmed; NULL at the end of the file */
    bool unfinished; /* the line goes on in the next part */
    char *storage;
    uint64_t number;
} nsd_lines;

/* Reads the first line too. Close the reader after a failure as well. */
nsd_status nsd_lines_open(const char *path, const nsd_graph_options *options, nsd_lines *lines);
void nsd_lines_close(nsd_lines *lines);
nsd_status nsd_lines_rewind(nsd_lines *lines);

/* Skips blank lines, and refuses one of over NSD_MAX_LINE_BYTES. */
nsd_status nsd_lines_next(nsd_lines *lines);

/* Keeps blank lines, and gives a long line in parts that end at a blank. */
nsd_status nsd_lines_next_part(nsd_lines *lines);

/* Whether the file's name, without any ".gz", ends in a dot and one of `suffixes`: "a|b". */
bool nsd_has_suffix(const nsd_lines *lines, const char *suffixes);

bool nsd_is_comment(const char *line);
nsd_status nsd_lines_skip_comments(nsd_lines *lines);

typedef struct {
    const char *text; /* without quotes; not terminated */
    size_t length;
} nsd_field;

/* Splits a line and returns the number of fields. A `separator` of 0 means blanks. With any other,
 * fields can be empty, but empty ones at the end are dropped. */
size_t nsd_split_fields(const char *line, char separator, nsd_field fields[NSD_MAX_FIELDS]);

/* Takes one field from `*text`, and is false if none is left. */
bool nsd_next_field(const char **text, char separator, nsd_field *field);

/* Takes up to `count` whole numbers between blanks from `*text`, and returns how many. */
size_t nsd_read_numbers(const char **text, size_t count, uint64_t *numbers);

/* The separator after the line's first word, so that one in a weight or a remark does not count. */
char nsd_separator_of(const char *line);

/* The line's first comma, semicolon, bar or tab outside quotes, or 0. */
char nsd_delimiter_of(const char *line);

/* Whether it is one of `words`, such as "from|to", in any case. */
bool nsd_is_one_of(nsd_field field, const char *words);

/* Accepts a whole number below 2^63, as in "12", "+12", "12.0" or "1.2e+01". */
bool nsd_field_to_id(nsd_field field, uint64_t *id);

/* Raises an error that names the file, quotes the line and adds `problem`. */
nsd_status nsd_refuse_line(const nsd_lines *lines, const char *problem, ...)
    __attribute__((format(printf, 2, 3)));

/* The start of a line in printable ASCII, for a message. */
nsd_label nsd_excerpt(const char *line);

/* Adds a sentence to `warning`. */
void nsd_add_warning(nsd_text *warning, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether a file may state these sizes. A vertex takes room even without an edge, so one wrong
 * digit could otherwise fill a disk. The check refuses the current line. */
bool nsd_is_plausible_size(uint64_t vertices, uint64_t edges);
nsd_status nsd_check_stated_size(const nsd_lines *lines, uint64_t vertices, uint64_t edges);

#endif
