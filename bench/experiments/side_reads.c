#include "bench/experiments/side_reads.h"

#include "host/cli/output.h"
#include "host/runtime/commands.h"
#include "host/runtime/system.h"

#include <nearside/partition.h>
#include <nearside/sides.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    TASK_CHUNKS = 16,
    TASK_BYTES = TASK_CHUNKS * NSD_CHUNK_BYTES,
    CHUNK_NUMBERS = NSD_CHUNK_BYTES / sizeof(cl_uint),
    COLUMNS = NSD_CHUNK_BYTES / sizeof(cl_uint4)
};

enum {
    NEAR,
    MIXED,
    FAR,
    PATTERNS
};

static const char *const pattern_names[PATTERNS] = {"near", "mixed", "far"};
static const cl_uint crossings[PATTERNS] = {0, 0xaaaa, 0xffff};

typedef struct {
    nsd_device *device;
    size_t tasks_per_side;
    nsd_sided_buffer *words;
    nsd_buffer *sums;
    cl_kernel kernel;
} reader;

typedef struct {
    const reader *shared;
    cl_uint crossings;
} pattern;

static cl_uint number_at(unsigned side, size_t index)
{
    const cl_uint bits = (2 * (cl_uint)index + side) * 0x9e3779b1U;
    return bits ^ bits >> 15;
}

typedef struct {
    cl_uint *numbers;
    unsigned side;
} filling;

static nsd_status fill_range(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const filling *to = context;
    for (size_t i = begin; i < end; i++)
        to->numbers[i] = number_at(to->side, i);
    return NSD_OK;
}

static nsd_status fill(const reader *job)
{
    const size_t bytes = job->tasks_per_side * TASK_BYTES;
    cl_uint *numbers;
    NSD_TRY(nsd_host_allocate(bytes, "the data to read", (void **)&numbers));
    nsd_status status = NSD_OK;
    for (unsigned side = 0; side < 2 && status == NSD_OK; side++) {
        status = nsd_parallel_for(bytes / sizeof *numbers, 1 << 20, fill_range,
                                  &(filling){numbers, side});
        if (status == NSD_OK)
            status = nsd_sided_buffer_write(job->words, side, 0, bytes, numbers);
    }
    free(numbers);
    return status;
}

static nsd_status set_up(reader *job, bool quick)
{
    const nsd_sides_info *sides;
    NSD_TRY(nsd_sides_find(job->device, &sides));
    NSD_REQUIRE(sides->found, NSD_UNSUPPORTED, "no clear NUMA sides: %s", sides->reason);
    job->tasks_per_side = ((size_t)(quick ? 8 : 1024) << 20) / TASK_BYTES;
    NSD_TRY(nsd_sided_buffer_create(job->device, job->tasks_per_side * TASK_BYTES, &job->words));
    NSD_TRY(nsd_buffer_create(job->device, 2 * job->tasks_per_side * sizeof(cl_uint), &job->sums));
    char options[32];
    snprintf(options, sizeof options, "-DTASK_CHUNKS=%d", TASK_CHUNKS);
    NSD_TRY(nsd_kernel_build(job->device, "#include <nearside/bench/side_reads.cl>", options,
                             "sum_sides", &job->kernel));
    return fill(job);
}

static nsd_status read_all(void *context, size_t iterations)
{
    const pattern *chosen = context;
    const reader *job = chosen->shared;
    cl_mem sums = nsd_buffer_mem(job->sums), words = nsd_sided_buffer_mem(job->words);
    cl_mem map = nsd_sided_buffer_map(job->words);
    size_t group_size;
    NSD_TRY(nsd_kernel_max_group_size(job->device, job->kernel, &group_size));
    NSD_TRY(NSD_SET_ARGS(job->kernel, NSD_ARG(sums), NSD_ARG(words), NSD_ARG(map),
                         NSD_ARG(chosen->crossings)));
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(nsd_tasks_launch_by_side(job->device, job->kernel, 2 * job->tasks_per_side,
                                         job->tasks_per_side, nsd_min(group_size, COLUMNS)));
    return nsd_device_finish(job->device);
}

static cl_uint expected_sum(const pattern *chosen, size_t task)
{
    const size_t per_side = chosen->shared->tasks_per_side;
    cl_uint sum = 0;
    for (unsigned k = 0; k < TASK_CHUNKS; k++) {
        const unsigned side = (task >= per_side) ^ (chosen->crossings >> k & 1);
        const size_t first = (task % per_side * TASK_CHUNKS + k) * CHUNK_NUMBERS;
        for (size_t i = 0; i < CHUNK_NUMBERS; i++)
            sum += number_at(side, first + i);
    }
    return sum;
}

typedef struct {
    const pattern *chosen;
    cl_uint *sums;
} comparison;

static nsd_status compare_sums(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const comparison *job = context;
    for (size_t task = begin; task < end; task++)
        NSD_REQUIRE(job->sums[task] == expected_sum(job->chosen, task), NSD_BAD_DATA,
                    "the sum of task %zu is wrong", task);
    return NSD_OK;
}

/* Each pattern gives different sums, so the stale output of another cannot pass. */
static nsd_status check_sums(void *context)
{
    comparison job = {.chosen = context};
    const nsd_buffer *sums = job.chosen->shared->sums;
    const size_t bytes = nsd_buffer_size(sums);
    NSD_TRY(nsd_host_allocate(bytes, "the sums", (void **)&job.sums));
    nsd_status status = nsd_buffer_read(sums, 0, bytes, job.sums);
    if (status == NSD_OK)
        status = nsd_parallel_for(bytes / sizeof *job.sums, 64, compare_sums, &job);
    free(job.sums);
    return status;
}

static nsd_status measure(bench_session *session, reader *job)
{
    bench_subject admitted = {0}, subjects[PATTERNS];
    pattern patterns[PATTERNS];
    NSD_TRY(bench_admit(session, &admitted, set_up(job, session->quick)));
    admitted.run = read_all;
    admitted.check = check_sums;
    admitted.work =
        2.0 * TASK_BYTES * (double)job->tasks_per_side * nsd_comm_size(session->run->comm);
    admitted.wants_energy = true;
    for (int i = 0; i < PATTERNS; i++) {
        patterns[i] = (pattern){job, crossings[i]};
        subjects[i] = admitted;
        subjects[i].context = &patterns[i];
        snprintf(subjects[i].name, sizeof subjects[i].name, "%s", pattern_names[i]);
    }
    NSD_TRY(bench_measure(session, "locality/read", subjects, PATTERNS));
    for (int i = 0; i < PATTERNS; i++) {
        char name[64];
        snprintf(name, sizeof name, "locality/read/%s", pattern_names[i]);
        json_t *row = bench_add_row(session, name, bench_gigabytes, &subjects[i],
                                    i == MIXED ? NULL : &subjects[MIXED]);
        json_set_figure(row, "joules_per_byte", subjects[i].joules / subjects[i].work,
                        subjects[i].joules_reason);
    }
    return NSD_OK;
}

nsd_status bench_side_reads(bench_session *session)
{
    if (!bench_wants(session, "locality/read/near locality/read/mixed locality/read/far"))
        return NSD_OK;
    reader job = {.device = session->run->device};
    const nsd_status status = measure(session, &job);
    nsd_release_kernel(job.kernel);
    nsd_buffer_destroy(job.sums);
    nsd_sided_buffer_destroy(job.words);
    return status;
}
