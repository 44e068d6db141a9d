#include "host/check/stores.h"

#include "host/paging/check.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "io/cache/file.h"

#include <nearside/cache.h>
#include <nearside/managed.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES = 4,
    FILE_PAGE_BYTES = 4096,
    FILE_TASKS = 3000,
    MANAGED_TASKS = 40000
};

typedef struct {
    nsd_device *device;
    char *folder;
    char *written;
    nsd_cache *cache;
    nsd_job *job;
    uint32_t words[3 * FILE_TASKS];
} file_check;

typedef struct {
    nsd_device *device;
    nsd_managed_cache *cache;
    nsd_managed_job *job;
    void *words;
} managed_check;

static nsd_status page_through_file(void *context)
{
    file_check *check = context;
    const nsd_cache_options options = {.size = sizeof options,
                                       .bytes = (size_t)FRAMES * FILE_PAGE_BYTES,
                                       .page_bytes = FILE_PAGE_BYTES};
    const nsd_array_options writable = {.size = sizeof writable, .access = NSD_READ_WRITE};
    char path[PATH_MAX];
    nsd_array *array;
    size_t bytes;
    NSD_TRY(nsd_scratch_folder_create(&check->folder));
    snprintf(path, sizeof path, "%s/words", check->folder);
    nsd_paging_check_fill(check->words, FILE_TASKS);
    NSD_TRY(nsd_write_file(path, check->words, sizeof check->words));
    NSD_TRY(nsd_cache_create(check->device, &options, &check->cache));
    NSD_TRY(nsd_array_open(check->cache, path, &writable, &array));
    NSD_TRY(nsd_cache_create_job(check->cache, NSD_PAGING_CHECK_SOURCE, NSD_PAGING_CHECK_KERNEL,
                                 NULL, &check->job));
    NSD_TRY(nsd_job_set_array(check->job, 0, array));
    NSD_TRY(nsd_cache_run(check->cache, check->job, FILE_TASKS, NULL));
    NSD_TRY(nsd_array_close(array));
    NSD_TRY(nsd_read_file(path, sizeof check->words, &check->written, &bytes));
    NSD_REQUIRE(bytes == sizeof check->words, NSD_IO_ERROR, "%s has shrunk", path);
    return nsd_paging_check_verify((const uint32_t *)check->written, FILE_TASKS);
}

nsd_status nsd_check_file_cache(nsd_device *device)
{
    file_check check = {.device = device};
    const nsd_status status = nsd_self_check_run(device, "the page cache", NSD_PAGING_CHECK_SOURCE,
                                                 page_through_file, &check);
    nsd_job_destroy(check.job);
    nsd_cache_destroy(check.cache);
    nsd_scratch_folder_remove(check.folder);
    free(check.written);
    return status;
}

/* The host's own accesses fault too. */
static nsd_status page_through_memory(void *context)
{
    managed_check *check = context;
    NSD_TRY(
        nsd_managed_alloc(check->device, sizeof(uint32_t[3 * MANAGED_TASKS]), NULL, &check->words));
    nsd_paging_check_fill(check->words, MANAGED_TASKS);
    const size_t page_bytes = nsd_managed_get_info(check->words)->page_bytes;
    const nsd_managed_cache_options options = {.size = sizeof options, .page_bytes = page_bytes};
    NSD_TRY(nsd_managed_cache_create(check->device, FRAMES * page_bytes, &options, &check->cache));
    NSD_TRY(nsd_managed_job_create(check->cache, NSD_PAGING_CHECK_SOURCE, NSD_PAGING_CHECK_KERNEL,
                                   NULL, &check->job));
    NSD_TRY(nsd_managed_job_set_array(check->job, 0, check->words));
    NSD_TRY(nsd_managed_job_run(check->job, MANAGED_TASKS, NULL));
    return nsd_paging_check_verify(check->words, MANAGED_TASKS);
}

nsd_status nsd_check_managed_cache(nsd_device *device)
{
    managed_check check = {.device = device};
    const nsd_status status = nsd_self_check_run(
        device, "the managed cache", NSD_PAGING_CHECK_SOURCE, page_through_memory, &check);
    nsd_managed_job_destroy(check.job);
    nsd_managed_cache_destroy(check.cache);
    nsd_managed_free(check.words);
    return status;
}
