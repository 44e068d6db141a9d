/* What the cases of `bench cache` share. */
#ifndef NSD_EXPERIMENTS_CACHE_SUITE_H
#define NSD_EXPERIMENTS_CACHE_SUITE_H

#include "bench/experiments/harness.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <nearside/cache.h>
#include <nearside/kernel.h>

#define MIB ((size_t)1 << 20)

enum {
    BLOCK_BYTES = 4096,
    CLUSTER_WORDS = 64
};

typedef struct {
    char chars[PATH_MAX];
} cache_path;

/* Both data files hold cache_word() of 0, 1, ..., and are written when first needed. */
typedef struct {
    bench_session *session;
    nsd_device *device;
    char *folder;
    size_t disk_bytes, ram_bytes; /* powers of two */
    cache_path disk, ram;
    int ram_descriptor;
    size_t lanes; /* as in cl/bench/cache/blocks.clh */
} cache_suite;

/* Random, but runs of neighbours share their low 16 bits. */
static inline uint64_t cache_word(uint64_t index)
{
    return nsd_mix(index) << 16 | (nsd_mix(~(index / CLUSTER_WORDS)) & 0xffff);
}

/* suite.c */

void cache_suite_release(cache_suite *suite);
cache_path cache_scratch(const cache_suite *suite, const char *name);
nsd_status cache_need_disk_file(cache_suite *suite);
nsd_status cache_need_ram_file(cache_suite *suite);

/* Writes stripe `index` of `count`, each of `bytes`, of the data. */
nsd_status cache_write_stripe(const char *path, size_t bytes, size_t stripe_bytes, unsigned index,
                              unsigned count);

/* A kernel of cl/bench/cache/plain.cl. */
nsd_status cache_plain_kernel(const cache_suite *suite, const char *name, cl_kernel *kernel);

typedef struct {
    double misses, requests, bytes, launches, live_launches, loads;
} cache_usage;

/* A cache with one array, and the kernel "paged" with that as its first argument. */
typedef struct {
    nsd_cache *cache;
    nsd_array *array;
    nsd_job *job;
    cache_usage last; /* of the latest iteration */
} cache_fixture;

nsd_status cache_fixture_create(const cache_suite *suite, nsd_cache_options options,
                                cache_fixture *fixture);

/* `kernel` is a file of cl/bench/cache, and `defines` may be NULL. */
nsd_status cache_fixture_build(const cache_suite *suite, const char *kernel, const char *defines,
                               cache_fixture *fixture);
void cache_fixture_destroy(cache_fixture *fixture);

/* A subject's `prepare`, for a context that begins with its fixture: empties the cache, if it has
 * one.
 */
nsd_status cache_fixture_empty(void *context);

/* Call these before and after an iteration to record its I/O. The second returns `status`. */
void cache_fixture_begin(cache_fixture *fixture);
nsd_status cache_fixture_end(cache_fixture *fixture, nsd_status status);

/* Adds the hit rate, IOPS and I/O amplification of an iteration that made `accesses` to elements,
 * which hold `needed_bytes`. */
void cache_annotate(json_t *row, const bench_subject *subject, const cache_fixture *fixture,
                    double accesses, double needed_bytes);

/* Admits a subject unless an earlier one has failed; for a chain of set-ups. */
#define CACHE_ADMIT(status, suite, subject, set_up)                                                \
    ((status) == NSD_OK ? bench_admit((suite)->session, subject, set_up) : (status))

/* host_reads.c. Both read the block that holds each word, and give the word. */

nsd_status cache_read_by_ring(int descriptor, unsigned depth, const uint64_t *indices, size_t count,
                              uint64_t *answers);
nsd_status cache_read_by_threads(int descriptor, const uint64_t *indices, size_t count,
                                 uint64_t *answers);

/* The cases. */

nsd_status cache_measure_random_reads(cache_suite *suite);
nsd_status cache_measure_misses(cache_suite *suite);
nsd_status cache_sweep_page_size(cache_suite *suite);
nsd_status cache_sweep_cache_size(cache_suite *suite);
nsd_status cache_measure_hits(cache_suite *suite);
nsd_status cache_sweep_stripes(cache_suite *suite);
nsd_status cache_measure_vector_add(cache_suite *suite);
nsd_status cache_measure_queries(cache_suite *suite);
nsd_status cache_sweep_selectivity(cache_suite *suite);
nsd_status cache_measure_gathers(cache_suite *suite);
nsd_status cache_measure_graphs(cache_suite *suite);

#endif
