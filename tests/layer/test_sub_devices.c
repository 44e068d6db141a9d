/* A program's use of sub-devices that the driver does not have. */
#include "cl/partition/protocol.clh"
#include "host/runtime/system.h"
#include "tests/layer/probes.h"
#include "tests/layer/undivided.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id whole, halves[NSD_MAX_UNITS];
static cl_context context;
static cl_program program;
static cl_command_queue queues[2];
static bool is_large; /* a GPU */

static int set_up(void **state)
{
    (void)state;
    whole = device_under_layer();
    if (units_of(whole) < 2) {
        puts("skipped: the device has one compute unit");
        exit(EXIT_SKIPPED);
    }
    is_large = units_of(whole) > 64;
    const cl_device_partition_property how[] = {CL_DEVICE_PARTITION_EQUALLY, units_of(whole) / 2,
                                                0};
    assert_cl(clCreateSubDevices(whole, how, NSD_MAX_UNITS, halves, NULL));
    context = clCreateContext(NULL, 2, halves, NULL, NULL, NULL);
    program = build_probes(context);
    queues[0] = clCreateCommandQueue(context, halves[0], 0, NULL);
    queues[1] = clCreateCommandQueueWithProperties(context, halves[1], NULL, NULL);
    return !queues[0] || !queues[1];
}

static int tear_down(void **state)
{
    (void)state;
    return clReleaseCommandQueue(queues[0]) || clReleaseCommandQueue(queues[1]) ||
           clReleaseProgram(program) || clReleaseContext(context) || clReleaseDevice(halves[0]) ||
           clReleaseDevice(halves[1]);
}

#define QUERY(function, object, key, value)                                                        \
    assert_cl(function(object, key, sizeof(value), &(value), &bytes))

static void queries_describe_the_parts(void **state)
{
    (void)state;
    size_t bytes;
    cl_device_id ids[4];
    cl_device_partition_property how[8];
    cl_uint references;
    assert_int_equal(units_of(halves[1]), units_of(whole) / 2);
    QUERY(clGetDeviceInfo, whole, CL_DEVICE_PARTITION_PROPERTIES, how);
    assert_true(how[0] == CL_DEVICE_PARTITION_EQUALLY && how[1] == CL_DEVICE_PARTITION_BY_COUNTS);
    QUERY(clGetDeviceInfo, halves[1], CL_DEVICE_PARTITION_TYPE, how);
    assert_true(bytes == 3 * sizeof *how && how[0] == CL_DEVICE_PARTITION_EQUALLY && !how[2]);
    QUERY(clGetDeviceInfo, halves[1], CL_DEVICE_PARENT_DEVICE, ids);
    assert_ptr_equal(ids[0], whole);
    assert_cl(clRetainDevice(halves[1]));
    QUERY(clGetDeviceInfo, halves[1], CL_DEVICE_REFERENCE_COUNT, references);
    assert_int_equal(references, 2);
    assert_cl(clReleaseDevice(halves[1]));

    QUERY(clGetContextInfo, context, CL_CONTEXT_DEVICES, ids);
    assert_true(bytes == 2 * sizeof *ids && ids[0] == halves[0] && ids[1] == halves[1]);
    QUERY(clGetProgramInfo, program, CL_PROGRAM_DEVICES, ids);
    assert_true(bytes == 2 * sizeof *ids && ids[0] == halves[0] && ids[1] == halves[1]);
    QUERY(clGetCommandQueueInfo, queues[1], CL_QUEUE_DEVICE, ids);
    assert_ptr_equal(ids[0], halves[1]);
    cl_build_status built;
    assert_cl(clGetProgramBuildInfo(program, halves[1], CL_PROGRAM_BUILD_STATUS, sizeof built,
                                    &built, NULL));
    assert_int_equal(built, CL_BUILD_SUCCESS);
}

static void bad_splits_get_the_specified_errors(void **state)
{
    (void)state;
    const cl_device_partition_property units = units_of(whole),
                                       equally = CL_DEVICE_PARTITION_EQUALLY,
                                       counts = CL_DEVICE_PARTITION_BY_COUNTS;
    const struct {
        cl_device_partition_property how[5];
        cl_int code;
    } cases[] = {{{equally, 0}, CL_INVALID_VALUE},
                 {{equally, units + 1}, CL_DEVICE_PARTITION_FAILED},
                 {{equally, 1}, CL_INVALID_VALUE}, /* there is room for one */
                 {{counts, units, 1}, CL_INVALID_DEVICE_PARTITION_COUNT},
                 {{counts, -1}, CL_INVALID_DEVICE_PARTITION_COUNT},
                 {{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE},
                  CL_INVALID_VALUE},
                 {{0}, CL_INVALID_VALUE}};
    cl_device_id id;
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_int_equal(clCreateSubDevices(whole, cases[i].how, 1, &id, NULL), cases[i].code);
}

/* Runs a probe on each of two parts at once. Where kernels can tell their unit, each part must
 * have used all of its own units and none of the other's. */
static void run_side_by_side(cl_program code, const cl_command_queue *pair,
                             const cl_device_id *parts)
{
    bool used[2][NSD_MAX_UNITS] = {0};
    for (uint64_t seed = 0; seed < (is_large ? 36 : 9); seed++) {
        static const probe_kind kinds[] = {PROBE_GROUP_IDS, PROBE_BARRIERS, PROBE_GROUP_IDS,
                                           PROBE_EARLY_RETURNS};
        const probe_kind kind = kinds[seed % 4];
        const nsd_ndrange range = random_range(seed, is_large ? 30000 : 40);
        cl_kernel kernel = clCreateKernel(code, probe_names[kind], NULL);
        cl_context owner;
        assert_cl(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof owner, &owner, NULL));
        probe own[2];
        for (int half = 0; half < 2; half++)
            probe_begin(owner, kind, &range, &own[half]);
        for (int launch = 0; launch < 6; launch++)
            assert_cl(probe_enqueue(&own[launch % 2], pair[launch % 2], kernel, NULL, NULL));
        for (int half = 0; half < 2; half++)
            probe_end(&own[half], pair[half], 3, used[half]);
        clReleaseKernel(kernel);
    }
    unsigned counts[2] = {0}, shared = 0;
    for (unsigned unit = 0; unit < NSD_MAX_UNITS; unit++) {
        counts[0] += used[0][unit];
        counts[1] += used[1][unit];
        shared += used[0][unit] && used[1][unit];
    }
    if (!probes_know_units(parts[0]))
        return;
    assert_int_equal(shared, 0);
    assert_int_equal(counts[0], units_of(parts[0]));
    assert_int_equal(counts[1], units_of(parts[1]));
}

static void two_tenants_keep_to_their_halves(void **state)
{
    (void)state;
    run_side_by_side(program, queues, halves);
}

static void run_on_split(cl_device_id parent, const cl_device_partition_property *how)
{
    cl_device_id parts[2];
    cl_uint count;
    assert_cl(clCreateSubDevices(parent, how, 2, parts, &count));
    assert_int_equal(count, 2);
    assert_int_equal(units_of(parts[0]) + units_of(parts[1]), units_of(parent));
    cl_context own = clCreateContext(NULL, 2, parts, NULL, NULL, NULL);
    cl_program code = build_probes(own);
    const cl_command_queue pair[] = {clCreateCommandQueue(own, parts[0], 0, NULL),
                                     clCreateCommandQueue(own, parts[1], 0, NULL)};
    run_side_by_side(code, pair, parts);
    assert_cl(clReleaseCommandQueue(pair[0]) | clReleaseCommandQueue(pair[1]) |
              clReleaseProgram(code) | clReleaseContext(own));
}

static void a_part_splits_by_counts(void **state)
{
    (void)state;
    cl_device_id parent = units_of(halves[1]) > 1 ? halves[1] : whole;
    const cl_device_partition_property units = units_of(parent), few = units / 3 + (units < 3);
    run_on_split(parent, (cl_device_partition_property[]){CL_DEVICE_PARTITION_BY_COUNTS, few,
                                                          units - few, 0, 0});
}

static void sides_are_affinity_domains(void **state)
{
    (void)state;
    size_t bytes;
    cl_device_affinity_domain domains;
    QUERY(clGetDeviceInfo, whole, CL_DEVICE_PARTITION_AFFINITY_DOMAIN, domains);
    skip_unless(is_large && (domains & CL_DEVICE_AFFINITY_DOMAIN_NUMA),
                "the device has no NUMA sides");
    run_on_split(whole, (cl_device_partition_property[]){CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                         CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0});
}

static void binaries_come_and_go_for_each_part(void **state)
{
    (void)state;
    size_t bytes, sizes[2];
    QUERY(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizes);
    unsigned char *binaries[] = {malloc(sizes[0]), malloc(sizes[1])};
    QUERY(clGetProgramInfo, program, CL_PROGRAM_BINARIES, binaries);
    assert_memory_equal(binaries[0], binaries[1], sizes[0]);
    cl_int outcomes[] = {1, 1};
    cl_program loaded = clCreateProgramWithBinary(context, 2, halves, sizes,
                                                  (const unsigned char **)binaries, outcomes, NULL);
    assert_cl(outcomes[0] | outcomes[1] | clBuildProgram(loaded, 2, halves, NULL, NULL, NULL));
    run_side_by_side(loaded, queues, halves);
    clReleaseProgram(loaded);
    free(binaries[0]);
    free(binaries[1]);
}

/* The first launch waits for the program, which first waits for the second. */
static void launches_out_of_order_do_not_wait_for_each_other(void **state)
{
    (void)state;
    cl_command_queue other = clCreateCommandQueue(context, halves[0], 0, NULL);
    cl_command_queue loose =
        clCreateCommandQueue(context, halves[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    skip_unless(loose, "the device has no queues that run out of order");
    const nsd_ndrange range = {2, {0}, {320, 80, 1}, {32, 8, 1}};
    cl_kernel kernel = clCreateKernel(program, "group_ids", NULL);
    cl_event gate = clCreateUserEvent(context, NULL), done;
    probe held, free_to_run;
    probe_begin(context, PROBE_GROUP_IDS, &range, &held);
    probe_begin(context, PROBE_GROUP_IDS, &range, &free_to_run);
    assert_cl(probe_enqueue(&held, loose, kernel, gate, &done));
    assert_cl(probe_enqueue(&free_to_run, other, kernel, NULL, NULL));
    probe_end(&free_to_run, other, 1, NULL);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(probe_enqueue(&held, loose, kernel, done, NULL));
    probe_end(&held, loose, 2, NULL);
    assert_cl(clReleaseEvent(gate) | clReleaseEvent(done) | clReleaseKernel(kernel) |
              clReleaseCommandQueue(loose) | clReleaseCommandQueue(other));
}

static cl_ulong time_of(cl_event event, cl_profiling_info key)
{
    cl_ulong time = 0;
    assert_cl(clGetEventProfilingInfo(event, key, sizeof time, &time, NULL));
    return time;
}

static void an_event_covers_the_whole_launch(void **state)
{
    (void)state;
    cl_command_queue timed =
        clCreateCommandQueue(context, halves[0], CL_QUEUE_PROFILING_ENABLE, NULL);
    const nsd_ndrange range = {1, {0}, {192000, 1, 1}, {64, 1, 1}};
    cl_kernel kernel = clCreateKernel(program, "group_ids", NULL);
    cl_event gate = clCreateUserEvent(context, NULL), launch, untimed;
    probe own;
    probe_begin(context, PROBE_GROUP_IDS, &range, &own);
    undivided_latest.gate = gate;
    assert_cl(probe_enqueue(&own, timed, kernel, gate, &launch));
    undivided_latest.gate = NULL;
    assert_true(undivided_latest.items_x != range.items[0]);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(timed));
    cl_event first_piece = undivided_latest.gated;
    assert_int_equal(time_of(launch, CL_PROFILING_COMMAND_START),
                     time_of(first_piece, CL_PROFILING_COMMAND_START));
    assert_true(launch == first_piece || time_of(launch, CL_PROFILING_COMMAND_END) >
                                             time_of(first_piece, CL_PROFILING_COMMAND_END));

    assert_cl(probe_enqueue(&own, queues[0], kernel, NULL, &untimed));
    probe_end(&own, queues[0], 2, NULL);
    cl_ulong time;
    assert_int_equal(
        clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL),
        CL_PROFILING_INFO_NOT_AVAILABLE);
    assert_cl(clReleaseEvent(launch) | clReleaseEvent(first_piece) | clReleaseEvent(untimed) |
              clReleaseEvent(gate) | clReleaseKernel(kernel) | clReleaseCommandQueue(timed));
}

enum {
    THREAD_LAUNCHES = 100
};

static void *launch_often(void *own)
{
    intptr_t failures = 0;
    for (int launch = 0; launch < THREAD_LAUNCHES; launch++) {
        cl_kernel kernel = clCreateKernel(program, "group_ids", NULL);
        failures += probe_enqueue(own, queues[0], kernel, NULL, NULL) != CL_SUCCESS;
        clReleaseKernel(kernel);
    }
    return failures ? own : NULL;
}

static void threads_share_a_queue_and_a_program(void **state)
{
    (void)state;
    probe own[4];
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        const nsd_ndrange range = {1, {0}, {64 * (i + 2), 1, 1}, {64, 1, 1}};
        probe_begin(context, PROBE_GROUP_IDS, &range, &own[i]);
        pthread_create(&threads[i], NULL, launch_often, &own[i]);
    }
    void *failed[4];
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], &failed[i]);
    for (size_t i = 0; i < 4; i++) {
        assert_null(failed[i]);
        probe_end(&own[i], queues[0], THREAD_LAUNCHES, NULL);
    }
}

static void the_driver_refuses_a_bad_launch(void **state)
{
    (void)state;
    const size_t items = 6400, group = 64;
    cl_kernel kernel = clCreateKernel(program, "group_ids", NULL);
    assert_int_equal(
        clEnqueueNDRangeKernel(queues[0], kernel, 1, NULL, &items, &group, 0, NULL, NULL),
        CL_INVALID_KERNEL_ARGS);
    probe own;
    probe_begin(context, PROBE_GROUP_IDS, &(nsd_ndrange){1, {0}, {64, 1, 1}, {64, 1, 1}}, &own);
    assert_cl(probe_enqueue(&own, queues[0], kernel, NULL, NULL));
    assert_int_equal(
        clEnqueueNDRangeKernel(queues[0], kernel, 0, NULL, &items, &group, 0, NULL, NULL),
        CL_INVALID_WORK_DIMENSION);
    probe_end(&own, queues[0], 1, NULL);
    clReleaseKernel(kernel);
}

/* It comes last, since the layer then stops ordering a part's queues. */
static void a_cancelled_launch_spares_other_queues(void **state)
{
    (void)state;
    const nsd_ndrange range = {1, {0}, {64, 1, 1}, {64, 1, 1}};
    cl_command_queue doomed = clCreateCommandQueue(context, halves[0], 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "group_ids", NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    probe cancelled, spared;
    probe_begin(context, PROBE_GROUP_IDS, &range, &cancelled);
    probe_begin(context, PROBE_GROUP_IDS, &range, &spared);
    assert_cl(probe_enqueue(&cancelled, doomed, kernel, gate, NULL));
    assert_cl(clSetUserEventStatus(gate, -1));
    assert_cl(probe_enqueue(&spared, queues[0], kernel, NULL, NULL));
    probe_end(&spared, queues[0], 1, NULL);
    assert_cl(clReleaseMemObject(cancelled.reports) | clReleaseEvent(gate) |
              clReleaseKernel(kernel));
    clReleaseCommandQueue(doomed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_describe_the_parts),
        cmocka_unit_test(bad_splits_get_the_specified_errors),
        cmocka_unit_test(two_tenants_keep_to_their_halves),
        cmocka_unit_test(a_part_splits_by_counts),
        cmocka_unit_test(sides_are_affinity_domains),
        cmocka_unit_test(binaries_come_and_go_for_each_part),
        cmocka_unit_test(launches_out_of_order_do_not_wait_for_each_other),
        cmocka_unit_test(an_event_covers_the_whole_launch),
        cmocka_unit_test(threads_share_a_queue_and_a_program),
        cmocka_unit_test(the_driver_refuses_a_bad_launch),
        cmocka_unit_test(a_cancelled_launch_spares_other_queues),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
