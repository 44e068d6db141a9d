/* Text files line by line, as people and spreadsheets save them: any line end, a byte-order mark,
 * UTF-16, gzip. Memory does not grow with the file. */
#ifndef NSD_GRAPH_LINES_H
#define NSD_GRAPH_LINES_H

#include "io/graph/progress.h"
#include <nearside/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_LINE_BYTES = 1 << 16,
    NSD_MAX_FIELDS = 16
};

typedef struct {
    const char *path;
    const nsd_graph_options *options;
    struct gzFile_s *file;
    uint64_t file_bytes;
    unsigned char *buffer;
    size_t next, end;
    unsigned unit_bytes, low_byte; /* of a character */
    bool after_return;

    char *line; /* trimmed and never blank; NULL at the end */
    char *storage;
    uint64_t number;
} nsd_lines;

/* Reads the first line too. One that failed is closed like any other. */
nsd_status nsd_lines_open(const char *path, const nsd_graph_options *options, nsd_lines *lines);
void nsd_lines_close(nsd_lines *lines);
nsd_status nsd_lines_next(nsd_lines *lines);

bool nsd_is_comment(const char *line);

typedef struct {
    const char *text; /* without quotes; not terminated */
    size_t length;
} nsd_field;

/* A line's first fields. A `separator` of 0 means blanks. With any other, fields can be empty,
 * though not the last. */
size_t nsd_split_fields(const char *line, char separator, nsd_field fields[NSD_MAX_FIELDS]);

/* The separator that a line seems to use. */
char nsd_separator_of(const char *line);

/* A whole number below 2^63, as in "12", "+12", "12.0" or "1.2e+01". */
bool nsd_field_to_id(nsd_field field, uint64_t *id);

/* An error that names the file, quotes the line and adds `problem`. */
nsd_status nsd_refuse_line(const nsd_lines *lines, const char *problem, ...)
    __attribute__((format(printf, 2, 3)));

#endif
