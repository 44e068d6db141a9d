/* Graph files, written and read without the library. */
#ifndef NSD_TESTS_PLAIN_GRAPH_H
#define NSD_TESTS_PLAIN_GRAPH_H

#include "tests/support/support.h"

#include <nearside/graph.h>

/* Both give the file's path in the scratch folder. */
test_path write_bytes(const char *name, const void *bytes, size_t count);
test_path write_text(const char *name, const char *text);

/* Writes one of BaM's files: a header that states `stated`, then the numbers. */
test_path write_numbers(const char *name, uint64_t stated, const uint64_t *numbers, size_t count);

/* All the 64-bit words of a scratch file, its header included. The caller frees them. */
uint64_t *read_words(const char *name, size_t *count);

#endif
