/* Raising and passing on errors; <nearside/status.h> states the convention. */
#ifndef NSD_RUNTIME_ERROR_H
#define NSD_RUNTIME_ERROR_H

#include "host/runtime/dispatch.h"

enum {
    NSD_MESSAGE_BYTES = 1024
};

#define NSD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The arguments may include nsd_last_error(), to add context to it. */
void nsd_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records the message and evaluates to `status`. */
#define NSD_FAIL(status, ...) (nsd_set_error(__VA_ARGS__), (status))

#define NSD_REQUIRE(condition, status, ...)                                                        \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return NSD_FAIL(status, __VA_ARGS__);                                                  \
    } while (0)

#define NSD_TRY(call)                                                                              \
    do {                                                                                           \
        const nsd_status tried_ = (call);                                                          \
        if (tried_ != NSD_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

#define NSD_REQUIRE_GIVEN(condition)                                                               \
    NSD_REQUIRE(condition, NSD_BAD_ARGUMENT, "%s was given a NULL argument", __func__)

#define NSD_REQUIRE_MEMORY(pointer) NSD_REQUIRE(pointer, NSD_OUT_OF_MEMORY, "out of host memory")

/* Keeps the first failure of several, for later or for another thread. It starts as {0}. */
typedef struct {
    nsd_status status;
    char message[NSD_MESSAGE_BYTES];
} nsd_failure;

void nsd_failure_note(nsd_failure *failure, nsd_status status);

/* Returns the status, with its message as the calling thread's, and forgets it. */
nsd_status nsd_failure_take(nsd_failure *failure);

void nsd_set_opencl_error(cl_int code, const char *doing);

/* The status of an OpenCL call; `doing` completes "cannot ...". */
static inline nsd_status nsd_opencl(cl_int code, const char *doing)
{
    if (code == CL_SUCCESS)
        return NSD_OK;
    nsd_set_opencl_error(code, doing);
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return NSD_OUT_OF_MEMORY;
    return NSD_DEVICE_ERROR;
}

/* Copies a caller's option struct, which may be NULL, older or newer, over a zeroed one of ours. */
nsd_status nsd_take_options(void *ours, size_t our_size, const void *theirs);

#endif
