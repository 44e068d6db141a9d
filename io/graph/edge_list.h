/* Edge lists: two ids a line, and perhaps more columns. Titles, a header and comments may come
 * before the first edge. After it, a line that is neither an edge nor a comment is an error. */
#ifndef NSD_GRAPH_EDGE_LIST_H
#define NSD_GRAPH_EDGE_LIST_H

#include "io/graph/header.h"
#include "io/graph/sources.h"

enum {
    NSD_MAX_TITLE_LINES = 20
};

typedef struct {
    nsd_lines *lines;
    nsd_edge_sink *sink;
    nsd_text *warning;
    bool is_konect; /* lines may differ in their number of columns, and the ends come first */

    nsd_field names[2]; /* of the ends' columns, if the options give names */
    size_t from, to;    /* the ends' columns, from 0 */
    size_t weight;      /* the weights' column, if the sink takes them */
    char delimiter;     /* 0 if each line shows its own */

    nsd_column_header titles[NSD_MAX_TITLE_LINES]; /* the skipped lines, without comments */
    size_t title_count;
    nsd_column_header header;  /* the line that set the columns */
    nsd_column_header comment; /* the last comment that suggests other columns */
    bool is_pajek;

    nsd_column_header first;   /* the first edge's line, with its text, separator and width */
    uint64_t first_numbers[3]; /* its ends, and its third column or else UINT64_MAX */
    uint64_t edges;
    uint64_t max_id;      /* after the first edge */
    uint64_t row_numbers; /* edges whose first end is the first edge's plus their position */
    uint64_t path_edges;  /* edges from a vertex to the next id */
    uint64_t
        diagonal[2]; /* the larger of the first two diagonal entries of a matrix from edge 0, 1 */
} nsd_edge_list;

nsd_status nsd_edge_list_begin(nsd_lines *lines, nsd_edge_sink *sink, nsd_edge_list *list);

/* Takes the current line and moves to the next. */
nsd_status nsd_edge_list_take_line(nsd_edge_list *list);
nsd_status nsd_edge_list_end(const nsd_edge_list *list);

/* doubts.c. Warns of each way in which the whole list may have been misread. */
void nsd_edge_list_warn(const nsd_edge_list *list);

#endif
