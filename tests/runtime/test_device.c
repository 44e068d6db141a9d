#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const char doubling[] = "__kernel void twice(__global int *a) { a[get_global_id(0)] *= 2; }";

static void assert_kernel_runs(nsd_device *device)
{
    int numbers[4] = {1, -2, 3, 40};
    nsd_buffer *buffer;
    cl_kernel kernel;
    assert_ok(nsd_buffer_create(device, sizeof numbers, &buffer));
    assert_ok(nsd_buffer_write(buffer, 0, sizeof numbers, numbers));
    assert_ok(nsd_kernel_build(device, doubling, NULL, "twice", &kernel));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    assert_ok(nsd_kernel_launch(device, kernel, 2, 2));
    assert_ok(nsd_buffer_read(buffer, 0, sizeof numbers, numbers));
    assert_memory_equal(numbers, ((int[]){2, -4, 6, 80}), sizeof numbers);

    size_t limit;
    assert_ok(nsd_kernel_max_group_size(device, kernel, &limit));
    assert_fails(nsd_kernel_launch(device, kernel, 1, 8 * limit), NSD_UNSUPPORTED, "limit");
    clReleaseKernel(kernel);
    nsd_buffer_destroy(buffer);
}

static void kernels_run(void **state)
{
    assert_kernel_runs(*state);
}

static void a_device_is_found_by_part_of_its_name(void **state)
{
    const nsd_device_info *info = nsd_device_get_info(*state);
    nsd_device *again;
    assert_ok(nsd_device_open(info->name + 1, &again));
    assert_string_equal(nsd_device_get_info(again)->name, info->name);
    nsd_device_close(again);
}

static void a_callers_queue_can_be_wrapped(void **state)
{
    cl_device_id id = nsd_device_id(*state);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    nsd_device *wrapped;
    assert_fails(nsd_device_wrap(nsd_device_context(*state), queue, &wrapped), NSD_BAD_ARGUMENT,
                 "another context");
    assert_null(wrapped);
    assert_ok(nsd_device_wrap(context, queue, &wrapped));
    assert_ptr_equal(nsd_device_queue(wrapped), queue);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    assert_kernel_runs(wrapped);
    nsd_device_close(wrapped);
}

static void memory_limits_are_named(void **state)
{
    (void)state;
    nsd_device *device;
    nsd_buffer *first, *second;
    assert_ok(nsd_device_open(NULL, &device));
    device->info.memory_bytes = 3 << 20;
    device->info.max_buffer_bytes = 2 << 20;
    assert_fails(nsd_buffer_create(device, (2 << 20) + 1, &first), NSD_OUT_OF_MEMORY, "one buffer");
    assert_ok(nsd_buffer_create(device, 2 << 20, &first));
    assert_fails(nsd_buffer_create(device, 2 << 20, &second), NSD_OUT_OF_MEMORY, "1.0 MiB free");
    assert_fails(nsd_buffer_read(first, 2 << 20, 1, &second), NSD_BAD_ARGUMENT, "do not fit");
    assert_int_equal(nsd_device_bytes_in_use(device), 2 << 20);
    nsd_device_close(device);
    nsd_buffer_destroy(first);
}

static void compile_errors_point_at_the_users_line(void **state)
{
    cl_kernel kernel;
    assert_fails(nsd_kernel_build(*state,
                                  "#include <nearside/runtime/vendor.clh>\n\n"
                                  "__kernel void k(void) { undeclared = 1; }",
                                  NULL, "k", &kernel),
                 NSD_DEVICE_ERROR, "undeclared");
    /* NVIDIA's compiler ignores #line, and quotes the line instead. */
    if (nsd_device_get_info(*state)->type == NSD_DEVICE_CPU)
        assert_contains(nsd_last_error(), "source:3");
    assert_fails(nsd_kernel_build(*state, "#include <nearside/none.clh>", NULL, "k", &kernel),
                 NSD_BAD_ARGUMENT, "none.clh");
    assert_fails(nsd_kernel_build(*state, doubling, NULL, "thrice", &kernel), NSD_BAD_ARGUMENT,
                 "thrice");
}

static void portable_switches_extras_off(void **state)
{
    (void)state;
    nsd_device *device;
    setenv("NEARSIDE_PORTABLE", "1", 1);
    assert_ok(nsd_device_open(NULL, &device));
    unsetenv("NEARSIDE_PORTABLE");
    assert_false(device->info.streaming_hints || device->info.unit_ids);
    assert_string_equal(device->defines, "");
    nsd_device_close(device);
}

static void option_structs_may_be_older_or_newer(void **state)
{
    (void)state;
    struct {
        size_t size, first, second;
    } ours;
    size_t older[] = {2 * sizeof(size_t), 7}, newer[] = {4 * sizeof(size_t), 7, 8, 0};
    assert_ok(nsd_take_options(&ours, sizeof ours, older));
    assert_true(ours.first == 7 && ours.second == 0);
    assert_ok(nsd_take_options(&ours, sizeof ours, newer));
    assert_true(ours.second == 8);
    newer[3] = 1;
    assert_fails(nsd_take_options(&ours, sizeof ours, newer), NSD_UNSUPPORTED, "does not know");
    older[0] = 0;
    assert_fails(nsd_take_options(&ours, sizeof ours, older), NSD_BAD_ARGUMENT, "_INIT");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_run),
        cmocka_unit_test(a_device_is_found_by_part_of_its_name),
        cmocka_unit_test(a_callers_queue_can_be_wrapped),
        cmocka_unit_test(memory_limits_are_named),
        cmocka_unit_test(compile_errors_point_at_the_users_line),
        cmocka_unit_test(portable_switches_extras_off),
        cmocka_unit_test(option_structs_may_be_older_or_newer),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
