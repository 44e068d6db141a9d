#include "host/runtime/buffer.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>

struct nsd_buffer {
    nsd_device *device;
    cl_mem memory;
    size_t bytes;
};

uint64_t nsd_device_bytes_in_use(const nsd_device *device)
{
    return atomic_load(&device->bytes_in_use);
}

uint64_t nsd_device_peak_bytes(const nsd_device *device)
{
    return atomic_load(&device->peak_bytes);
}

static uint64_t bytes_free(const nsd_device *device, uint64_t wanted)
{
    /* A CPU driver would overcommit, and the system would later kill the process. */
    const bool ask_host = device->info.shares_host_memory && wanted >= (uint64_t)16 << 20;
    uint64_t least = ask_host ? nsd_host_bytes_available() : UINT64_MAX;
    do {
        const uint64_t budget = device->info.memory_bytes;
        least = nsd_min(least, budget - nsd_min(budget, nsd_device_bytes_in_use(device)));
        device = device->parent;
    } while (device);
    return least;
}

nsd_status nsd_device_require_room(const nsd_device *device, uint64_t total, uint64_t largest,
                                   const char *purpose)
{
    const uint64_t available = bytes_free(device, total);
    NSD_REQUIRE(total <= available, NSD_OUT_OF_MEMORY, "%s needs %s of memory and %s has %s free",
                purpose, nsd_bytes_label(total).chars, device->info.name,
                nsd_bytes_label(available).chars);
    NSD_REQUIRE(largest <= device->info.max_buffer_bytes, NSD_OUT_OF_MEMORY,
                "%s needs %s in one buffer and %s allows %s", purpose,
                nsd_bytes_label(largest).chars, device->info.name,
                nsd_bytes_label(device->info.max_buffer_bytes).chars);
    return NSD_OK;
}

void nsd_device_charge(nsd_device *device, uint64_t bytes)
{
    for (; device; device = device->parent) {
        const uint64_t now = atomic_fetch_add(&device->bytes_in_use, bytes) + bytes;
        uint64_t peak = atomic_load(&device->peak_bytes);
        while (peak < now && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, now))
            continue;
    }
}

void nsd_device_refund(nsd_device *device, uint64_t bytes)
{
    for (; device; device = device->parent)
        atomic_fetch_sub(&device->bytes_in_use, bytes);
}

static void CL_CALLBACK free_storage(cl_mem memory, void *storage)
{
    (void)memory;
    free(storage);
}

/* A CPU driver allocates in small pages, whose TLB misses slow a stencil down. */
static cl_mem create_in_huge_pages(cl_context context, size_t bytes, cl_int *code)
{
    void *storage;
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (nsd_host_allocate(bytes, "a buffer", &storage) != NSD_OK)
        return NULL;
    cl_mem memory = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, storage, code);
    if (memory)
        *code = clSetMemObjectDestructorCallback(memory, free_storage, storage);
    if (*code == CL_SUCCESS)
        return memory;
    if (memory)
        clReleaseMemObject(memory);
    free(storage);
    return NULL;
}

static cl_mem create_memory(const nsd_device *device, size_t bytes, cl_int *code)
{
    if (device->traits.on_host && bytes >= NSD_HUGE_PAGE_BYTES)
        return create_in_huge_pages(device->context, bytes, code);
    return clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, code);
}

/* Drivers allocate on first use; filling makes a shortage show here, not in some later launch. */
static nsd_status allocate_zeros(nsd_buffer *buffer)
{
    static const cl_uint4 zeros;
    const size_t padded = nsd_divide_up(buffer->bytes, sizeof zeros) * sizeof zeros;
    cl_int code;
    buffer->memory = create_memory(buffer->device, padded, &code);
    NSD_TRY(nsd_opencl(code, "allocate device memory"));
    NSD_TRY(nsd_enqueue_fill(buffer->device, buffer->memory, 0, padded, NSD_ARG(zeros), NULL));
    return nsd_opencl(clFinish(buffer->device->queue), "allocate device memory");
}

static nsd_status keep_if_ready(nsd_status status, nsd_buffer **buffer)
{
    if (status != NSD_OK) {
        nsd_buffer_destroy(*buffer);
        *buffer = NULL;
    }
    return status;
}

nsd_status nsd_buffer_create(nsd_device *device, size_t bytes, nsd_buffer **buffer)
{
    NSD_REQUIRE_GIVEN(buffer);
    *buffer = NULL;
    NSD_REQUIRE_GIVEN(device);
    NSD_REQUIRE(bytes > 0, NSD_BAD_ARGUMENT, "a buffer cannot be empty");
    NSD_TRY(nsd_device_require_room(device, bytes, bytes, "a buffer"));
    *buffer = malloc(sizeof **buffer);
    NSD_REQUIRE_MEMORY(*buffer);
    **buffer = (nsd_buffer){.device = nsd_device_retain(device), .bytes = bytes};
    nsd_device_charge(device, bytes);
    return keep_if_ready(allocate_zeros(*buffer), buffer);
}

nsd_status nsd_buffer_create_from(nsd_device *device, size_t bytes, const void *from,
                                  nsd_buffer **buffer)
{
    NSD_TRY(nsd_buffer_create(device, bytes, buffer));
    return keep_if_ready(nsd_buffer_write(*buffer, 0, bytes, from), buffer);
}

void nsd_buffer_destroy(nsd_buffer *buffer)
{
    if (!buffer)
        return;
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    nsd_device_refund(buffer->device, buffer->bytes);
    nsd_device_close(buffer->device);
    free(buffer);
}

cl_mem nsd_buffer_mem(const nsd_buffer *buffer)
{
    return buffer ? buffer->memory : NULL;
}

size_t nsd_buffer_size(const nsd_buffer *buffer)
{
    return buffer->bytes;
}

nsd_device *nsd_buffer_device(const nsd_buffer *buffer)
{
    return buffer->device;
}

static nsd_status require_inside(const nsd_buffer *buffer, size_t offset, size_t bytes)
{
    NSD_REQUIRE(offset <= buffer->bytes && bytes <= buffer->bytes - offset, NSD_BAD_ARGUMENT,
                "%zu bytes at offset %zu do not fit a buffer of %zu", bytes, offset, buffer->bytes);
    return NSD_OK;
}

nsd_status nsd_buffer_write(nsd_buffer *buffer, size_t offset, size_t bytes, const void *from)
{
    NSD_REQUIRE_GIVEN(buffer && from);
    NSD_TRY(require_inside(buffer, offset, bytes));
    if (bytes > 0)
        NSD_TRY(nsd_enqueue_write(buffer->device, buffer->memory, offset, bytes, from, NULL));
    return nsd_device_finish(buffer->device);
}

nsd_status nsd_buffer_read(const nsd_buffer *buffer, size_t offset, size_t bytes, void *to)
{
    NSD_REQUIRE_GIVEN(buffer && to);
    NSD_TRY(require_inside(buffer, offset, bytes));
    if (bytes > 0)
        NSD_TRY(nsd_enqueue_read(buffer->device, buffer->memory, offset, bytes, to, NULL));
    return nsd_device_finish(buffer->device);
}
