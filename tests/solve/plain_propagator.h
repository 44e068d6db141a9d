/* Reads a USQCD propagator file byte by byte, with none of the library's format code. */
#ifndef NSD_TESTS_PLAIN_PROPAGATOR_H
#define NSD_TESTS_PLAIN_PROPAGATOR_H

#include "tests/lattice/plain_dslash.h"

typedef struct {
    site_spinor *sites; /* the whole lattice; zero outside the slices that were stored */
    unsigned slices;
    unsigned real_bytes;
} plain_spinors;

typedef struct {
    unsigned extent[4];
    char info[4096];
    unsigned pairs;
    plain_spinors source[12], solution[12];
} plain_propagator;

/* Fails the test on a wrong record, flag, size, checksum, or order of spins and colours. */
plain_propagator read_propagator(const char *path);
void free_propagator(plain_propagator *propagator);

#endif
