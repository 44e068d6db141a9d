/* The header of numpy's .npy files, in versions 1 to 3. */
#ifndef NSD_CACHE_NPY_H
#define NSD_CACHE_NPY_H

#include "io/cache/file.h"

#include <nearside/cache.h>

enum {
    NSD_NPY_MAX_DIMENSIONS = 64 /* as in numpy */
};

/* What an array's info points to. The owner frees `descr`, after a failure too. */
typedef struct {
    char *descr;
    uint64_t shape[NSD_NPY_MAX_DIMENSIONS];
} nsd_npy_header;

/* Sets the offset and the bytes in `info`, and its members for .npy files. */
nsd_status nsd_npy_read_header(const nsd_file *file, nsd_npy_header *header, nsd_array_info *info);

#endif
