/* Commands, and the dispatch table that carries them. */
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>

static const char source[] =
    "__kernel void label(__global int *cells) {"
    "    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);"
    "    cells[(z * 8 + y) * 8 + x] = 1000 * get_local_size(1) + 100 * z + 10 * y + x; }";

enum {
    CELLS = 8 * 8 * 8
};

static char seen[256];

static void note_name(const nsd_command *command)
{
    const size_t used = strlen(seen);
    snprintf(seen + used, sizeof seen - used, "%s;", command->kernel ? "launch" : command->name);
}

/* Fills one buffer, labels a box in it on another queue, and copies it to a second. */
static void label_a_box(nsd_device *device, int cells[CELLS])
{
    const int background = -1;
    const nsd_ndrange box = {3, {1, 2, 3}, {4, 6, 2}, {2, 3, 1}};
    const size_t bytes = CELLS * sizeof *cells;
    nsd_buffer *buffers[2];
    cl_kernel kernel;
    cl_command_queue side;
    cl_event ready[2], labelled;
    assert_ok(nsd_kernel_build(device, source, NULL, "label", &kernel));
    assert_ok(nsd_device_create_queue(device, &side));
    assert_ok(nsd_buffer_create(device, bytes, &buffers[0]));
    assert_ok(nsd_buffer_create(device, bytes, &buffers[1]));
    cl_mem first = nsd_buffer_mem(buffers[0]), second = nsd_buffer_mem(buffers[1]);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(first)));
    ready[0] = clCreateUserEvent(device->context, NULL);

    seen[0] = '\0';
    nsd_watch_commands(note_name);
    assert_ok(nsd_enqueue_fill(device, first, 0, bytes, NSD_ARG(background), NULL));
    assert_ok(nsd_enqueue_marker(device, &(nsd_ordering){.done = &ready[1]}));
    const nsd_ordering gated = {side, .done = &labelled, .wait_list = ready, .wait_count = 2};
    assert_ok(nsd_enqueue_ndrange(device, kernel, &box, &gated));
    clFlush(side);
    assert_ok(nsd_device_finish(device));
    cl_int state;
    clGetEventInfo(labelled, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    assert_true(state > CL_RUNNING);
    clSetUserEventStatus(ready[0], CL_COMPLETE);
    assert_ok(nsd_enqueue_barrier(device, &(nsd_ordering){.after = labelled}));
    assert_ok(nsd_enqueue_copy(device, first, 0, second, 0, bytes, NULL));
    assert_ok(nsd_buffer_read(buffers[1], 0, bytes, cells));
    nsd_watch_commands(NULL);

    for (int i = 0; i < 2; i++) {
        nsd_release_event(&ready[i]);
        nsd_buffer_destroy(buffers[i]);
    }
    nsd_release_event(&labelled);
    nsd_release_kernel(kernel);
    clReleaseCommandQueue(side);
}

static void commands_run_in_order_and_are_counted_and_watched(void **state)
{
    int cells[CELLS];
    const uint64_t commands = nsd_count_total(NSD_COUNT_COMMANDS);
    const uint64_t bytes = nsd_count_total(NSD_COUNT_BYTES_ON_DEVICE);
    label_a_box(*state, cells);
    for (int i = 0; i < CELLS; i++) {
        const int x = i % 8, y = i / 8 % 8, z = i / 64;
        const bool inside = x >= 1 && x < 5 && y >= 2 && z >= 3 && z < 5;
        assert_int_equal(cells[i], inside ? 3000 + 100 * z + 10 * y + x : -1);
    }
    assert_string_equal(
        seen, "fill memory;mark a queue;launch;wait for events;copy on device;copy to host;");
    /* Creating a buffer fills it. */
    assert_int_equal(nsd_count_total(NSD_COUNT_COMMANDS) - commands, 6 + 2);
    assert_int_equal(nsd_count_total(NSD_COUNT_BYTES_ON_DEVICE) - bytes, (2 + 2) * sizeof cells);
}

static unsigned finishes, buffers_made;

/* The parentheses name the loader's function instead of the macro. */
static cl_int CL_API_CALL count_finish(cl_command_queue queue)
{
    finishes++;
    return (clFinish)(queue);
}

static cl_mem CL_API_CALL count_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                       void *host, cl_int *code)
{
    buffers_made++;
    return (clCreateBuffer)(context, flags, bytes, host, code);
}

static void calls_go_through_the_given_table(void **state)
{
    cl_icd_dispatch counting = *nsd_dispatch;
    counting.clFinish = count_finish;
    counting.clCreateBuffer = count_buffer;
    for (int i = 0; i < 2; i++) {
        nsd_buffer *buffer;
        nsd_use_dispatch(i == 0 ? &counting : NULL);
        assert_ok(nsd_buffer_create(*state, 16, &buffer));
        assert_ok(nsd_device_finish(*state));
        nsd_buffer_destroy(buffer);
        assert_int_equal(buffers_made, 1);
        assert_int_equal(finishes, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_run_in_order_and_are_counted_and_watched),
        cmocka_unit_test(calls_go_through_the_given_table),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
