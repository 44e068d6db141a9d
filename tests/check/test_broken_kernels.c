/* Each family's self-check, as a caller meets it: on a sound driver, and on one that miscompiles.
 */
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "tests/support/support.h"

#include <nearside/nearside.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *check, *family;
    nsd_status (*use)(nsd_device *device);
    const char *right, *wrong; /* source text, and what the broken driver makes of it */
    unsigned own_programs;     /* that only the check compiles */
} family;

static const family *broken;
static unsigned edits, check_programs;

static cl_program CL_API_CALL miscompile(cl_context context, cl_uint count, const char **strings,
                                         const size_t *lengths, cl_int *code)
{
    char *source = strdup(strings[0]);
    assert_true(source && count == 1 && !lengths);
    check_programs += strstr(source, "/check.cl\"") != NULL;
    for (char *place; broken && (place = strstr(source, broken->right));) {
        assert_int_equal(strlen(broken->wrong), strlen(broken->right));
        memcpy(place, broken->wrong, strlen(broken->right));
        edits++;
    }
    cl_program program =
        (clCreateProgramWithSource)(context, 1, (const char **)&source, NULL, code);
    free(source);
    return program;
}

/* A launch of no tasks needs no arguments, so any kernel will do. */
static nsd_status launch_tasks(nsd_device *device)
{
    cl_kernel kernel;
    assert_ok(nsd_kernel_build(device, "__kernel void idle(void) {}", NULL, "idle", &kernel));
    const nsd_status status = nsd_tasks_launch(device, kernel, 0, 1);
    clReleaseKernel(kernel);
    return status;
}

static nsd_status create_job(nsd_device *device)
{
    static const char source[] = "__kernel void idle(int a, int b, int c, int d, int e, int f, "
                                 "int g) {}";
    nsd_job *job;
    const nsd_status status = nsd_job_create(device, source, "idle", NULL, &job);
    assert_true((status == NSD_OK) == (job != NULL));
    nsd_job_destroy(job);
    return status;
}

static const nsd_cache_options small_cache = {.size = sizeof small_cache, .bytes = 1 << 16};

static nsd_status create_cache(nsd_device *device)
{
    nsd_cache *cache;
    const nsd_status status = nsd_cache_create(device, &small_cache, &cache);
    nsd_cache_destroy(cache);
    return status;
}

static nsd_status create_traversal(nsd_device *device)
{
    nsd_cache *cache;
    nsd_graph *graph;
    nsd_traversal *traversal;
    assert_ok(nsd_graph_open("kronecker:4", NULL, &graph));
    assert_ok(nsd_cache_create(device, &small_cache, &cache));
    const nsd_status status = nsd_traversal_create(device, cache, graph, &traversal);
    assert_int_equal(nsd_cache_get_info(cache)->pages->launches, 0);
    nsd_traversal_destroy(traversal);
    nsd_cache_destroy(cache);
    nsd_graph_close(graph);
    return status;
}

static nsd_status allocate_managed(nsd_device *device)
{
    void *memory;
    const nsd_status status = nsd_managed_alloc(device, 100, NULL, &memory);
    assert_true((status == NSD_OK) == (memory != NULL));
    const bool paged_only = memory && nsd_managed_get_info(memory)->kind == NSD_PAGED_ONLY;
    assert_ok(nsd_managed_free(memory));
    return paged_only ? NSD_UNSUPPORTED : status;
}

static nsd_status run_heat_bath(nsd_device *device)
{
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {2, 2, 2, 2}};
    const nsd_heat_bath_options options = {.size = sizeof options, .beta = 6};
    nsd_gauge *start, *end;
    assert_ok(nsd_gauge_create_unit(&lattice, &start));
    const nsd_status status = nsd_heat_bath(device, start, &options, &end);
    nsd_gauge_destroy(start);
    nsd_gauge_destroy(end);
    return status;
}

static const family families[] = {
    {"tasks", "the task queue", launch_tasks, "    return nth;", "  return nth/2;", 1},
    {"scheduler", "the scheduler", create_job, "= waiting->task[place + 1]",
     "= waiting->task[place + 0]", 1},
    {"paging-replay", "paging", create_cache, "writes ? NSD_PAGE_DIRTY : 0",
     "writes ? 0 : 0             ", 1},
    /* Its one is the cache's. */
    {"graphs", "the graph traversals", create_traversal, "start + PIECE_EDGES, HEAD",
     "start + 63         , HEAD", 1},
    {"heat-bath", "the heat bath", run_heat_bath, "2 * beta *", "3 * beta *", 0},
    {"managed-memory", "managed memory", allocate_managed, "to[i] = from[i];", "to[i] = from[0];",
     0},
};

static uint64_t launches_of(nsd_status (*use)(nsd_device *device), nsd_device *device)
{
    const uint64_t before = nsd_count_total(NSD_COUNT_LAUNCHES);
    assert_ok(use(device));
    return nsd_count_total(NSD_COUNT_LAUNCHES) - before;
}

/* The second device is as a later process finds it. It launches nothing that the first use of a
 * device does not launch anyway, so it launches less than the first. */
static void pass_once(const family *tested)
{
    uint64_t launches[2];
    for (unsigned i = 0; i < 2; i++) {
        nsd_device *device;
        assert_ok(nsd_device_open(NULL, &device));
        check_programs = 0;
        launches[i] = launches_of(tested->use, device);
        assert_int_equal(check_programs, i == 0 ? tested->own_programs : 0);
        nsd_device_close(device);
    }
    assert_true(launches[1] < launches[0]);
}

static void fail_every_time(const family *tested)
{
    nsd_device *device;
    broken = tested;
    edits = 0;
    assert_ok(nsd_device_open(NULL, &device));
    for (int i = 0; i < 2; i++) {
        assert_fails(tested->use(device), NSD_DEVICE_ERROR, "computes wrong results");
        assert_contains(nsd_last_error(), device->info.platform);
        assert_contains(nsd_last_error(), device->info.driver);
        assert_contains(nsd_last_error(), tested->family);
    }
    assert_fails(nsd_device_check(device, tested->check), NSD_DEVICE_ERROR, tested->family);
    assert_true(edits > 0);
    nsd_device_close(device);
}

static void check_family(void **state)
{
    const family *tested = *state;
    nsd_device *device;
    broken = NULL;
    if (tested->use == allocate_managed) {
        setenv("NEARSIDE_CACHE", "off", 1);
        assert_ok(nsd_device_open(NULL, &device));
        const nsd_status status = allocate_managed(device);
        nsd_device_close(device);
        skip_unless(status != NSD_UNSUPPORTED, nsd_last_error());
    }
    setenv("NEARSIDE_CACHE", scratch_path(tested->check).chars, 1);
    pass_once(tested);
    setenv("NEARSIDE_CACHE", "off", 1);
    fail_every_time(tested);
}

static void the_public_call_ignores_a_pass(void **state)
{
    nsd_device *device;
    (void)state;
    broken = NULL;
    assert_ok(nsd_device_open(NULL, &device));
    assert_ok(launch_tasks(device));
    assert_int_equal(launches_of(launch_tasks, device), 0);
    const uint64_t before = nsd_count_total(NSD_COUNT_LAUNCHES);
    assert_ok(nsd_device_check(device, "tasks"));
    assert_true(nsd_count_total(NSD_COUNT_LAUNCHES) > before);
    assert_int_equal(launches_of(launch_tasks, device), 0);
    assert_fails(nsd_device_check(device, "taste"), NSD_BAD_ARGUMENT, "no check 'taste'");
    assert_fails(nsd_device_check(NULL, "tasks"), NSD_BAD_ARGUMENT, "NULL");
    nsd_device_close(device);

    broken = &families[0];
    assert_ok(nsd_device_open(NULL, &device));
    assert_fails(nsd_device_check(device, NULL), NSD_DEVICE_ERROR, broken->family);
    nsd_device_close(device);
}

int main(void)
{
    static cl_icd_dispatch table;
    table = *nsd_dispatch;
    table.clCreateProgramWithSource = miscompile;
    nsd_use_dispatch(&table);
    setenv("NEARSIDE_CACHE", "off", 1);
    struct CMUnitTest tests[1 + NSD_COUNT_OF(families)] = {
        cmocka_unit_test(the_public_call_ignores_a_pass)};
    for (size_t i = 0; i < NSD_COUNT_OF(families); i++)
        tests[1 + i] = (struct CMUnitTest){.name = families[i].check,
                                           .test_func = check_family,
                                           .initial_state = (void *)&families[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
