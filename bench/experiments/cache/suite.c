#include "bench/experiments/cache/suite.h"

#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "io/cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 18
};

typedef struct {
    nsd_draft *file;
    size_t stripe_bytes;
    unsigned index, count;
} data_writer;

static nsd_status write_chunks(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const data_writer *to = context;
    uint64_t words[CHUNK_BYTES / sizeof(uint64_t)];
    for (size_t offset = begin * CHUNK_BYTES; offset < end * CHUNK_BYTES; offset += CHUNK_BYTES) {
        const size_t stripe = offset / to->stripe_bytes * to->count + to->index;
        const size_t first =
            (stripe * to->stripe_bytes + offset % to->stripe_bytes) / sizeof *words;
        for (size_t i = 0; i < NSD_COUNT_OF(words); i++)
            words[i] = cache_word(first + i);
        NSD_TRY(nsd_draft_write(to->file, offset, words, sizeof words));
    }
    return NSD_OK;
}

nsd_status cache_write_stripe(const char *path, size_t bytes, size_t stripe_bytes, unsigned index,
                              unsigned count)
{
    nsd_draft file;
    data_writer to = {&file, stripe_bytes, index, count};
    cli_progress("writing the data", -1);
    NSD_TRY(nsd_draft_begin(path, &file));
    const nsd_status status = nsd_parallel_for(bytes / CHUNK_BYTES, 16, write_chunks, &to);
    /* Drop the file from the system's page cache, in case the reader cannot use O_DIRECT. */
    if (fdatasync(file.descriptor) == 0)
        posix_fadvise(file.descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return nsd_draft_end(&file, status);
}

cache_path cache_scratch(const cache_suite *suite, const char *name)
{
    cache_path path;
    snprintf(path.chars, sizeof path.chars, "%s/%s", suite->folder, name);
    return path;
}

nsd_status cache_need_disk_file(cache_suite *suite)
{
    if (*suite->disk.chars)
        return NSD_OK;
    const cache_path path = cache_scratch(suite, "data");
    NSD_TRY(cache_write_stripe(path.chars, suite->disk_bytes, suite->disk_bytes, 0, 1));
    suite->disk = path;
    return NSD_OK;
}

nsd_status cache_need_ram_file(cache_suite *suite)
{
    if (*suite->ram.chars)
        return NSD_OK;
    NSD_REQUIRE(suite->ram_bytes <= nsd_host_bytes_available() / 2, NSD_OUT_OF_MEMORY,
                "a file of %s does not fit in RAM", nsd_bytes_label(suite->ram_bytes).chars);
    if (suite->ram_descriptor < 0)
        suite->ram_descriptor = memfd_create("nearside", MFD_CLOEXEC);
    NSD_REQUIRE(suite->ram_descriptor >= 0, NSD_UNSUPPORTED, "cannot make a file in RAM: %s",
                strerror(errno));
    nsd_draft file = {.descriptor = suite->ram_descriptor, .path = "the file in RAM"};
    data_writer to = {&file, suite->ram_bytes, 0, 1};
    NSD_TRY(nsd_parallel_for(suite->ram_bytes / CHUNK_BYTES, 16, write_chunks, &to));
    snprintf(suite->ram.chars, sizeof suite->ram.chars, "/proc/self/fd/%d", suite->ram_descriptor);
    return NSD_OK;
}

void cache_suite_release(cache_suite *suite)
{
    if (suite->ram_descriptor >= 0)
        close(suite->ram_descriptor);
    nsd_scratch_folder_remove(suite->folder);
}

nsd_status cache_plain_kernel(const cache_suite *suite, const char *name, cl_kernel *kernel)
{
    char options[32];
    snprintf(options, sizeof options, "-DLANES=%zu", suite->lanes);
    return nsd_kernel_build(suite->device, "#include <nearside/bench/cache/plain.cl>", options,
                            name, kernel);
}

nsd_status cache_fixture_create(const cache_suite *suite, nsd_cache_options options,
                                cache_fixture *fixture)
{
    options.size = sizeof options;
    return nsd_cache_create(suite->device, &options, &fixture->cache);
}

nsd_status cache_fixture_build(const cache_suite *suite, const char *kernel, const char *defines,
                               cache_fixture *fixture)
{
    char source[96], build_options[64];
    snprintf(source, sizeof source, "#include <nearside/bench/cache/%s.cl>", kernel);
    snprintf(build_options, sizeof build_options, "-DLANES=%zu %s", suite->lanes,
             defines ? defines : "");
    const nsd_job_options options = {.size = sizeof options,
                                     .build_options = build_options,
                                     .state_bytes = 16,
                                     .most_parked = 1 << 24};
    NSD_TRY(nsd_cache_create_job(fixture->cache, source, "paged", &options, &fixture->job));
    return nsd_job_set_array(fixture->job, 0, fixture->array);
}

void cache_fixture_destroy(cache_fixture *fixture)
{
    nsd_job_destroy(fixture->job);
    nsd_cache_destroy(fixture->cache);
}

nsd_status cache_fixture_empty(void *context)
{
    const cache_fixture *fixture = context;
    return fixture->array ? nsd_array_evict(fixture->array) : NSD_OK;
}

static cache_usage usage_since(const cache_fixture *fixture, cache_usage start)
{
    const nsd_cache_info *info = nsd_cache_get_info(fixture->cache);
    return (cache_usage){(double)info->pages->misses - start.misses,
                         (double)(info->reads + info->writes) - start.requests,
                         (double)(info->bytes_read + info->bytes_written) - start.bytes,
                         (double)info->pages->launches - start.launches,
                         (double)info->live_launches - start.live_launches,
                         (double)info->pages->pages_loaded - start.loads};
}

void cache_fixture_begin(cache_fixture *fixture)
{
    fixture->last = usage_since(fixture, (cache_usage){0});
}

nsd_status cache_fixture_end(cache_fixture *fixture, nsd_status status)
{
    fixture->last = usage_since(fixture, fixture->last);
    return status;
}

void cache_annotate(json_t *row, const bench_subject *subject, const cache_fixture *fixture,
                    double accesses, double needed_bytes)
{
    if (subject->skipped)
        return;
    const nsd_cache_info *info = nsd_cache_get_info(fixture->cache);
    const nsd_array_info *array = nsd_array_get_info(fixture->array);
    const double hit_rate = fmax(0, 1 - fixture->last.misses / accesses);
    const double iops = fixture->last.requests / subject->seconds;
    const double amplification = fixture->last.bytes / needed_bytes;
    json_object_update_new(
        row, json_pack("{s:f, s:f, s:f, s:I, s:I, s:I, s:I, s:s, s:b, s:b, s:s?}", "hit_rate",
                       hit_rate, "iops", iops, "amplification", amplification, "launches",
                       (json_int_t)fixture->last.launches, "live_launches",
                       (json_int_t)fixture->last.live_launches, "cache_bytes",
                       (json_int_t)info->bytes, "page_bytes", (json_int_t)info->page_bytes, "mode",
                       nsd_paging_mode_name(info->mode), "io_uring", array->io_uring, "direct",
                       array->direct, "fallback", array->fallback));
    json_object_set_new(
        row, "remark",
        json_sprintf(
            "%.0f of %.0f launches live, hit rate %.4g%%, %.0f IOPS, amplification %.2f%s%s",
            fixture->last.live_launches, fixture->last.launches, 100 * hit_rate, iops,
            amplification, array->fallback ? "; plain reads: " : "",
            array->fallback ? array->fallback : ""));
}
