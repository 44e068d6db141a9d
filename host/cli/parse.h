/* Option values as people type them. Each function names `option` in its message, and leaves its
 * result alone when `text` is NULL, so a default can be set beforehand. */
#ifndef NSD_CLI_PARSE_H
#define NSD_CLI_PARSE_H

#include <nearside/status.h>

#include <stdint.h>

/* Four positive numbers: "32x32x32x64", "32,32,32,64", "32.32.32.64", "32^3x64" or "8^4". */
nsd_status parse_extent(const char *option, const char *text, unsigned extent[4]);

nsd_status parse_count(const char *option, const char *text, uint64_t min, uint64_t max,
                       uint64_t *count);

/* Bytes: "4096", "4k", "512M", "1.5 GB" or "2GiB", in any case. Every unit is a power of 1024. */
nsd_status parse_size(const char *option, const char *text, uint64_t *bytes);

/* `count` finite numbers, between commas or spaces: "0.125", "1e-10", "1d-10", "1/3" or "10k". */
nsd_status parse_reals(const char *option, const char *text, unsigned count, double *reals);

/* The position of `text`, in any case, among `choices`: "auto|off|sides". */
nsd_status parse_choice(const char *option, const char *text, const char *choices, unsigned *index);

#endif
