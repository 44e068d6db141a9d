/* Double-buffered tiling by hand, the baseline for data that does not fit. Two threads take turns
 * at the tiles: each reads one with direct I/O into pinned memory, copies it to the device, runs a
 * kernel and writes any result. Where host and device share memory, nothing is copied. */
#ifndef NSD_EXPERIMENTS_CACHE_TILES_H
#define NSD_EXPERIMENTS_CACHE_TILES_H

#include "bench/experiments/cache/suite.h"
#include "host/paging/area.h"
#include "io/cache/file.h"

#include <pthread.h>

enum {
    TILE_PARAMETERS = 5 /* as in cl/bench/cache/plain.cl */
};

/* Set the first part, and start the rest from zeros. */
typedef struct {
    const char *kernel_name, *input_path;
    const char *output_path; /* NULL, or the file that gets one more stream */
    size_t inputs;           /* streams, which follow each other in the input */
    const char *second_path; /* NULL, or the file of the streams after the first */
    uint64_t stream_bytes;
    size_t memory_bytes; /* on the device, for both buffers */
    size_t item_bytes;   /* of a stream, for each work-item; or 0, and then: */
    size_t items;        /* for each tile */

    nsd_device *device;
    cl_kernel kernel;
    nsd_file input, second, output;
    size_t tile_bytes;
    nsd_area buffers[2];
    pthread_mutex_t launching;
} tiling;

/* Call tiling_destroy() even if this fails. */
nsd_status tiling_create(const cache_suite *suite, tiling *tiles);
void tiling_destroy(tiling *tiles);

/* Goes over all tiles once, and flushes any output. */
nsd_status tiling_run(tiling *tiles);

/* Launches the kernel on any buffer that holds `bytes` from `offset` of the streams. */
nsd_status tiling_launch(tiling *tiles, cl_mem memory, size_t skew, uint64_t offset, size_t bytes);

#endif
