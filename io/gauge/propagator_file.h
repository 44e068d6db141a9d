/* USQCD's propagator files, of the type that holds pairs of a source and its solution. Every call
 * is collective, and gives all ranks the same status. */
#ifndef NSD_IO_GAUGE_PROPAGATOR_FILE_H
#define NSD_IO_GAUGE_PROPAGATOR_FILE_H

#include "host/runtime/files.h"

#include <nearside/lattice.h>

typedef struct {
    /* Set by the caller. */
    const nsd_comm *comm;
    unsigned extent[4];
    nsd_box box;
    unsigned real_bytes; /* 4 or 8 */
    /* Set here. */
    nsd_draft draft;
    uint64_t bytes;
} nsd_usqcd_file;

typedef struct {
    const double *reals; /* the rank's box, [site][spin][colour] */
    bool is_source;
    unsigned spin, colour;    /* of the source */
    unsigned first_t, last_t; /* the slices to store */
} nsd_usqcd_field;

/* `info` is free text for the file's XML. */
nsd_status nsd_usqcd_begin(nsd_usqcd_file *file, const char *path, const char *info);
nsd_status nsd_usqcd_append(nsd_usqcd_file *file, const nsd_usqcd_field *field);

/* Gives the file its name. */
nsd_status nsd_usqcd_end(nsd_usqcd_file *file);

/* Removes a file that has begun and not ended. Not collective, and keeps nsd_last_error(). */
void nsd_usqcd_abandon(nsd_usqcd_file *file);

#endif
