/* Reads a USQCD propagator file byte by byte, with none of the library's format code. */
#ifndef NSD_TESTS_PLAIN_PROPAGATOR_H
#define NSD_TESTS_PLAIN_PROPAGATOR_H

#include "tests/lattice/plain_dslash.h"

typedef struct {
    site_spinor *sites; /* the whole lattice; zero outside the slices that were stored */
    unsigned slices;
    unsigned real_bytes;
} plain_spinors;

enum {
    MAX_PLAIN_PAIRS = 24
};

typedef struct {
    unsigned extent[4];
    char info[4096];
    unsigned pairs;
    /* In the file's order. A pair's column is 3 * spin + colour from its label, by which Chroma
     * places it. */
    plain_spinors source[MAX_PLAIN_PAIRS], solution[MAX_PLAIN_PAIRS];
    unsigned column[MAX_PLAIN_PAIRS];
} plain_propagator;

/* Fails the test on a wrong record, flag, size, checksum or version. */
plain_propagator read_propagator(const char *path);

/* MILC's reload_wprop_to_field() loops over colours and within them over spins, reads the next pair
 * each time, and wants it to have that label. This applies the rule from pair `first` on. */
void assert_milc_reads(const plain_propagator *propagator, unsigned first);

void free_propagator(plain_propagator *propagator);

#endif
