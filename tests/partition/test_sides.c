/* Side-placed buffers and one task queue a side, as a user's kernel meets them. */
#include "host/runtime/commands.h"
#include "host/runtime/system.h"
#include "tests/support/made_up_sides.h"
#include "tests/support/support.h"

#include <nearside/partition.h>
#include <nearside/sides.h>

#include <string.h>

enum {
    GROUP = 16,
    TASKS_0 = 4500,
    TASKS_1 = 777,
    COUNT = GROUP * TASKS_0
};

static const char source[] =
    "#define NSD_TASKS_BY_SIDE\n"
    "#include <nearside/partition/sides.clh>\n"
    "#include <nearside/partition/tasks.clh>\n"
    "__kernel void bump(__global uint *a, __global uint *map, uint on_side_0, NSD_TASKS) {\n"
    "    NSD_FOR_EACH_TASK (task) {\n"
    "        const uint side = task >= on_side_0;\n"
    "        const size_t i = (task - side * on_side_0) * get_local_size(0) + get_local_id(0);\n"
    "        NSD_SIDED_AT(a, map, side, i) += 3 * i + side;\n"
    "    }\n"
    "}\n";

static void bump_three_times(nsd_device *device, const nsd_sided_buffer *buffer)
{
    cl_kernel kernel;
    cl_mem memory = nsd_sided_buffer_mem(buffer), map = nsd_sided_buffer_map(buffer);
    const cl_uint on_side_0 = TASKS_0;
    assert_ok(nsd_kernel_build(device, source, NULL, "bump", &kernel));
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory), NSD_ARG(map), NSD_ARG(on_side_0)));
    for (int launch = 0; launch < 3; launch++)
        assert_ok(nsd_tasks_launch_by_side(device, kernel, TASKS_0 + TASKS_1, TASKS_0, GROUP));
    clReleaseKernel(kernel);
}

/* The sides have unequal work, so one must steal from the other. */
static void assert_each_task_runs_once(nsd_device *device)
{
    static cl_uint numbers[COUNT];
    nsd_sided_buffer *buffer;
    assert_ok(nsd_sided_buffer_create(device, sizeof numbers, &buffer));
    for (unsigned side = 0; side < 2; side++) {
        for (unsigned i = 0; i < COUNT; i++)
            numbers[i] = i ^ side << 30;
        assert_ok(nsd_sided_buffer_write(buffer, side, 0, 4100, numbers));
        assert_ok(
            nsd_sided_buffer_write(buffer, side, 4100, sizeof numbers - 4100, numbers + 1025));
    }
    bump_three_times(device, buffer);
    for (unsigned side = 0; side < 2; side++) {
        assert_ok(nsd_sided_buffer_read(buffer, side, 0, sizeof numbers, numbers));
        for (unsigned i = 0; i < COUNT; i++) {
            const bool bumped = i < GROUP * (side ? TASKS_1 : TASKS_0);
            assert_int_equal(numbers[i], (i ^ side << 30) + bumped * 3 * (3 * i + side));
        }
    }
    assert_fails(nsd_sided_buffer_read(buffer, 0, 1, sizeof numbers, numbers), NSD_BAD_ARGUMENT,
                 "outside");
    assert_fails(nsd_sided_buffer_read(buffer, 2, 0, 4, numbers), NSD_BAD_ARGUMENT, "side 2");
    nsd_sided_buffer_destroy(buffer);
}

static void sided_buffers_work_with_or_without_sides(void **state)
{
    const nsd_sides_info *sides;
    assert_ok(nsd_sides_find(*state, &sides));
    assert_true(sides->found ? sides->far_cycles > sides->near_cycles : *sides->reason);
    assert_each_task_runs_once(*state);
}

/* Both cards have two sides, whose latencies differ by about half. */
static void the_probe_finds_both_sides_of_hopper(void **state)
{
    const nsd_device_info *info = nsd_device_get_info(*state);
    const bool is_hopper = strstr(info->name, "H100") || strstr(info->name, "H200");
    skip_unless(is_hopper && !strstr(info->name, "MIG") && !nsd_switched_on("NEARSIDE_PORTABLE"),
                "this needs a whole H100 or H200, and inline PTX");
    const nsd_sides_info *sides;
    assert_that(info->unit_ids, "the self-test of the vendor extras failed on %s", info->name);
    assert_ok(nsd_sides_find(*state, &sides));
    assert_that(sides->found, "no sides on %s: %s", info->name, sides->reason);
    assert_int_equal(sides->units[0] + sides->units[1], info->compute_units);
    assert_in_range(sides->units[0], info->compute_units / 3, 2 * info->compute_units / 3);
    assert_in_range(sides->far_cycles, 5 * sides->near_cycles / 4, 3 * sides->near_cycles);
}

static void a_wrong_map_changes_no_result(void **state)
{
    (void)state;
    nsd_device *device = open_device_with_made_up_sides();
    assert_each_task_runs_once(device);
    nsd_device_close(device);
}

static void sides_become_partitions(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2 &&
                    !nsd_device_get_info(*state)->affinity_domains,
                "the device has one compute unit, or affinity domains of its own");
    nsd_device *device = open_device_with_sides(), *parts[4];
    unsigned count;
    assert_fails(nsd_partition_by_affinity(device, 1, parts, &count), NSD_BAD_ARGUMENT, "room");
    assert_ok(nsd_partition_by_affinity(device, 4, parts, &count));
    assert_int_equal(count, 2);
    for (int side = 0; side < 2; side++) {
        assert_int_equal(nsd_partition_get_info(parts[side])->side, side);
        assert_each_task_runs_once(parts[side]);
        nsd_device_close(parts[side]);
    }
    nsd_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sided_buffers_work_with_or_without_sides),
        cmocka_unit_test(the_probe_finds_both_sides_of_hopper),
        cmocka_unit_test(a_wrong_map_changes_no_result),
        cmocka_unit_test(sides_become_partitions),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
