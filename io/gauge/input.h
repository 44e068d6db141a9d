/* Bytes of a gauge file, and the numbers in them. */
#ifndef NSD_IO_GAUGE_INPUT_H
#define NSD_IO_GAUGE_INPUT_H

#include "io/gauge/file.h"

#include <endian.h>
#include <string.h>

/* Opens a regular file that is not empty. On failure the descriptor is negative or still open. */
nsd_status nsd_input_open(const char *path, nsd_gauge_file *file);

/* Reads all of `bytes`, or fails because the file is truncated. */
nsd_status nsd_input_read(const nsd_gauge_file *file, uint64_t offset, void *data, size_t bytes);

/* Refuses a file of fewer than `bytes`. */
nsd_status nsd_input_require(const nsd_gauge_file *file, uint64_t bytes);

/* Whether the file has nothing from `offset` on but a little white space or zero padding. */
bool nsd_input_ends_at(const nsd_gauge_file *file, uint64_t offset);

/* Each of these reads a value of a text header, which ends at a NUL, a line's end or a '<'. */

/* An extent or a count; 0 where `text` is NULL or anything else. */
unsigned nsd_stated_count(const char *text);

/* A plaquette or link trace; NaN where `text` is NULL, no number, or the placeholder 0. */
double nsd_stated_figure(const char *text);

/* A checksum in hexadecimal; if it cannot be parsed, all ones, which gives a mismatch. */
uint32_t nsd_stated_sum(const char *text);

static inline uint32_t nsd_load_32(const unsigned char *bytes, bool big_endian)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return big_endian ? be32toh(word) : le32toh(word);
}

static inline uint64_t nsd_load_64(const unsigned char *bytes, bool big_endian)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return big_endian ? be64toh(word) : le64toh(word);
}

static inline double nsd_load_float(const unsigned char *bytes, bool big_endian)
{
    const uint32_t word = nsd_load_32(bytes, big_endian);
    float real;
    memcpy(&real, &word, sizeof real);
    return real;
}

static inline double nsd_load_double(const unsigned char *bytes, bool big_endian)
{
    const uint64_t word = nsd_load_64(bytes, big_endian);
    double real;
    memcpy(&real, &word, sizeof real);
    return real;
}

#endif
