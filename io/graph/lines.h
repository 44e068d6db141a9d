/* Reads text files line by line, as people and spreadsheets save them: any line end, a byte-order
 * mark, UTF-16, gzip. Memory does not grow with the file. */
#ifndef NSD_GRAPH_LINES_H
#define NSD_GRAPH_LINES_H

#include "io/graph/fields.h"
#include "io/graph/progress.h"
#include <nearside/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_LINE_BYTES = 1 << 16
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

nsd_status nsd_lines_skip_comments(nsd_lines *lines);

#endif
