/* Arrays of words in managed memory, and two unmodified kernels to use on them. */
#ifndef NSD_TESTS_MANAGED_H
#define NSD_TESTS_MANAGED_H

#include "tests/managed/faulting.h"

typedef struct {
    nsd_device *device;
    volatile uint32_t *words; /* so that each access in a test is one access */
    void *start;
    size_t bytes, page_bytes, page_words;
    bool maps;
    const faulting *faulting; /* if set, runs the array's device operations instead */
    uint64_t counted[NSD_MANAGED_BYTES_TO_HOST + 1];
} test_array;

/* Has separate copies. Skips the test without SVM, and on an integrated GPU, which has one copy. */
test_array make_array(nsd_device *device, size_t pages, bool never_map);

/* The array has `pages` of the size that the options ask for, or fewer and larger ones. */
test_array make_array_with(nsd_device *device, size_t pages, nsd_managed_options options);
test_array make_paged_array(nsd_device *device, size_t pages, bool never_map,
                            const faulting *kernel);
void free_array(test_array *array);

/* Group fixtures that also keep enough small allocations alive for all others to be pooled. */
int open_pooling_device(void **state);
int close_pooling_device(void **state);

volatile uint32_t *page_of(const test_array *array, size_t page);
void *address_of(const test_array *array, size_t page);

/* Pages with the property: in all of the array, and in one page of it. */
size_t pages_that(const test_array *array, nsd_page_property property);
bool page_is(const test_array *array, size_t page, nsd_page_property property);

/* What a counter has gained since this was last asked of it, or since forget_counts(). */
uint64_t gained(test_array *array, nsd_managed_counter counter);
void forget_counts(test_array *array);

void advise_all(const test_array *array, nsd_advice advice, nsd_location location);
void prefetch_all(const test_array *array, nsd_location to);

/* Sets word i to i, without a fault. */
void fill_on_host(test_array *array);

/* Adds `amount` to each of `count` words, and returns at once. */
void add_on_device(nsd_device *device, volatile uint32_t *words, size_t count, uint32_t amount);
void add_to_range(const test_array *array, size_t first, size_t count, uint32_t amount);
void add_to_all(const test_array *array, uint32_t amount);

/* These only read the words, and wait for the result. */
uint32_t sum_on_device(nsd_device *device, const volatile uint32_t *words, size_t count);
uint32_t sum_range(const test_array *array, size_t first, size_t count);
uint32_t sum_all(const test_array *array);

/* The sum of an array that holds i + `added` in word i. */
uint32_t expected_sum(const test_array *array, uint32_t added);

/* The kernel that add_on_device() launches in groups of TEST_GROUP, with its arguments set. */
cl_kernel adding_kernel(nsd_device *device, volatile uint32_t *words, size_t count,
                        uint32_t amount);

enum {
    TEST_GROUP = 64
};

#endif
