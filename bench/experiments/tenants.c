#include "bench/experiments/tenants.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <nearside/partition.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHAINS = 64,
    STEPS = 1024,
    DISTINCT_STARTS = 1021
};

static const cl_float factor = 0.999F;

typedef struct {
    nsd_device *device;
    cl_kernel kernel;
    nsd_buffer *out;
    float *host;
    size_t tasks, group_size;
} arithmetic;

static nsd_status iterate(void *context, size_t iterations)
{
    const arithmetic *job = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(nsd_tasks_launch(job->device, job->kernel, job->tasks, job->group_size));
    return nsd_device_finish(job->device);
}

static nsd_status poison_output(void *context)
{
    const arithmetic *job = context;
    for (size_t item = 0; item < job->tasks * job->group_size; item++)
        job->host[item] = NAN;
    return nsd_buffer_write(job->out, 0, nsd_buffer_size(job->out), job->host);
}

/* The chains are a geometric series. */
static nsd_status check_output(void *context)
{
    const arithmetic *job = context;
    const double shrink = pow(factor, STEPS);
    NSD_TRY(nsd_buffer_read(job->out, 0, nsd_buffer_size(job->out), job->host));
    for (size_t item = 0; item < job->tasks * job->group_size; item++) {
        const double start = (double)(item % DISTINCT_STARTS) + (CHAINS - 1) / 2.0;
        const double exact = start * shrink + (1 - shrink) / (1 - (double)factor);
        NSD_REQUIRE(fabs(job->host[item] - exact) < 1e-4 * exact, NSD_BAD_DATA,
                    "item %zu is %g instead of %g", item, job->host[item], exact);
    }
    return NSD_OK;
}

static void destroy_arithmetic(void *context)
{
    arithmetic *job = context;
    nsd_release_kernel(job->kernel);
    nsd_buffer_destroy(job->out);
    free(job->host);
    free(job);
}

static nsd_status prepare(arithmetic *job, bool quick)
{
    const nsd_device_info *whole = &nsd_device_root(job->device)->info;
    const bool is_cpu = whole->type == NSD_DEVICE_CPU;
    NSD_TRY(nsd_kernel_build(job->device, "#include <nearside/bench/arithmetic.cl>", NULL,
                             "iterate", &job->kernel));
    NSD_TRY(nsd_kernel_max_group_size(job->device, job->kernel, &job->group_size));
    job->group_size = is_cpu ? 1 : nsd_min(job->group_size, 128);
    job->tasks = (size_t)whole->compute_units * (quick ? 16 : is_cpu ? 2048 : 128);
    const size_t bytes = job->tasks * job->group_size * sizeof(float);
    NSD_TRY(nsd_host_allocate(bytes, "the output", (void **)&job->host));
    NSD_TRY(nsd_buffer_create(job->device, bytes, &job->out));
    cl_mem out = nsd_buffer_mem(job->out);
    const cl_uint steps = STEPS;
    return NSD_SET_ARGS(job->kernel, NSD_ARG(out), NSD_ARG(factor), NSD_ARG(steps));
}

nsd_status bench_arithmetic_subject(const bench_session *session, nsd_device *device,
                                    bench_subject *subject)
{
    arithmetic *job = calloc(1, sizeof *job);
    NSD_REQUIRE_MEMORY(job);
    job->device = device;
    subject->context = job;
    subject->run = iterate;
    subject->reset = poison_output;
    subject->check = check_output;
    subject->destroy = destroy_arithmetic;
    NSD_TRY(prepare(job, session->quick));
    subject->work = 2.0 * CHAINS * STEPS * (double)(job->tasks * job->group_size);
    return NSD_OK;
}

typedef struct {
    const bench_subject *subject;
    size_t iterations;
    nsd_failure failure;
} neighbour;

static void *run_neighbour(void *argument)
{
    neighbour *job = argument;
    nsd_failure_note(&job->failure, job->subject->run(job->subject->context, job->iterations));
    return NULL;
}

static nsd_status run_both(void *context, size_t iterations)
{
    const bench_subject *pair = context;
    neighbour second = {.subject = &pair[1], .iterations = iterations};
    pthread_t thread;
    NSD_REQUIRE(pthread_create(&thread, NULL, run_neighbour, &second) == 0, NSD_OUT_OF_MEMORY,
                "cannot start a thread for the neighbour");
    const nsd_status status = pair[0].run(pair[0].context, iterations);
    pthread_join(thread, NULL);
    NSD_TRY(nsd_failure_take(&second.failure));
    return status;
}

static nsd_status reset_both(void *context)
{
    const bench_subject *pair = context;
    NSD_TRY(pair[0].reset(pair[0].context));
    return pair[1].reset(pair[1].context);
}

static nsd_status check_both(void *context)
{
    const bench_subject *pair = context;
    NSD_TRY(pair[0].check(pair[0].context));
    return pair[1].check(pair[1].context);
}

bench_subject bench_together_subject(bench_subject pair[2])
{
    return (bench_subject){.name = "beside a busy neighbour",
                           .context = pair,
                           .run = run_both,
                           .reset = reset_both,
                           .check = check_both,
                           .work = pair[0].work};
}
