/* Splits one line of a text graph into fields, and reads ids from them. */
#ifndef NSD_GRAPH_FIELDS_H
#define NSD_GRAPH_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_FIELDS = 256
};

bool nsd_is_comment(const char *line);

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

/* Accepts a decimal number whose nearest float is finite, whatever the locale. */
bool nsd_field_to_float(nsd_field field, float *number);

#endif
