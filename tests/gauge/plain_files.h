/* Gauge files written byte by byte from the formats' descriptions, with none of the library's
 * format code, and ways to damage them. */
#ifndef NSD_TESTS_PLAIN_FILES_H
#define NSD_TESTS_PLAIN_FILES_H

#include "host/runtime/text.h"
#include "tests/gauge/plain_field.h"

typedef struct {
    const char *name;
    nsd_gauge_format format;
    unsigned bits, rows;
    bool little_endian;
} file_kind;

/* Every format, precision, byte order and number of rows. It ends with a NULL name. */
extern const file_kind file_kinds[];

const file_kind *kind_named(const char *name);

/* How close a field read from such a file is to the one that was written. */
double rounding_of(const file_kind *kind);

/* The caller frees the result's `chars`. */
nsd_text plain_payload(const plain_field *field, const file_kind *kind);
nsd_text plain_file(const plain_field *field, const file_kind *kind);

void add_lime_record(nsd_text *file, const char *type, const char *data, size_t bytes);

/* The offset of the first `words`, which must be there. */
size_t find_in(const nsd_text *file, const char *words);
void replace_in(nsd_text *file, const char *words, const char *replacement);

/* Stores the bytes in the scratch folder, always under the same name. */
test_path store(const nsd_text *file);

#endif
