/* LIME records as QIO writes them, appended to a growing text. */
#ifndef NSD_IO_GAUGE_LIME_WRITE_H
#define NSD_IO_GAUGE_LIME_WRITE_H

#include "io/gauge/file.h"

enum {
    NSD_WITHIN_MESSAGE = 0,
    NSD_BEGINS_MESSAGE = 0x8000,
    NSD_ENDS_MESSAGE = 0x4000
};

#define NSD_XML "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

/* For a record whose `bytes`, a multiple of 8, the caller writes. */
void nsd_lime_add_header(nsd_text *out, unsigned flags, const char *type, uint64_t bytes);

/* A whole record of text. */
void nsd_lime_add_record(nsd_text *out, unsigned flags, const char *type, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The record that opens a SciDAC file, and the one that ends each of its fields. */
void nsd_lime_add_lattice(nsd_text *out, const unsigned extent[4]);
void nsd_lime_add_checksum(nsd_text *out, nsd_sums sums);

#endif
