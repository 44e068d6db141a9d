/* Numbers and values as a reader sees them, and the one way that text enters HTML. */
#ifndef NSD_REPORT_WORDS_H
#define NSD_REPORT_WORDS_H

#include "host/runtime/text.h"

#include <jansson.h>

/* A line of UTF-8 that is passed by value. One that is too long ends in an ellipsis. */
typedef struct {
    char chars[512];
} phrase;

phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "first, second", or whichever is not empty. */
phrase listed(const char *first, const char *second);

/* A file's name, which need not be UTF-8. */
phrase path_text(const char *path);

/* "s", unless the count is one. */
const char *plural(size_t count);

/* NaN for anything but a number. */
double as_number(const json_t *value);

/* "3,027", "0.8125", "1.2e−9": whole digits are never rounded away. */
phrase digits_text(double number, int digits);
phrase number_text(double number);

/* "1.03×", with the digits that tell it from 1; and "±1.2%". */
phrase ratio_text(double ratio);
phrase spread_text(double spread);

/* Empty for NULL and null. */
phrase value_text(const json_t *value);

/* printf() for markup: every %s is escaped. It knows %s, %zu, %% and formats of a double. */
void put(nsd_text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
