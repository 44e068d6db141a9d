/* The header of a .npy file. */
#include "io/cache/npy.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nsd_file file;
    nsd_npy_header header = {0};
    nsd_array_info info = {0};
    ENSURE(nsd_file_open(as_file("a.npy", data, size), false, 0, &file) == NSD_OK);
    if (accepted(nsd_npy_read_header(&file, &header, &info))) {
        ENSURE(info.offset <= size && info.bytes <= size - info.offset);
        ENSURE(info.dimensions == 0 || info.bytes == info.shape[0] * info.row_bytes);
    }
    free(header.descr);
    nsd_file_close(&file);
    return 0;
}
