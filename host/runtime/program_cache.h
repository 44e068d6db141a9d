/* Compiled programs on disk. An entry holds its whole key and a checksum, so a damaged, foreign or
 * colliding one is a miss. Nothing here fails: without a cache, programs are compiled each time. */
#ifndef NSD_RUNTIME_PROGRAM_CACHE_H
#define NSD_RUNTIME_PROGRAM_CACHE_H

#include "host/runtime/files.h"

#include <nearside/device.h>

/* The file for `key`, which holds all that determines the compiler's output. False without a cache.
 */
bool nsd_program_cache_path(const char *key, char path[PATH_MAX]);

/* A program that is ready for clBuildProgram(), or NULL. */
cl_program nsd_program_cache_load(const nsd_device *device, const char *path, const char *key);

void nsd_program_cache_store(const char *path, const char *key, cl_program program);

#endif
