/* Growing strings, and sizes as people read them. */
#ifndef NSD_RUNTIME_TEXT_H
#define NSD_RUNTIME_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. If memory runs out `failed` is set and later appends do nothing, so one check at
 * the end is enough. The owner frees `chars`. */
typedef struct {
    char *chars;
    size_t length;
    size_t capacity;
    bool failed;
} nsd_text;

void nsd_text_append(nsd_text *text, const char *chars, size_t length);
void nsd_text_printf(nsd_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A short string that is returned by value, for use within one expression. */
typedef struct {
    char chars[64];
} nsd_label;

/* "1.5 GiB" */
nsd_label nsd_bytes_label(uint64_t bytes);

/* Reads "4096", "4k", "1.5 GB" or "2GiB", in any case and locale. Units are powers of 1024. */
bool nsd_read_size(const char *text, uint64_t *bytes);

/* "32x32x32x64" */
nsd_label nsd_extent_label(const unsigned extent[4]);

#endif
