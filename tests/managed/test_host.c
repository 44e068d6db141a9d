/* One pointer, as the host sees it. */
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "tests/managed/managed.h"

#include <nearside/measure.h>

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

static void sequential_faults_widen_and_scattered_ones_do_not(void **state)
{
    test_array a = make_array(*state, 256, false);
    fill_on_host(&a);
    add_to_all(&a, 1);
    for (size_t page = 0; page < 256; page += 3)
        assert_int_equal(*page_of(&a, page), page * a.page_words + 1);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 86);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), 86 * a.page_bytes);

    add_to_all(&a, 1);
    for (size_t i = 0; i < 256 * a.page_words; i++)
        assert_that(a.words[i] == i + 2, "word %zu is %u", i, a.words[i]);
    assert_in_range(gained(&a, NSD_MANAGED_HOST_FAULTS), 2, 6);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), a.bytes);
    free_array(&a);
}

static void reads_of_most_of_a_block_bring_the_rest(void **state)
{
    test_array a = make_array(*state, 8, false);
    add_to_all(&a, 1);
    assert_int_equal(*page_of(&a, 3) + *page_of(&a, 2), 2);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_HOST), 2);
    assert_int_equal(*page_of(&a, 1), 1);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_HOST), 4);
    free_array(&a);
}

static void a_launch_moves_only_what_the_host_changed(void **state)
{
    test_array a = make_array(*state, 32, false);
    fill_on_host(&a);
    add_to_all(&a, 0);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_DEVICE), a.bytes);
    for (size_t page = 0; page < 32; page++)
        assert_int_equal(*page_of(&a, page), page * a.page_words);
    *page_of(&a, 7) += 10;
    *page_of(&a, 20) += 5;
    assert_int_equal(sum_all(&a), expected_sum(&a, 0) + 15);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_DEVICE), 2 * a.page_bytes);
    free_array(&a);
}

/* A launch skips the pages that the previous launch left ready. */
static void a_repeated_launch_sees_the_hints_given_since(void **state)
{
    test_array a = make_array(*state, 4, false);
    fill_on_host(&a);
    advise_all(&a, NSD_ACCESSED_BY, NSD_DEVICE);
    add_to_all(&a, 1);
    prefetch_all(&a, NSD_DEVICE);
    add_to_all(&a, 1);
    assert_int_equal(a.words[0], 2);

    prefetch_all(&a, NSD_HOST);
    assert_int_equal(*page_of(&a, 3), 3 * a.page_words + 2);
    add_to_all(&a, 1);
    assert_ok(nsd_managed_unadvise(a.start, a.bytes, NSD_ACCESSED_BY, NSD_DEVICE));
    add_to_all(&a, 1);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_DEVICE), 4);
    assert_int_equal(a.words[0], 4);
    free_array(&a);
}

typedef struct node {
    struct node *next;
    cl_ulong value;
} node;

static const char list_source[] =
    "typedef struct node { __global struct node *next; ulong value; } node;"
    "__kernel void prefix_sums(__global node *at) {"
    "    for (ulong sum = 0, steps = 0; at && steps < 100000; at = at->next, steps++)"
    "        at->value = sum += at->value;"
    "}";

static cl_int enqueue_one_item(cl_command_queue queue, cl_kernel kernel, void *context)
{
    const size_t one[2] = {1, 1};
    ++*(int *)context;
    return clEnqueueNDRangeKernel(queue, kernel, 2, NULL, one, one, 0, NULL, NULL);
}

static void walk_list(nsd_device *device, bool separate_copies)
{
    const size_t nodes = 5000, stride = 1237;
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.separate_copies = separate_copies;
    test_array pools[2] = {make_array_with(device, 4, options),
                           make_array_with(device, 4, options)};
    node *head = NULL;
    for (size_t i = nodes; i > 0; i--) {
        node *fresh = (node *)pools[i % 2].start + i * stride % (pools[0].bytes / sizeof(node));
        *fresh = (node){head, i};
        head = fresh;
    }
    cl_kernel kernel;
    int launches = 0;
    assert_ok(nsd_kernel_build(device, list_source, NULL, "prefix_sums", &kernel));
    assert_ok(nsd_managed_set_arg(kernel, 0, head));
    assert_ok(nsd_managed_enqueue(device, kernel, NULL, 0, enqueue_one_item, &launches));
    assert_ok(nsd_device_finish(device));
    size_t walked = 0;
    for (const node *at = head; at; at = at->next, walked++)
        assert_int_equal(at->value, (walked + 1) * (walked + 2) / 2);
    assert_int_equal(walked, nodes);
    assert_int_equal(launches, 1);
    clReleaseKernel(kernel);
    free_array(&pools[0]);
    free_array(&pools[1]);
}

static void a_kernel_walks_a_list_that_the_host_built(void **state)
{
    skip_unless(nsd_device_get_info(*state)->coarse_svm, "the device has no shared virtual memory");
    walk_list(*state, true);
    walk_list(*state, false);
}

static void shared_memory_is_never_copied(void **state)
{
    test_array a = make_array_with(*state, 4, (nsd_managed_options)NSD_MANAGED_OPTIONS_INIT);
    const bool shared = nsd_managed_get_info(a.start)->kind == NSD_SHARED_MEMORY;
    if (!shared)
        free_array(&a);
    skip_unless(shared, "the device keeps a copy of its own");
    const uint64_t sent = nsd_count_total(NSD_COUNT_BYTES_TO_DEVICE);
    a.words[9] = 1;
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    prefetch_all(&a, NSD_DEVICE);
    add_to_all(&a, 2);
    assert_ok(nsd_device_finish(a.device));
    assert_int_equal(a.words[9], 3);
    assert_int_equal(nsd_count_total(NSD_COUNT_BYTES_TO_DEVICE), sent);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 0);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_HOST), 4);
    free_array(&a);
}

static void a_held_range_is_safe_for_system_calls(void **state)
{
    test_array a = make_array(*state, 4, false);
    const int file = open(scratch_path("held").chars, O_RDWR | O_CREAT, 0600);
    fill_on_host(&a);
    add_to_all(&a, 5);
    assert_int_equal(pwrite(file, a.start, a.bytes, 0), -1);
    assert_int_equal(errno, EFAULT);
    assert_ok(nsd_managed_hold(a.start, a.bytes, NSD_MANAGED_READ));
    prefetch_all(&a, NSD_DEVICE);
    assert_int_equal(pages_that(&a, NSD_PAGES_HELD), 4);
    assert_int_equal(pwrite(file, a.start, a.bytes, 0), a.bytes);

    cl_kernel kernel = adding_kernel(a.device, a.words, 1, 1);
    assert_fails(nsd_managed_launch(a.device, kernel, 1, TEST_GROUP, NULL, 0), NSD_BAD_ARGUMENT,
                 "held");
    clReleaseKernel(kernel);
    assert_fails(nsd_managed_free(a.start), NSD_BAD_ARGUMENT, "held");
    assert_ok(nsd_managed_release(a.start, a.bytes));
    assert_fails(nsd_managed_release(a.start, a.bytes), NSD_BAD_ARGUMENT, "not held");

    add_to_all(&a, 1);
    assert_ok(nsd_managed_hold(a.start, a.bytes, NSD_MANAGED_READ_WRITE));
    assert_int_equal(pread(file, a.start, a.bytes, 0), a.bytes);
    assert_ok(nsd_managed_release(a.start, a.bytes));
    assert_int_equal(sum_all(&a), expected_sum(&a, 5));
    close(file);
    free_array(&a);
}

static void a_prefetch_returns_at_once_and_keeps_its_place_in_the_queue(void **state)
{
    test_array a = make_array(*state, 16, false), other = make_array(*state, 1, false);
    fill_on_host(&a);
    add_to_all(&a, 1);
    add_to_all(&other, 9);
    assert_int_equal(other.words[0], 9);
    cl_event gate = clCreateUserEvent(nsd_device_context(a.device), NULL), after;
    cl_command_queue queue = nsd_device_queue(a.device);
    assert_int_equal(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL), CL_SUCCESS);
    prefetch_all(&a, NSD_HOST);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 0, NULL, &after), CL_SUCCESS);

    /* Faults on other allocations are served, while a system call shows that this one is in
     * transit. */
    other.words[1] = 1;
    const int file = open(scratch_path("gated").chars, O_RDWR | O_CREAT, 0600);
    assert_int_equal(pwrite(file, a.start, 4, 0), -1);
    close(file);
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_ok(nsd_await_event(&after));
    assert_int_equal(*page_of(&a, 15), 15 * a.page_words + 1);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 0);
    clReleaseEvent(gate);
    free_array(&a);
    free_array(&other);
}

static void arguments_and_answers_may_be_in_managed_memory(void **state)
{
    test_array a = make_array(*state, 4, false);
    nsd_managed_use *use = address_of(&a, 2);
    *use = (nsd_managed_use){a.start, 4, NSD_MANAGED_READ_WRITE};
    prefetch_all(&a, NSD_DEVICE);
    cl_kernel kernel = adding_kernel(a.device, a.words, 1, 6);
    assert_ok(nsd_managed_launch(a.device, kernel, 1, TEST_GROUP, use, 1));
    size_t *answer = address_of(&a, 3);
    assert_ok(nsd_managed_query(a.start, a.bytes, NSD_PAGES_IN_RANGE, answer));
    assert_int_equal(*answer, 4);
    assert_int_equal(a.words[0], 6);
    clReleaseKernel(kernel);
    free_array(&a);
}

static void bad_requests_are_refused(void **state)
{
    test_array a = make_array(*state, 2, false);
    size_t pages;
    void *pointer;
    char *start = a.start;
    nsd_managed_options odd = NSD_MANAGED_OPTIONS_INIT;
    odd.page_bytes = 5000;
    assert_fails(nsd_managed_alloc(a.device, 0, NULL, &pointer), NSD_BAD_ARGUMENT, "empty");
    assert_fails(nsd_managed_alloc(a.device, SIZE_MAX, NULL, &pointer), NSD_OUT_OF_MEMORY, "host");
    assert_fails(nsd_managed_alloc(a.device, 1, &odd, &pointer), NSD_BAD_ARGUMENT, "power of two");
    assert_fails(nsd_managed_prefetch(a.device, start + 1, a.bytes, NSD_HOST), NSD_BAD_ARGUMENT,
                 "do not fit");
    assert_fails(nsd_managed_prefetch(a.device, start + 1, SIZE_MAX, NSD_HOST), NSD_BAD_ARGUMENT,
                 "do not fit");
    assert_fails(nsd_managed_prefetch(a.device, start, 1, 0), NSD_BAD_ARGUMENT, "no location");
    assert_fails(nsd_managed_advise(&pages, 1, NSD_READ_MOSTLY, NSD_HOST), NSD_BAD_ARGUMENT,
                 "not in managed memory");
    assert_fails(nsd_managed_advise(start, 1, 7, NSD_HOST), NSD_BAD_ARGUMENT, "advice");
    assert_fails(nsd_managed_hold(start, 0, NSD_MANAGED_READ), NSD_BAD_ARGUMENT, "empty");
    assert_fails(nsd_managed_query(start, 1, 99, &pages), NSD_BAD_ARGUMENT, "property");
    assert_fails(nsd_managed_free(start + 4), NSD_BAD_ARGUMENT, "not a managed allocation");
    assert_ok(nsd_managed_free(NULL));
    free_array(&a);
    assert_null(nsd_managed_get_info(start));
    assert_fails(nsd_managed_free(start), NSD_BAD_ARGUMENT, "already free");
    assert_int_equal(nsd_device_bytes_in_use(a.device), 0);
}

static json_int_t last_total(const json_t *events, const char *name)
{
    json_int_t total = -1;
    size_t index;
    const json_t *event;
    json_array_foreach (events, index, event)
        if (strcmp(json_string_value(json_object_get(event, "name")), name) == 0)
            total = json_integer_value(json_object_get(json_object_get(event, "args"), "total"));
    return total;
}

static void counters_appear_in_regions_and_traces(void **state)
{
    test_array a = make_array(*state, 4, false);
    add_to_all(&a, 1);
    nsd_region *region;
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.counters = "managed_host_faults,managed_bytes_to_host";
    options.skip_energy = true;
    assert_ok(nsd_trace_begin());
    assert_ok(nsd_region_begin(a.device, &options, &region));
    assert_int_equal(*page_of(&a, 0) + *page_of(&a, 2), 2);
    assert_ok(nsd_region_end(region));
    assert_ok(nsd_trace_end(scratch_path("trace.json").chars));
    assert_near(nsd_region_find(region, "managed_host_faults")->value, 2, 0);
    assert_near(nsd_region_find(region, "managed_bytes_to_host")->value, 2 * (double)a.page_bytes,
                0);

    json_t *trace = json_load_file(scratch_path("trace.json").chars, 0, NULL);
    const json_t *events = json_object_get(trace, "traceEvents");
    assert_int_equal(last_total(events, "managed_host_faults"),
                     nsd_count_total(NSD_COUNT_MANAGED_HOST_FAULTS));
    assert_int_not_equal(last_total(events, "read fault"), -1);
    assert_int_not_equal(last_total(events, "copy to host"), -1);
    json_decref(trace);
    nsd_region_destroy(region);
    free_array(&a);
}

static void a_launch_by_the_caller_and_its_waits_are_counted_and_traced(void **state)
{
    test_array a = make_array(*state, 4, false);
    fill_on_host(&a);
    cl_kernel kernel = adding_kernel(a.device, a.words, 1, 5);
    int enqueued = 0;
    const uint64_t launches = nsd_count_total(NSD_COUNT_LAUNCHES);
    const uint64_t commands = nsd_count_total(NSD_COUNT_COMMANDS);
    assert_ok(nsd_trace_begin());
    assert_ok(nsd_managed_enqueue(a.device, kernel, NULL, 0, enqueue_one_item, &enqueued));
    assert_int_equal(a.words[0], 5);
    assert_ok(nsd_trace_end(scratch_path("enqueue.json").chars));
    assert_int_equal(nsd_count_total(NSD_COUNT_LAUNCHES) - launches, enqueued);
    /* The launch and a copy each way, all in one queue. */
    assert_int_equal(nsd_count_total(NSD_COUNT_COMMANDS) - commands, 3);

    json_t *trace = json_load_file(scratch_path("enqueue.json").chars, 0, NULL);
    const json_t *events = json_object_get(trace, "traceEvents");
    assert_int_not_equal(last_total(events, "launch by the caller"), -1);
    if (a.device->traits.on_host) /* Not every driver times its markers. */
        assert_int_not_equal(last_total(events, "add"), -1);
    json_decref(trace);
    clReleaseKernel(kernel);
    free_array(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sequential_faults_widen_and_scattered_ones_do_not),
        cmocka_unit_test(reads_of_most_of_a_block_bring_the_rest),
        cmocka_unit_test(a_launch_moves_only_what_the_host_changed),
        cmocka_unit_test(a_repeated_launch_sees_the_hints_given_since),
        cmocka_unit_test(a_kernel_walks_a_list_that_the_host_built),
        cmocka_unit_test(shared_memory_is_never_copied),
        cmocka_unit_test(a_held_range_is_safe_for_system_calls),
        cmocka_unit_test(a_prefetch_returns_at_once_and_keeps_its_place_in_the_queue),
        cmocka_unit_test(arguments_and_answers_may_be_in_managed_memory),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(counters_appear_in_regions_and_traces),
        cmocka_unit_test(a_launch_by_the_caller_and_its_waits_are_counted_and_traced),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
