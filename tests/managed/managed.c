#include "tests/managed/managed.h"

#include "host/runtime/commands.h"
#include "host/runtime/system.h"

static const char source[] =
    "__kernel void add(__global uint *words, uint count, uint amount) {"
    "    if (get_global_id(0) < count)"
    "        words[get_global_id(0)] += amount;"
    "}"
    "__kernel void sum(const __global uint *words, uint count, __global uint *total) {"
    "    uint own = 0;"
    "    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))"
    "        own += words[i];"
    "    atomic_add(total, own);"
    "}";

test_array make_array_with(nsd_device *device, size_t pages, nsd_managed_options options)
{
    const size_t page_bytes = options.page_bytes ? options.page_bytes : 64 << 10;
    test_array array = {.device = device, .bytes = pages * page_bytes};
    assert_ok(nsd_managed_alloc(device, array.bytes, &options, &array.start));
    const nsd_managed_info *info = nsd_managed_get_info(array.start);
    assert_that(info, "a fresh allocation has no info");
    array.words = array.start;
    array.page_bytes = info->page_bytes;
    array.page_words = info->page_bytes / sizeof *array.words;
    array.maps = info->maps;
    return array;
}

test_array make_array(nsd_device *device, size_t pages, bool never_map)
{
    skip_unless(nsd_device_get_info(device)->coarse_svm, "the device has no shared virtual memory");
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.separate_copies = true;
    options.never_map = never_map;
    test_array array = make_array_with(device, pages, options);
    const bool separate = nsd_managed_get_info(array.start)->kind != NSD_SHARED_MEMORY;
    if (!separate)
        free_array(&array);
    skip_unless(separate, "the device keeps no copy of its own");
    return array;
}

test_array make_paged_array(nsd_device *device, size_t pages, bool never_map,
                            const faulting *kernel)
{
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.paged_only = true;
    options.never_map = never_map;
    test_array array = make_array_with(device, pages, options);
    array.faulting = kernel;
    assert_ok(nsd_managed_job_set_array(kernel->job, 0, array.start));
    return array;
}

void free_array(test_array *array)
{
    assert_ok(nsd_managed_free(array->start));
}

static void *unpooled[32];

int open_pooling_device(void **state)
{
    open_test_device(state);
    const nsd_managed_options options = {.size = sizeof options, .paged_only = true};
    for (size_t i = 0; i < NSD_COUNT_OF(unpooled); i++)
        assert_ok(nsd_managed_alloc(*state, 1, &options, &unpooled[i]));
    return 0;
}

int close_pooling_device(void **state)
{
    for (size_t i = 0; i < NSD_COUNT_OF(unpooled); i++)
        assert_ok(nsd_managed_free(unpooled[i]));
    return close_test_device(state);
}

volatile uint32_t *page_of(const test_array *array, size_t page)
{
    return array->words + page * array->page_words;
}

void *address_of(const test_array *array, size_t page)
{
    return (char *)array->start + page * array->page_bytes;
}

size_t pages_that(const test_array *array, nsd_page_property property)
{
    size_t pages;
    assert_ok(nsd_managed_query(array->start, array->bytes, property, &pages));
    return pages;
}

bool page_is(const test_array *array, size_t page, nsd_page_property property)
{
    size_t pages;
    assert_ok(nsd_managed_query(address_of(array, page), 1, property, &pages));
    return pages == 1;
}

uint64_t gained(test_array *array, nsd_managed_counter counter)
{
    const uint64_t before = array->counted[counter];
    assert_ok(nsd_managed_count(array->start, counter, &array->counted[counter]));
    return array->counted[counter] - before;
}

void forget_counts(test_array *array)
{
    /* A query waits for a prefetch into a cache, so the counters then include it. */
    pages_that(array, NSD_PAGES_IN_RANGE);
    for (nsd_managed_counter counter = 0; counter < NSD_COUNT_OF(array->counted); counter++)
        gained(array, counter);
}

void advise_all(const test_array *array, nsd_advice advice, nsd_location location)
{
    assert_ok(nsd_managed_advise(array->start, array->bytes, advice, location));
}

void prefetch_all(const test_array *array, nsd_location to)
{
    assert_ok(nsd_managed_prefetch(array->device, array->start, array->bytes, to));
}

void fill_on_host(test_array *array)
{
    assert_ok(nsd_managed_hold(array->start, array->bytes, NSD_MANAGED_READ_WRITE));
    for (size_t i = 0; i < array->bytes / sizeof *array->words; i++)
        array->words[i] = (uint32_t)i;
    assert_ok(nsd_managed_release(array->start, array->bytes));
    forget_counts(array);
}

static cl_kernel kernel_over(nsd_device *device, const char *name, const volatile uint32_t *words,
                             size_t count, nsd_arg last)
{
    cl_kernel kernel;
    const cl_uint narrow = (cl_uint)count;
    assert_ok(nsd_kernel_build(device, source, NULL, name, &kernel));
    assert_ok(nsd_managed_set_arg(kernel, 0, (const void *)words));
    assert_ok(nsd_set_args(kernel, 1, (const nsd_arg[]){NSD_ARG(narrow), last}, 2));
    return kernel;
}

cl_kernel adding_kernel(nsd_device *device, volatile uint32_t *words, size_t count, uint32_t amount)
{
    return kernel_over(device, "add", words, count, NSD_ARG(amount));
}

void add_on_device(nsd_device *device, volatile uint32_t *words, size_t count, uint32_t amount)
{
    cl_kernel kernel = adding_kernel(device, words, count, amount);
    const nsd_managed_use use = {(const void *)words, count * sizeof *words,
                                 NSD_MANAGED_READ_WRITE};
    assert_ok(
        nsd_managed_launch(device, kernel, nsd_divide_up(count, TEST_GROUP), TEST_GROUP, &use, 1));
    clReleaseKernel(kernel);
}

void add_to_range(const test_array *array, size_t first, size_t count, uint32_t amount)
{
    uint32_t sum;
    if (array->faulting)
        assert_ok(run_faulting(array->faulting, array->start, first, count, true, amount, &sum));
    else
        add_on_device(array->device, array->words + first, count, amount);
}

void add_to_all(const test_array *array, uint32_t amount)
{
    add_to_range(array, 0, array->bytes / sizeof *array->words, amount);
}

uint32_t sum_on_device(nsd_device *device, const volatile uint32_t *words, size_t count)
{
    uint32_t sum;
    nsd_buffer *total;
    assert_ok(nsd_buffer_create(device, sizeof sum, &total));
    cl_mem memory = nsd_buffer_mem(total);
    cl_kernel kernel = kernel_over(device, "sum", words, count, NSD_ARG(memory));
    const nsd_managed_use use = {(const void *)words, count * sizeof *words, NSD_MANAGED_READ};
    assert_ok(nsd_managed_launch(device, kernel, 4, TEST_GROUP, &use, 1));
    assert_ok(nsd_buffer_read(total, 0, sizeof sum, &sum));
    clReleaseKernel(kernel);
    nsd_buffer_destroy(total);
    return sum;
}

uint32_t sum_range(const test_array *array, size_t first, size_t count)
{
    uint32_t sum;
    if (!array->faulting)
        return sum_on_device(array->device, array->words + first, count);
    assert_ok(run_faulting(array->faulting, array->start, first, count, false, 0, &sum));
    return sum;
}

uint32_t sum_all(const test_array *array)
{
    return sum_range(array, 0, array->bytes / sizeof *array->words);
}

uint32_t expected_sum(const test_array *array, uint32_t added)
{
    const uint64_t count = array->bytes / sizeof *array->words;
    return (uint32_t)(count * (count - 1) / 2 + count * added);
}
