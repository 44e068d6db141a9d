/* The refusals and warnings that the readers of text graphs share. */
#ifndef NSD_GRAPH_MESSAGES_H
#define NSD_GRAPH_MESSAGES_H

#include "host/runtime/text.h"
#include "io/graph/lines.h"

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

/* Refuses the current line unless `field` is a number that a float holds. */
nsd_status nsd_read_weight(const nsd_lines *lines, nsd_field field, float *weight);

/* The same for the first field of `text`, between blanks. */
nsd_status nsd_read_next_weight(const nsd_lines *lines, const char *text, float *weight);

#endif
