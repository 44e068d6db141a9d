/* What the played device says of itself. */
#include "tests/shim/inside.h"

#include <stdlib.h>
#include <string.h>

shim_limits shim_played;

void shim_play(shim_limits limits)
{
    const shim_card_facts *card = &shim_cards[limits.card];
    shim_played = limits;
    shim_played.no_fp64 |= limits.card && !card->fp64;
    if (!limits.group_size)
        shim_played.group_size = card->group_size;
}

static size_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

static shim_card card_in(const char *variable)
{
    const char *key = getenv(variable);
    for (shim_card card = SHIM_REAL_DEVICE + 1; key && card < SHIM_CARDS; card++)
        if (strcmp(key, shim_cards[card].key) == 0)
            return card;
    if (key && *key)
        abort();
    return SHIM_REAL_DEVICE;
}

__attribute__((constructor)) static void read_environment(void)
{
    shim_play((shim_limits){.no_fp64 = number_in("SHIM_NO_FP64"),
                            .no_svm = number_in("SHIM_NO_SVM"),
                            .no_sub_devices = number_in("SHIM_NO_SUB_DEVICES"),
                            .buffer_bytes = number_in("SHIM_BUFFER_BYTES"),
                            .group_size = number_in("SHIM_GROUP_SIZE"),
                            .card = card_in("SHIM_CARD")});
}

/* Lowers a size_t or a cl_ulong to `limit`, unless that is 0. */
static void lower(void *answer, size_t limit)
{
    size_t value;
    memcpy(&value, answer, sizeof value);
    if (limit && limit < value)
        memcpy(answer, &limit, sizeof limit);
}

static void narrow(cl_device_info key, void *answer)
{
    if (key == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        lower(answer, shim_played.buffer_bytes);
    if (key == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        lower(answer, shim_played.group_size);
    if (key == CL_DEVICE_DOUBLE_FP_CONFIG && shim_played.no_fp64)
        memset(answer, 0, sizeof(cl_device_fp_config));
    if (key == CL_DEVICE_PARTITION_MAX_SUB_DEVICES && shim_played.no_sub_devices)
        memset(answer, 0, sizeof(cl_uint));
    /* Under another driver's name, no program that was built with doubles is found in a cache. */
    if (key == CL_DRIVER_VERSION && shim_played.no_fp64)
        *(char *)answer = '~';
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t size, void *value,
                       size_t *size_ret)
{
    /* OpenCL 1.2 does not have this query. */
    if (key == CL_DEVICE_SVM_CAPABILITIES && shim_played.no_svm)
        return CL_INVALID_VALUE;
    cl_int code;
    if (!shim_card_answers(device, key, size, value, size_ret, &code))
        code = REAL(clGetDeviceInfo)(device, key, size, value, size_ret);
    if (code == CL_SUCCESS && value)
        narrow(key, value);
    return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t size, void *value,
                                size_t *size_ret)
{
    const cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, key, size, value, size_ret);
    if (code == CL_SUCCESS && value && key == CL_KERNEL_WORK_GROUP_SIZE)
        lower(value, shim_played.group_size);
    return code;
}
