#include "host/managed/vm/svm_test.h"

#include "host/managed/vm/faults.h"
#include "host/managed/vm/storage.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

/* Copies the first page to the device and the second to the host, then checks both copies. */
static bool exchange_pages(const nsd_storage *storage, cl_command_queue queue, char *device_copy)
{
    const size_t page_bytes = storage->bytes / PAGES;
    const nsd_ordering ordering = {.queue = queue};
    const char filling = ON_DEVICE;
    if (!set_protection(storage, PROT_READ | PROT_WRITE))
        return false;
    memset(storage->start, ON_HOST, storage->bytes);
    const bool enqueued =
        set_protection(storage, PROT_NONE) &&
        nsd_enqueue_svm_fill(storage->device, storage->start, storage->bytes, NSD_ARG(filling),
                             &ordering) == NSD_OK &&
        clFinish(queue) == CL_SUCCESS &&
        nsd_storage_copy(storage, NSD_DEVICE, 0, page_bytes, &ordering) == NSD_OK &&
        nsd_storage_copy(storage, NSD_HOST, page_bytes, page_bytes, &ordering) == NSD_OK &&
        clFinish(queue) == CL_SUCCESS && set_protection(storage, PROT_READ) &&
        holds(storage->start, page_bytes, (const char[]){ON_HOST, ON_DEVICE, ON_HOST}) &&
        nsd_enqueue_svm_read(storage->device, storage->start, storage->bytes, device_copy,
                             &ordering) == NSD_OK;
    return clFinish(queue) == CL_SUCCESS && enqueued &&
           holds(device_copy, page_bytes, (const char[]){ON_HOST, ON_DEVICE, ON_DEVICE});
}

static bool passes(nsd_device *device, size_t bytes)
{
    nsd_storage storage = {0};
    cl_command_queue queue = NULL;
    char *device_copy = malloc(bytes);
    bool passed = device_copy && nsd_device_create_queue(device, &queue) == NSD_OK &&
                  nsd_storage_create(device, NSD_SEPARATE_COPIES, bytes, queue, &storage) == NSD_OK;
    if (passed) {
        nsd_tolerate_faults(storage.start, bytes);
        passed = exchange_pages(&storage, queue, device_copy);
        passed &= !nsd_stop_tolerating_faults();
    }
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

size_t nsd_svm_min_page(nsd_device *device)
{
    static const char verdict_key;
    const size_t *known = nsd_device_attached(device, &verdict_key);
    if (known)
        return *known;
    const size_t least = find_min_page(device);
    size_t *verdict = malloc(sizeof *verdict);
    if (verdict) {
        *verdict = least;
        nsd_device_attach(device, &verdict_key, verdict, free);
    }
    return least;
}
