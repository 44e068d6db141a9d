#include "host/layer/stage.h"

#include <string.h>

cl_int nsd_layer_answer(const void *answer, size_t bytes, size_t room, void *value, size_t *needed)
{
    if (value && room < bytes)
        return CL_INVALID_VALUE;
    if (value && bytes)
        memcpy(value, answer, bytes);
    if (needed)
        *needed = bytes;
    return CL_SUCCESS;
}

void *nsd_layer_refuse(cl_int error, cl_int *code)
{
    if (code)
        *code = error;
    return NULL;
}
