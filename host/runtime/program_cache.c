#include "host/runtime/program_cache.h"

#include "host/runtime/cache_folder.h"
#include "host/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MAX_ENTRY_BYTES = 256 << 20
};

/* The key and the binary follow. The tag's last character is the format's version. */
typedef struct {
    char tag[8];
    uint64_t key_bytes;
    uint64_t binary_bytes;
    uint64_t binary_crc;
} entry_header;

static entry_header header_for(const char *key, const unsigned char *binary, size_t bytes)
{
    return (entry_header){
        {'N', 'S', 'D', 'P', 'R', 'O', 'G', '1'}, strlen(key), bytes, crc32_z(0, binary, bytes)};
}

bool nsd_program_cache_path(const char *key, char path[PATH_MAX])
{
    const unsigned char *bytes = (const unsigned char *)key;
    char name[64];
    snprintf(name, sizeof name, "%08lx%08lx.program", crc32_z(0, bytes, strlen(key)),
             adler32_z(1, bytes, strlen(key)));
    return nsd_cache_path(name, path);
}

static cl_program program_from_entry(const nsd_device *device, const char *key, const char *entry,
                                     size_t entry_bytes)
{
    const size_t binary_offset = sizeof(entry_header) + strlen(key);
    if (entry_bytes <= binary_offset)
        return NULL;
    const unsigned char *binary = (const unsigned char *)entry + binary_offset;
    const size_t bytes = entry_bytes - binary_offset;
    const entry_header expected = header_for(key, binary, bytes);
    if (memcmp(entry, &expected, sizeof expected) != 0 ||
        memcmp(entry + sizeof expected, key, expected.key_bytes) != 0)
        return NULL;
    return clCreateProgramWithBinary(device->context, 1, &device->id, &bytes, &binary, NULL, NULL);
}

cl_program nsd_program_cache_load(const nsd_device *device, const char *path, const char *key)
{
    char *entry;
    size_t bytes;
    if (nsd_read_file(path, MAX_ENTRY_BYTES, &entry, &bytes) != NSD_OK)
        return NULL;
    cl_program program = program_from_entry(device, key, entry, bytes);
    free(entry);
    return program;
}

void nsd_program_cache_store(const char *path, const char *key, cl_program program)
{
    /* This fails for a caller's context of several devices, whose programs are not kept. */
    size_t bytes = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) || !bytes)
        return;
    const size_t binary_offset = sizeof(entry_header) + strlen(key);
    unsigned char *entry = malloc(binary_offset + bytes);
    if (!entry)
        return;
    unsigned char *binary = entry + binary_offset;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) ==
        CL_SUCCESS) {
        const entry_header header = header_for(key, binary, bytes);
        memcpy(entry, &header, sizeof header);
        memcpy(entry + sizeof header, key, header.key_bytes);
        nsd_write_file(path, entry, binary_offset + bytes);
    }
    free(entry);
}
