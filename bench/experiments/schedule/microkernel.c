/* Sets a microkernel up on a device, and checks its output. */
#include "bench/experiments/schedule/microkernel.h"

#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const microkernel *const microkernels[MICROKERNELS] = {
    &micro_private_table, &micro_private_rows,   &micro_shared_lines, &micro_pointer_chase,
    &micro_mixed_phases,  &micro_stalled_gather, &micro_spmv,         &micro_stencil,
    &micro_histogram,     &micro_matmul,         &micro_kmeans,       &micro_transpose,
    &micro_hash_probe};

typedef struct {
    const microkernel *kernel;
    micro_problem *problem;
    unsigned array;
} filling;

static uint32_t input_word(const filling *job, size_t index)
{
    uint32_t word = (uint32_t)nsd_mix((uint64_t)job->array << 48 | index);
    const float small = (float)(1 + word % 16);
    if (job->kernel->floats)
        memcpy(&word, &small, sizeof word);
    return word;
}

static nsd_status fill_range(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const filling *job = context;
    uint32_t *words = job->problem->arrays[job->array];
    for (size_t i = begin; i < end; i++)
        words[i] =
            job->array == MICRO_OUT ? job->kernel->expect(job->problem, i) : input_word(job, i);
    return NSD_OK;
}

static nsd_status fill(const microkernel *kernel, micro_problem *problem, unsigned array)
{
    filling job = {kernel, problem, array};
    return nsd_parallel_for(problem->words[array], 64, fill_range, &job);
}

static nsd_status solve_on_host(const microkernel *kernel, micro_problem *problem)
{
    for (unsigned array = 0; array < MICRO_ARRAYS; array++) {
        if (problem->words[array] == 0)
            continue;
        NSD_TRY(nsd_host_allocate(problem->words[array] * sizeof(uint32_t), kernel->name,
                                  (void **)&problem->arrays[array]));
        if (array != MICRO_OUT)
            NSD_TRY(fill(kernel, problem, array));
    }
    if (kernel->arrange)
        kernel->arrange(problem);
    return kernel->expect ? fill(kernel, problem, MICRO_OUT) : NSD_OK;
}

static nsd_status upload(micro_case *test, const micro_problem *problem)
{
    for (unsigned array = 0; array < MICRO_ARRAYS; array++)
        if (problem->words[array] > 0)
            NSD_TRY(nsd_buffer_create_from(
                test->device, problem->words[array] * sizeof(uint32_t), problem->arrays[array],
                array == MICRO_OUT ? &test->expected : &test->arrays[array]));
    NSD_TRY(
        nsd_buffer_create(test->device, nsd_buffer_size(test->expected), &test->arrays[MICRO_OUT]));
    NSD_TRY(nsd_buffer_create(test->device, sizeof(cl_uint), &test->wrong));
    return nsd_kernel_build(test->device, "#include <nearside/bench/schedule/compare.cl>", NULL,
                            "count_wrong", &test->compare);
}

/* A launch takes about half a millisecond on a large GPU, and one or two on a CPU. */
static micro_problem shape_problem(const nsd_device_info *info, const microkernel *kernel,
                                   bool small)
{
    const unsigned max_cores = 16;
    micro_problem problem = {.cpu = info->type == NSD_DEVICE_CPU};
    problem.tasks = (size_t)1 << (problem.cpu ? kernel->log_cpu_tasks : kernel->log_gpu_tasks);
    for (unsigned cores = 4; problem.cpu && cores <= nsd_min(info->compute_units, max_cores);
         cores *= 2)
        problem.tasks *= 2;
    if (small)
        problem.tasks /= problem.cpu ? 8 : 64;
    problem.words[MICRO_OUT] = problem.tasks;
    kernel->shape(&problem);
    return problem;
}

nsd_status micro_create(nsd_device *device, const microkernel *kernel, bool small, micro_case *made)
{
    micro_problem problem = shape_problem(nsd_device_get_info(device), kernel, small);
    *made = (micro_case){device, kernel, problem.tasks, .size = problem.size};
    nsd_status status = solve_on_host(kernel, &problem);
    if (status == NSD_OK)
        status = upload(made, &problem);
    for (unsigned array = 0; array < MICRO_ARRAYS; array++)
        free(problem.arrays[array]);
    return status;
}

void micro_destroy(micro_case *test)
{
    for (unsigned array = 0; array < MICRO_ARRAYS; array++)
        nsd_buffer_destroy(test->arrays[array]);
    nsd_buffer_destroy(test->expected);
    nsd_buffer_destroy(test->wrong);
    nsd_release_kernel(test->compare);
    *test = (micro_case){0};
}

nsd_status micro_create_job(const micro_case *test, const nsd_comm *comm, unsigned window_cycles,
                            nsd_job **job)
{
    char source[128];
    snprintf(source, sizeof source, "#include <nearside/bench/schedule/%s.cl>", test->kernel->name);
    for (char *dash; (dash = strchr(source, '-'));)
        *dash = '_';
    const bool cpu = nsd_device_get_info(test->device)->type == NSD_DEVICE_CPU;
    const nsd_job_options options = {.size = sizeof options,
                                     .build_options = cpu ? "-DON_CPU=1" : "-DON_CPU=0",
                                     .comm = comm,
                                     .window_cycles = window_cycles,
                                     .state_bytes = test->kernel->state_bytes};
    NSD_TRY(nsd_job_create(test->device, source, "run", &options, job));
    NSD_TRY(nsd_job_set_buffer(*job, 0, test->arrays[MICRO_OUT]));
    for (unsigned array = MICRO_A; array <= MICRO_C; array++)
        NSD_TRY(nsd_job_set_buffer(*job, 1 + array, test->arrays[array]));
    return nsd_job_set_arg(*job, MICRO_ARRAYS, sizeof test->size, &test->size);
}

static nsd_status count_wrong(const micro_case *test, cl_uint *wrong)
{
    const cl_uint words = (cl_uint)(nsd_buffer_size(test->expected) / sizeof(cl_uint));
    cl_mem out = nsd_buffer_mem(test->arrays[MICRO_OUT]), expected = nsd_buffer_mem(test->expected);
    cl_mem counter = nsd_buffer_mem(test->wrong);
    const size_t group_size = nsd_min(256, nsd_device_get_info(test->device)->max_group_size);
    *wrong = 0;
    NSD_TRY(nsd_buffer_write(test->wrong, 0, sizeof *wrong, wrong));
    NSD_TRY(NSD_SET_ARGS(test->compare, NSD_ARG(out), NSD_ARG(expected), NSD_ARG(words),
                         NSD_ARG(counter)));
    NSD_TRY(nsd_kernel_launch(test->device, test->compare, nsd_divide_up(words, group_size),
                              group_size));
    return nsd_buffer_read(test->wrong, 0, sizeof *wrong, wrong);
}

nsd_status micro_clear(const micro_case *test)
{
    const cl_uint zero = 0;
    const nsd_buffer *out = test->arrays[MICRO_OUT];
    return nsd_opencl(clEnqueueFillBuffer(nsd_device_queue(test->device), nsd_buffer_mem(out),
                                          &zero, sizeof zero, 0, nsd_buffer_size(out), 0, NULL,
                                          NULL),
                      "clear a buffer");
}

nsd_status micro_check(const micro_case *test)
{
    cl_uint wrong;
    NSD_TRY(count_wrong(test, &wrong));
    NSD_REQUIRE(wrong == 0, NSD_BAD_DATA, "%s left %u values wrong", test->kernel->name, wrong);
    return NSD_OK;
}
