/* USQCD's propagator files, of the type that holds pairs of a source and its solution. Every call
 * that returns a status is collective, and gives all ranks the same one. */
#ifndef NSD_IO_GAUGE_PROPAGATOR_FILE_H
#define NSD_IO_GAUGE_PROPAGATOR_FILE_H

#include "io/gauge/shared_draft.h"

#include <nearside/lattice.h>

/* Where the records of one pair lie in the draft. */
typedef struct {
    size_t position; /* in the finished file: by repeat of its spin and colour, colour, then spin */
    uint64_t offset, bytes;
} nsd_usqcd_pair;

typedef struct {
    /* Set by the caller. */
    const nsd_comm *comm;
    unsigned extent[4];
    nsd_box box;
    unsigned real_bytes; /* 4 or 8 */
    /* Set here, and zero at first. */
    nsd_shared_draft draft;
    uint64_t head_bytes, bytes; /* of the opening records, and of the draft */
    uint64_t next;              /* where the next field goes */
    nsd_usqcd_pair *pairs;
    size_t pair_count;
    size_t repeats[12]; /* of each colour and spin */
} nsd_usqcd_file;

typedef struct {
    const double *reals; /* the rank's box, [site][spin][colour] */
    bool is_source;
    unsigned spin, colour;    /* of the source */
    unsigned first_t, last_t; /* the slices to store */
} nsd_usqcd_field;

/* `info` is free text for the file's XML. */
nsd_status nsd_usqcd_begin(nsd_usqcd_file *file, const char *path, const char *info);

/* Takes a source and then its solution, for spins and colours in any order. */
nsd_status nsd_usqcd_append(nsd_usqcd_file *file, const nsd_usqcd_field *field);

/* Puts the pairs in order and gives the file its name. On failure removes it. */
nsd_status nsd_usqcd_end(nsd_usqcd_file *file);

/* Removes a file that has begun and not ended. Not collective, and keeps nsd_last_error(). */
void nsd_usqcd_abandon(nsd_usqcd_file *file);

#endif
