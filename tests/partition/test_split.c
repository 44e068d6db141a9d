#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "partition/split.h"
#include "tests/support/support.h"

enum {
    TASKS = 5000,
    GROUP = 8
};

/* PRETEND_UNIT puts every group on that unit, on any device. */
static const char source[] = "#include <nearside/runtime/vendor.clh>\n"
                             "#ifdef PRETEND_UNIT\n"
                             "#undef NSD_UNIT_IDS\n"
                             "#define NSD_UNIT_IDS\n"
                             "#define nsd_unit_id() (PRETEND_UNIT)\n"
                             "#elif !defined(NSD_UNIT_IDS)\n"
                             "#define nsd_unit_id() 0\n"
                             "#endif\n"
                             "#include <nearside/partition/tasks.clh>\n"
                             "__kernel void visit(__global uint *log, NSD_TASKS) {\n"
                             "    NSD_FOR_EACH_TASK (task) {\n"
                             "        atomic_inc(&log[3 * task]);\n"
                             "        if (get_local_id(0) != 0) continue;\n"
                             "        log[3 * task + 1] = nsd_unit_id();\n"
                             "        log[3 * task + 2] = get_num_groups(0);\n"
                             "    }\n"
                             "}\n";

static struct {
    cl_uint visits, unit, groups;
} task_log[TASKS];

static void assert_all_tasks_run(nsd_device *device, const char *options)
{
    nsd_buffer *buffer;
    cl_kernel kernel;
    assert_ok(nsd_buffer_create(device, sizeof task_log, &buffer));
    assert_ok(nsd_kernel_build(device, source, options, "visit", &kernel));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    assert_ok(nsd_tasks_launch(device, kernel, 0, GROUP));
    for (int launch = 0; launch < 3; launch++)
        assert_ok(nsd_tasks_launch(device, kernel, TASKS, GROUP));
    assert_ok(nsd_buffer_read(buffer, 0, sizeof task_log, task_log));
    for (unsigned task = 0; task < TASKS; task++)
        assert_int_equal(task_log[task].visits, 3 * GROUP);
    clReleaseKernel(kernel);
    nsd_buffer_destroy(buffer);
}

static void to_and_fro_starts_from_each_end_in_turn(void **state)
{
    static const char first_task[] = "#define NSD_TASKS_TO_AND_FRO\n"
                                     "#include <nearside/partition/tasks.clh>\n"
                                     "__kernel void note(__global uint *first, NSD_TASKS) {\n"
                                     "    NSD_FOR_EACH_TASK (task)\n"
                                     "        if (get_global_id(0) == 0) *first = task;\n"
                                     "}\n";
    nsd_buffer *buffer;
    cl_kernel kernel;
    assert_ok(nsd_buffer_create(*state, sizeof(cl_uint), &buffer));
    assert_ok(nsd_kernel_build(*state, first_task, NULL, "note", &kernel));
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG((cl_mem){nsd_buffer_mem(buffer)})));
    for (unsigned launch = 0; launch < 4; launch++) {
        cl_uint first;
        assert_ok(nsd_tasks_launch(*state, kernel, TASKS, GROUP));
        assert_ok(nsd_buffer_read(buffer, 0, sizeof first, &first));
        assert_int_equal(first, launch % 2 * (TASKS - 1));
    }
    clReleaseKernel(kernel);
    nsd_buffer_destroy(buffer);
    assert_all_tasks_run(*state, "-DNSD_TASKS_TO_AND_FRO");
}

static nsd_device *splittable(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    return *state;
}

static void parts_are_devices_with_budgets(void **state)
{
    nsd_device *device = splittable(state), *parts[2];
    assert_int_equal(nsd_partition_get_info(device)->isolation, NSD_WHOLE_DEVICE);
    assert_all_tasks_run(device, NULL);
    assert_ok(nsd_partition_equally(device, 2, parts));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(parts[i]->info.compute_units, device->info.compute_units / 2);
        assert_true(parts[i]->info.memory_bytes <= device->info.memory_bytes / 2);
        assert_int_equal(nsd_partition_get_info(parts[i])->isolation == NSD_SUB_DEVICE,
                         device->info.sub_devices);
        assert_all_tasks_run(parts[i], NULL);
        assert_all_tasks_run(parts[i], "-DNSD_TASKS_ALTERNATING");
    }
    nsd_buffer *buffer;
    assert_ok(nsd_partition_set_budget(parts[0], 1000));
    assert_fails(nsd_buffer_create(parts[0], 1001, &buffer), NSD_OUT_OF_MEMORY, "1000 B free");
    assert_ok(nsd_buffer_create(parts[1], 1001, &buffer));
    assert_int_equal(nsd_device_bytes_in_use(device), 1001);
    assert_fails(nsd_partition_set_budget(parts[1], 1000), NSD_BAD_ARGUMENT, "already holds");
    nsd_close_parts(parts, 2);
    nsd_buffer_destroy(buffer);
}

static void impossible_splits_are_refused(void **state)
{
    nsd_device *device = splittable(state), *parts[2];
    const unsigned units = device->info.compute_units;
    assert_fails(nsd_partition_equally(device, 0, parts), NSD_BAD_ARGUMENT, "into 0 parts");
    assert_fails(nsd_partition_equally(device, units + 1, parts), NSD_BAD_ARGUMENT, "cannot split");
    assert_fails(nsd_partition_by_counts(device, 2, (unsigned[]){units, 1}, parts),
                 NSD_BAD_ARGUMENT, "the device has");
    assert_fails(nsd_partition_by_counts(device, 2, (unsigned[]){1, 0}, parts), NSD_BAD_ARGUMENT,
                 "no compute units");
}

static void without_unit_ids_the_groups_are_limited(void **state)
{
    nsd_device *device = splittable(state), *part;
    device->info.sub_devices = device->info.unit_ids = false;
    assert_ok(nsd_partition_by_counts(device, 1, (unsigned[]){1}, &part));
    assert_int_equal(nsd_partition_get_info(part)->isolation, NSD_LIMITED_GROUPS);
    assert_all_tasks_run(part, NULL);
    assert_in_range(task_log[0].groups, 1, 32);
    nsd_device_close(part);
}

static void tasks_stay_on_their_partitions_units(void **state)
{
    nsd_device *device = splittable(state), *parts[2];
    const char *options = device->info.unit_ids ? NULL : "-DPRETEND_UNIT=get_group_id(0)";
    const unsigned first = (device->info.compute_units + 2) / 3;
    device->info.sub_devices = false;
    device->info.unit_ids = true;
    assert_ok(nsd_partition_by_counts(device, 2, (unsigned[]){first, first}, parts));
    for (unsigned i = 0; i < 2; i++) {
        assert_int_equal(nsd_partition_get_info(parts[i])->isolation, NSD_OWN_UNITS);
        assert_all_tasks_run(parts[i], options);
        for (unsigned task = 0; task < TASKS; task++)
            assert_in_range(task_log[task].unit, i * first, (i + 1) * first - 1);
    }
    /* Work completes even if no group lands in the partition. */
    assert_all_tasks_run(parts[1], "-DPRETEND_UNIT=0");
    nsd_close_parts(parts, 2);
}

int main(void)
{
#define WITH_OWN_DEVICE(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, open_test_device, close_test_device)
    const struct CMUnitTest tests[] = {
        WITH_OWN_DEVICE(parts_are_devices_with_budgets),
        WITH_OWN_DEVICE(to_and_fro_starts_from_each_end_in_turn),
        WITH_OWN_DEVICE(impossible_splits_are_refused),
        WITH_OWN_DEVICE(without_unit_ids_the_groups_are_limited),
        WITH_OWN_DEVICE(tasks_stay_on_their_partitions_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
