#include "host/managed/vm/svm_test.h"

#include "host/managed/vm/faults.h"
#include "host/managed/vm/storage.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGES = 3,
    ON_DEVICE = 1, /* what each copy is filled with */
    ON_HOST = 2
};

/* NVIDIA's driver sometimes copies up to 16 KiB with the CPU, which no test would reliably show. */
static const size_t min_page = 64 << 10;

static bool holds(const char *memory, size_t page_bytes, const char expected[PAGES])
{
    for (size_t i = 0; i < PAGES * page_bytes; i++)
        if (memory[i] != expected[i / page_bytes])
            return false;
    return true;
}

static bool set_protection(const nsd_storage *storage, int protection)
{
    return mprotect(storage->start, storage->bytes, protection) == 0;
}

/* Copies the first page to the device and the second to the host, and reads the device's copy. */
static bool exchange_pages(const nsd_storage *storage, cl_command_queue queue, char *device_copy)
{
    const size_t page_bytes = storage->bytes / PAGES;
    const nsd_ordering ordering = {.queue = queue};
    const char filling = ON_DEVICE;
    const bool enqueued =
        nsd_enqueue_svm_fill(storage->device, storage->start, storage->bytes, NSD_ARG(filling),
                             &ordering) == NSD_OK &&
        clFinish(queue) == CL_SUCCESS &&
        nsd_storage_copy(storage, NSD_DEVICE, 0, page_bytes, &ordering) == NSD_OK &&
        nsd_storage_copy(storage, NSD_HOST, page_bytes, page_bytes, &ordering) == NSD_OK &&
        clFinish(queue) == CL_SUCCESS && set_protection(storage, PROT_READ) &&
        nsd_enqueue_svm_copy(storage->device, storage->start, storage->bytes, device_copy, true,
                             &ordering) == NSD_OK;
    return clFinish(queue) == CL_SUCCESS && enqueued &&
           holds(device_copy, page_bytes, (const char[]){ON_HOST, ON_DEVICE, ON_DEVICE});
}

static const char exchanged_on_host[PAGES] = {ON_HOST, ON_DEVICE, ON_HOST};

static bool maps_work(const nsd_storage *storage, cl_command_queue queue, char *device_copy)
{
    if (!set_protection(storage, PROT_READ | PROT_WRITE))
        return false;
    memset(storage->start, ON_HOST, storage->bytes);
    nsd_tolerate_faults(storage->start, storage->bytes);
    const bool exchanged = set_protection(storage, PROT_NONE) &&
                           exchange_pages(storage, queue, device_copy) &&
                           holds(storage->start, storage->bytes / PAGES, exchanged_on_host);
    return !nsd_stop_tolerating_faults() && exchanged;
}

/* Nothing is protected while the driver may write. One that uses the allocation's addresses from
 * the CPU finds zeros there, or leaves its bytes in them. */
static bool copies_work(const nsd_storage *storage, cl_command_queue queue, char *device_copy)
{
    const size_t page_bytes = storage->bytes / PAGES;
    memset(storage->alias, ON_HOST, storage->bytes);
    return nsd_storage_map_zeros(storage) && exchange_pages(storage, queue, device_copy) &&
           holds(storage->alias, page_bytes, exchanged_on_host) &&
           holds(storage->start, page_bytes, (const char[PAGES]){0});
}

static bool passes(nsd_device *device, size_t bytes)
{
    nsd_storage storage = {0};
    cl_command_queue queue = NULL;
    char *device_copy = malloc(bytes);
    bool passed = device_copy && nsd_device_create_queue(device, &queue) == NSD_OK &&
                  nsd_storage_create(device, NSD_SEPARATE_COPIES, bytes, queue, &storage) == NSD_OK;
    passed = passed && (device->traits.svm_maps_by_dma ? maps_work : copies_work)(&storage, queue,
                                                                                  device_copy);
    nsd_storage_destroy(&storage);
    if (queue)
        clReleaseCommandQueue(queue);
    free(device_copy);
    return passed;
}

static size_t find_min_page(nsd_device *device)
{
    for (size_t bytes = min_page; bytes <= NSD_HUGE_PAGE_BYTES; bytes *= 2)
        if (passes(device, PAGES * bytes))
            return bytes;
    return 0;
}

/* The host uses the memory only through a pipe, where an access that would fault is an error. */
static bool sees_without_map(nsd_device *device, cl_command_queue queue, char *memory,
                             const int pipe_ends[2])
{
    const nsd_ordering ordering = {.queue = queue};
    const char sent = ON_HOST, filling = ON_DEVICE;
    char seen = 0;
    const bool enqueued =
        write(pipe_ends[1], &sent, 1) == 1 && read(pipe_ends[0], memory, 1) == 1 &&
        nsd_enqueue_svm_copy(device, memory, 1, &seen, true, &ordering) == NSD_OK &&
        nsd_enqueue_svm_fill(device, memory, 1, NSD_ARG(filling), &ordering) == NSD_OK;
    return clFinish(queue) == CL_SUCCESS && enqueued && seen == ON_HOST &&
           write(pipe_ends[1], memory, 1) == 1 && read(pipe_ends[0], &seen, 1) == 1 &&
           seen == ON_DEVICE;
}

static size_t count_copies(nsd_device *device)
{
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return 0;
    char *memory = clSVMAlloc(device->context, CL_MEM_READ_WRITE, min_page, 0);
    cl_command_queue queue = NULL;
    const bool shared = memory && nsd_device_create_queue(device, &queue) == NSD_OK &&
                        sees_without_map(device, queue, memory, pipe_ends);
    if (queue)
        clReleaseCommandQueue(queue);
    if (memory)
        clSVMFree(device->context, memory);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    return shared ? 1 : 2;
}

static size_t find_once(nsd_device *device, const void *key, size_t (*find)(nsd_device *device))
{
    const size_t *known = nsd_device_attached(device, key);
    if (known)
        return *known;
    const size_t found = find(device);
    size_t *verdict = malloc(sizeof *verdict);
    if (verdict) {
        *verdict = found;
        nsd_device_attach(device, key, verdict, free);
    }
    return found;
}

size_t nsd_svm_min_page(nsd_device *device)
{
    static const char key;
    return find_once(device, &key, find_min_page);
}

bool nsd_svm_has_one_copy(nsd_device *device)
{
    static const char key;
    return find_once(device, &key, count_copies) == 1;
}
