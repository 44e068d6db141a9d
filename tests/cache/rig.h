/* A cache with one array over scratch files, and the host's model of the array's words. */
#ifndef NSD_TESTS_CACHE_RIG_H
#define NSD_TESTS_CACHE_RIG_H

#include "tests/paging/model.h"

#include <nearside/cache.h>

#define PAGE ((size_t)4096)
#define PAGE_WORDS (PAGE / sizeof(uint32_t))

enum {
    MAX_FILES = 4
};

typedef struct {
    nsd_cache_options cache;
    nsd_array_options array;
    size_t bytes;   /* of the array */
    unsigned files; /* default 1; with more, set the stripe */
} rig_plan;

typedef struct {
    nsd_device *device;
    nsd_paging_mode mode;
    rig_plan plan;
    test_path paths[MAX_FILES];
    nsd_cache *cache;
    nsd_array *array;
    job_driver with;
    char *stored;    /* the model of the files, */
    uint32_t *model; /* and the array within it */
} rig;

/* Unless the array is to be created, the files start with pattern_at(). */
rig *set_up(void **state, rig_plan plan);

/* Of 16 frames and `pages` pages. */
rig *set_up_small(void **state, size_t pages, nsd_array_access access);

/* Only the cache and the job. */
rig *set_up_cache(void **state, nsd_cache_options options);
int tear_down(void **state);

void open_array(rig *r, const char *path, nsd_array_options options);

/* Both use the first word of `count` pages from `first`, `stride` apart, and follow the model. */
nsd_status read_pages(const rig *r, size_t first, size_t count, size_t stride);
nsd_status write_pages(const rig *r, size_t first, size_t count, uint32_t value);

/* Reads the files without the library. Their lengths must match too. */
void assert_files_match_model(const rig *r);

#define TEST(name) cmocka_unit_test_setup_teardown(name, use_rig, tear_down)
int use_rig(void **state);

/* For main(). */
int run_in_both_modes(const struct CMUnitTest *tests, size_t count);

#endif
