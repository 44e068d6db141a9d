/* What a line of column names says about the columns that hold an edge's ends. */
#ifndef NSD_GRAPH_HEADER_H
#define NSD_GRAPH_HEADER_H

#include "io/graph/lines.h"

/* A line above the first edge, read as if it were the header. */
typedef struct {
    char text[256];
    uint64_t number;
    char separator;
    size_t width;
    size_t from, to; /* the ends' columns, from 0 */
    bool named;      /* it names both ends */
    bool unclear;    /* it does not, and its first column is an index, a time or a weight */
    bool doubtful;   /* other names suggest that `from` or `to` is wrong */
    bool third_is_value;
} nsd_column_header;

/* `text` is the current line or its end. `names` are the ends' names, or NULL for the usual ones.
 */
nsd_column_header nsd_read_column_header(const nsd_lines *lines, const char *text,
                                         const nsd_field *names);

#endif
