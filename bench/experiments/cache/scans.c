/* Sums over a whole array: when every page is a hit, and from a file in stripes. */
#include "bench/experiments/cache/suite.h"
#include "host/runtime/commands.h"
#include "io/cache/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    STRIPE_BYTES = 1 << 18,
    MAX_STRIPES = 4
};

typedef struct {
    cache_fixture fixture;
    const cache_suite *suite;
    size_t bytes, tasks;
    nsd_buffer *sums;
    uint32_t *host_sums;
    nsd_buffer *plain;
    cl_kernel kernel;
} scan;

static nsd_status scan_paged(scan *own)
{
    cache_fixture_begin(&own->fixture);
    return cache_fixture_end(&own->fixture,
                             nsd_cache_run(own->fixture.cache, own->fixture.job, own->tasks, NULL));
}

static nsd_status run_scan(void *context, size_t iterations)
{
    scan *own = context;
    nsd_device *device = own->suite->device;
    const size_t group_size = own->suite->lanes > 1 ? 256 : 64;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->kernel
                    ? nsd_kernel_launch(device, own->kernel, own->tasks / group_size, group_size)
                    : scan_paged(own));
    return nsd_device_finish(device);
}

static nsd_status reset_scan(void *context)
{
    const scan *own = context;
    memset(own->host_sums, 0, own->tasks * sizeof(uint32_t));
    return nsd_buffer_write(own->sums, 0, own->tasks * sizeof(uint32_t), own->host_sums);
}

static nsd_status check_tasks(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const scan *own = context;
    const size_t lanes = own->suite->lanes, block_words = BLOCK_BYTES / sizeof(uint64_t);
    for (size_t task = begin; task < end; task++) {
        uint64_t sum = 0;
        for (size_t pair = task % lanes * 2; pair < block_words; pair += 2 * lanes)
            for (size_t half = 0; half < 2; half++) {
                const uint64_t word = cache_word(task / lanes * block_words + pair + half);
                sum += word + (word >> 32);
            }
        NSD_REQUIRE(own->host_sums[task] == (uint32_t)sum, NSD_BAD_DATA,
                    "the sum of task %zu is wrong", task);
    }
    return NSD_OK;
}

static nsd_status check_scan(void *context)
{
    scan *own = context;
    NSD_TRY(nsd_buffer_read(own->sums, 0, own->tasks * sizeof(uint32_t), own->host_sums));
    return nsd_parallel_for(own->tasks, 1024, check_tasks, own);
}

static void destroy_scan(void *context)
{
    scan *own = context;
    cache_fixture_destroy(&own->fixture);
    nsd_release_kernel(own->kernel);
    nsd_buffer_destroy(own->plain);
    nsd_buffer_destroy(own->sums);
    free(own->host_sums);
    free(own);
}

static nsd_status begin_subject(const cache_suite *suite, size_t bytes, bench_subject *subject)
{
    scan *own = calloc(1, sizeof *own);
    *subject = (bench_subject){.context = own,
                               .run = run_scan,
                               .reset = reset_scan,
                               .check = check_scan,
                               .destroy = destroy_scan,
                               .work = (double)bytes};
    NSD_REQUIRE_MEMORY(own);
    *own = (scan){.suite = suite, .bytes = bytes, .tasks = bytes / BLOCK_BYTES * suite->lanes};
    NSD_TRY(nsd_host_allocate(own->tasks * sizeof(uint32_t), "sums", (void **)&own->host_sums));
    return nsd_buffer_create(suite->device, own->tasks * sizeof(uint32_t), &own->sums);
}

static nsd_status upload(const nsd_file *file, nsd_buffer *buffer, void *chunk, size_t chunk_bytes)
{
    for (size_t offset = 0; offset < file->bytes; offset += chunk_bytes) {
        NSD_TRY(nsd_file_read(file, offset, chunk_bytes, chunk));
        NSD_TRY(nsd_buffer_write(buffer, offset, chunk_bytes, chunk));
    }
    return NSD_OK;
}

static nsd_status set_up_plain(cache_suite *suite, bench_subject *subject)
{
    NSD_TRY(begin_subject(suite, suite->ram_bytes, subject));
    scan *own = subject->context;
    strcpy(subject->name, "a plain buffer");
    NSD_TRY(cache_need_ram_file(suite));
    NSD_TRY(nsd_buffer_create(suite->device, own->bytes, &own->plain));
    const nsd_file file = {
        .path = suite->ram.chars, .plain = suite->ram_descriptor, .bytes = own->bytes};
    NSD_TRY(
        upload(&file, own->plain, own->host_sums, nsd_min(own->tasks * sizeof(uint32_t), 4 * MIB)));
    NSD_TRY(cache_plain_kernel(suite, "sum_blocks", &own->kernel));
    cl_mem words = nsd_buffer_mem(own->plain), sums = nsd_buffer_mem(own->sums);
    return NSD_SET_ARGS(own->kernel, NSD_ARG(words), NSD_ARG(sums));
}

static nsd_status set_up_hits(cache_suite *suite, const char *defines, bench_subject *subject)
{
    NSD_TRY(begin_subject(suite, suite->ram_bytes, subject));
    scan *own = subject->context;
    NSD_TRY(cache_need_ram_file(suite));
    NSD_TRY(cache_fixture_create(suite, (nsd_cache_options){.bytes = own->bytes}, &own->fixture));
    NSD_TRY(nsd_array_open(own->fixture.cache, suite->ram.chars, NULL, &own->fixture.array));
    NSD_TRY(nsd_array_prefetch(own->fixture.array, 0, own->bytes));
    NSD_TRY(cache_fixture_build(suite, "scan", defines, &own->fixture));
    return nsd_job_set_buffer(own->fixture.job, 1, own->sums);
}

static json_t *add_row(cache_suite *suite, const char *name, const bench_subject *subject,
                       const bench_subject *baseline)
{
    const scan *own = subject->context;
    json_t *row = bench_add_row(suite->session, name, bench_gigabytes, subject, baseline);
    if (own)
        cache_annotate(row, subject, &own->fixture, subject->work / sizeof(cl_uint4),
                       subject->work);
    return row;
}

nsd_status cache_measure_hits(cache_suite *suite)
{
    static const struct {
        const char *name, *defines;
    } ways[] = {{"cache/hit", NULL}, {"cache/hit/by-index", "-DBY_INDEX"}};
    const size_t count = NSD_COUNT_OF(ways);
    if (!bench_wants(suite->session, ways[count - 1].name))
        return NSD_OK;
    bench_subject all[NSD_COUNT_OF(ways) + 1] = {0};
    nsd_status status = CACHE_ADMIT(NSD_OK, suite, &all[count], set_up_plain(suite, &all[count]));
    for (size_t i = 0; i < count; i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up_hits(suite, ways[i].defines, &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, ways[0].name, all, count + 1);
    for (size_t i = 0; i < count && status == NSD_OK; i++)
        add_row(suite, ways[i].name, &all[i], &all[count]);
    bench_release(all, count + 1);
    return status;
}

static nsd_status set_up_striped(const cache_suite *suite, unsigned count, bench_subject *subject)
{
    const size_t bytes = suite->disk_bytes / 8;
    const nsd_array_options options = {.size = sizeof options, .stripe_bytes = STRIPE_BYTES};
    cache_path paths[MAX_STRIPES];
    const char *names[MAX_STRIPES];
    NSD_TRY(begin_subject(suite, bytes, subject));
    scan *own = subject->context;
    subject->prepare = cache_fixture_empty;
    subject->iterations = 1;
    strcpy(subject->name, "one file");
    for (unsigned i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "stripe-%u-of-%u", i, count);
        paths[i] = cache_scratch(suite, name);
        names[i] = paths[i].chars;
        NSD_TRY(cache_write_stripe(names[i], bytes / count, STRIPE_BYTES, i, count));
    }
    NSD_TRY(cache_fixture_create(suite, (nsd_cache_options){.bytes = bytes / 2}, &own->fixture));
    NSD_TRY(
        nsd_array_open_striped(own->fixture.cache, names, count, &options, &own->fixture.array));
    NSD_TRY(cache_fixture_build(suite, "scan", NULL, &own->fixture));
    return nsd_job_set_buffer(own->fixture.job, 1, own->sums);
}

nsd_status cache_sweep_stripes(cache_suite *suite)
{
    static const char *const names[] = {"cache/stripes/1", "cache/stripes/2", "cache/stripes/4"};
    if (!bench_wants(suite->session, "cache/stripes"))
        return NSD_OK;
    bench_subject all[NSD_COUNT_OF(names)] = {0};
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < NSD_COUNT_OF(all); i++)
        status = CACHE_ADMIT(status, suite, &all[i], set_up_striped(suite, 1U << i, &all[i]));
    if (status == NSD_OK)
        status = bench_measure(suite->session, "cache/stripes", all, NSD_COUNT_OF(all));
    for (unsigned i = 0; i < NSD_COUNT_OF(all) && status == NSD_OK; i++)
        json_object_set_new(add_row(suite, names[i], &all[i], &all[0]), "stripes",
                            json_integer(1 << i));
    bench_release(all, NSD_COUNT_OF(all));
    return status;
}
