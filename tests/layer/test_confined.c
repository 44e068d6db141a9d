/* The library's launch of ordinary kernels on partitions. It needs no layer. */
#include "host/runtime/device.h"
#include "partition/split.h"
#include "tests/layer/probes.h"

#include <nearside/measure.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    nsd_device *device, *halves[2];
    cl_program program;
} fixture;

/* The halves are made in software, whatever the driver offers. */
static int set_up(void **state)
{
    fixture *own = *state = calloc(1, sizeof *own);
    assert_ok(nsd_device_open(NULL, &own->device));
    if (own->device->info.compute_units < 2) {
        puts("skipped: the device has one compute unit");
        exit(EXIT_SKIPPED);
    }
    own->device->info.sub_devices = false;
    assert_ok(nsd_partition_equally(own->device, 2, own->halves));
    own->program = build_probes(own->device->context);
    return 0;
}

static int tear_down(void **state)
{
    fixture *own = *state;
    clReleaseProgram(own->program);
    nsd_close_parts(own->halves, 2);
    nsd_device_close(own->device);
    free(own);
    return 0;
}

static nsd_confined *confine(nsd_device *device, cl_program program, const char *name)
{
    nsd_confined *confined;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    assert_ok(nsd_confined_create(device, kernel, &confined));
    clReleaseKernel(kernel);
    return confined;
}

static void run_probe(nsd_device *part, nsd_confined *confined, probe_kind kind,
                      const nsd_ndrange *range, bool *units)
{
    probe own;
    probe_begin(part->context, kind, range, &own);
    for (unsigned i = 0; i < own.argument_count; i++)
        assert_ok(nsd_confined_set_arg(confined, i, own.arguments[i].size, own.arguments[i].value));
    for (int launch = 0; launch < 2; launch++)
        assert_ok(nsd_confined_launch(confined, range->dimensions, range->offset, range->items,
                                      range->group[0] ? range->group : NULL));
    probe_end(&own, part->queue, 2, units);
}

static void every_item_runs_once_and_sees_its_launch(void **state)
{
    const fixture *own = *state;
    const bool on_host = own->device->traits.on_host;
    bool units[2][NSD_MAX_UNITS] = {0};
    for (probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
        nsd_device *part = own->halves[kind % 2];
        nsd_confined *confined = confine(part, own->program, probe_names[kind]);
        /* In pieces, each range of this kind is compiled. */
        const uint64_t step = on_host && kind == PROBE_WHOLE_RANGE ? 4 : 1;
        const bool in_pieces = nsd_partition_get_info(part)->isolation == NSD_LIMITED_GROUPS;
        for (uint64_t seed = 0; seed < (in_pieces ? 9 : 45); seed += step) {
            const nsd_ndrange range = random_range(seed, on_host || seed % 4 == 3 ? 60 : 40000);
            run_probe(part, confined, kind, &range, units[kind % 2]);
        }
        nsd_confined_destroy(confined);
    }
    if (nsd_partition_get_info(own->halves[0])->isolation != NSD_OWN_UNITS)
        return;
    for (unsigned unit = 0; unit < own->device->info.compute_units; unit++)
        for (int half = 0; half < 2; half++)
            assert_int_equal(units[half][unit], nsd_partition_owns_unit(own->halves[half], unit));
}

static void the_group_may_be_left_open(void **state)
{
    const fixture *own = *state;
    nsd_confined *confined = confine(own->halves[0], own->program, "global_ids");
    run_probe(own->halves[0], confined, PROBE_GLOBAL_IDS, &(nsd_ndrange){3, {0}, {331, 6, 5}, {0}},
              NULL);
    nsd_confined_destroy(confined);
}

static void a_required_group_is_kept(void **state)
{
    const fixture *own = *state;
    const size_t items[] = {64, 64}, other[] = {4, 8};
    nsd_confined *confined = confine(own->halves[0], own->program, "fixed_group");
    assert_ok(nsd_confined_set_arg(confined, 3, sizeof(cl_uint), NULL));
    run_probe(own->halves[0], confined, PROBE_GLOBAL_IDS, &(nsd_ndrange){2, {0}, {64, 64, 1}, {0}},
              NULL);
    assert_fails(nsd_confined_launch(confined, 2, NULL, items, other), NSD_BAD_ARGUMENT,
                 "requires");
    nsd_confined_destroy(confined);
}

static void an_argument_may_be_svm_and_then_a_buffer(void **state)
{
    const fixture *own = *state;
    nsd_device *part = own->halves[0];
    skip_unless(part->info.coarse_svm, "the device has no SVM");
    const nsd_ndrange range = {1, {0}, {640, 1, 1}, {64, 1, 1}};
    const cl_uint4 extent = {{640, 1, 1}}, origin = {{0}};
    probe_report reports[640];
    void *shared = clSVMAlloc(part->context, CL_MEM_READ_WRITE, sizeof reports, 0);
    nsd_confined *confined = confine(part, own->program, "group_ids");
    assert_ok(nsd_confined_set_svm_arg(confined, 0, shared));
    assert_ok(nsd_confined_set_arg(confined, 1, sizeof extent, &extent));
    assert_ok(nsd_confined_set_arg(confined, 2, sizeof origin, &origin));
    assert_ok(nsd_confined_set_arg(confined, 3, sizeof(cl_uint), NULL));
    assert_ok(nsd_confined_launch(confined, 1, NULL, range.items, range.group));
    assert_cl(
        clEnqueueSVMMemcpy(part->queue, CL_TRUE, reports, shared, sizeof reports, 0, NULL, NULL));
    assert_int_equal(reports[639].seen, 9 + 7 * 63);
    run_probe(part, confined, PROBE_GROUP_IDS, &range, NULL);
    nsd_confined_destroy(confined);
    clSVMFree(part->context, shared);
}

static void a_launch_counts_once(void **state)
{
    const fixture *own = *state;
    const nsd_region_options options = {sizeof options, "launches", .skip_energy = true};
    nsd_region *region;
    nsd_confined *confined = confine(own->halves[1], own->program, "global_ids");
    assert_ok(nsd_region_begin(own->halves[1], &options, &region));
    run_probe(own->halves[1], confined, PROBE_GLOBAL_IDS,
              &(nsd_ndrange){1, {0}, {4096, 1, 1}, {64, 1, 1}}, NULL);
    assert_ok(nsd_region_end(region));
    assert_near(nsd_region_find(region, "launches")->value, 2, 0.5);
    nsd_region_destroy(region);
    nsd_confined_destroy(confined);
}

static void mistakes_are_named(void **state)
{
    const fixture *own = *state;
    const size_t items[] = {1 << 20, 1}, odd[] = {48, 1}, even[] = {256, 1}, none[] = {0};
    nsd_confined *confined = confine(own->halves[0], own->program, "group_ids");
    assert_fails(nsd_confined_launch(confined, 4, NULL, items, even), NSD_BAD_ARGUMENT,
                 "4 dimensions");
    assert_fails(nsd_confined_launch(confined, 1, NULL, none, even), NSD_BAD_ARGUMENT, "0 items");
    assert_fails(nsd_confined_launch(confined, 2, NULL, items, odd), NSD_BAD_ARGUMENT, "not whole");
    assert_fails(nsd_confined_launch(confined, 1, NULL, items, even), NSD_BAD_ARGUMENT,
                 "0 of its 4 arguments");
    assert_fails(nsd_confined_set_arg(confined, 9, sizeof *items, items), NSD_BAD_ARGUMENT,
                 "no argument 9");
    nsd_confined_destroy(confined);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once_and_sees_its_launch),
        cmocka_unit_test(the_group_may_be_left_open),
        cmocka_unit_test(a_required_group_is_kept),
        cmocka_unit_test(an_argument_may_be_svm_and_then_a_buffer),
        cmocka_unit_test(a_launch_counts_once),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
