#include "bench/experiments/stream.h"

#include "bench/experiments/blas.h"
#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)

/* The arrays, whose positions are also their seeds. */
enum {
    OUT,
    A,
    B,
    MAX_ARRAYS
};

static const struct {
    const char *name, *kernel;
    unsigned arrays, passes;
} kinds[] = {
    [STREAM_COPY] = {"copy kernel", "copy", 2, 2},
    [STREAM_DRIVER_COPY] = {"clEnqueueCopyBuffer", NULL, 2, 2},
    [STREAM_READ] = {"read kernel", "sum", 2, 1},
    [STREAM_TRIAD] = {"triad kernel", "triad", 3, 3},
    [STREAM_AXPY] = {"axpy kernel", "axpy", 2, 3},
    [STREAM_CLBLAST_AXPY] = {"CLBlast Saxpy", NULL, 2, 3},
};

/* How the kernels cover an array; see bench/stream.cl. */
typedef struct {
    unsigned lanes, steps, sum_steps;
    size_t group_size;
} shape;

static const shape gpu_shape = {.lanes = 4, .steps = 1, .sum_steps = 32, .group_size = 256};
static const shape cpu_shape = {.lanes = 16, .steps = 1024, .sum_steps = 1024, .group_size = 1};

typedef struct {
    nsd_device *device;
    stream_kind kind;
    size_t floats, items, group_size;
    cl_kernel fill, kernel;
    nsd_buffer *arrays[MAX_ARRAYS];
} stream;

/* What the fill kernel writes: never zero, and exact. */
static float stream_value(uint32_t seed, size_t index)
{
    uint32_t bits = ((uint32_t)index + seed * 0x3c6ef372U) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
    return (float)((int32_t)(bits >> 8 | 1) - 0x800000) * 0x1p-23F;
}

static nsd_status group_size_for(const stream *s, cl_kernel kernel, size_t wanted, size_t *size)
{
    size_t limit;
    NSD_TRY(nsd_kernel_max_group_size(s->device, kernel, &limit));
    for (*size = wanted; *size > limit;)
        *size /= 2;
    return NSD_OK;
}

static nsd_status fill(const stream *s, cl_uint array)
{
    cl_mem memory = nsd_buffer_mem(s->arrays[array]);
    const size_t floats = nsd_buffer_size(s->arrays[array]) / sizeof(float);
    size_t group_size;
    NSD_TRY(group_size_for(s, s->fill, nsd_min(floats, gpu_shape.group_size), &group_size));
    NSD_TRY(NSD_SET_ARGS(s->fill, NSD_ARG(memory), NSD_ARG(array)));
    return nsd_kernel_launch(s->device, s->fill, floats / group_size, group_size);
}

static nsd_status enqueue(const stream *s)
{
    cl_mem out = nsd_buffer_mem(s->arrays[OUT]), a = nsd_buffer_mem(s->arrays[A]);
    if (s->kernel)
        return nsd_kernel_launch(s->device, s->kernel, s->items / s->group_size, s->group_size);
    if (s->kind == STREAM_CLBLAST_AXPY)
        return blas_saxpy(s->device, s->floats, 2, a, out);
    return nsd_opencl(clEnqueueCopyBuffer(nsd_device_queue(s->device), a, out, 0, 0,
                                          s->floats * sizeof(float), 0, NULL, NULL),
                      "copy a buffer");
}

static nsd_status run_stream(void *context, size_t iterations)
{
    const stream *s = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(enqueue(s));
    return nsd_device_finish(s->device);
}

static nsd_status reset_stream(void *context)
{
    return fill(context, OUT);
}

/* Doubling is exact, so a fused multiply-add gives the same bits. */
static size_t count_wrong(const stream *s, const float *out, size_t first, size_t count)
{
    const bool copies = s->kind == STREAM_COPY || s->kind == STREAM_DRIVER_COPY;
    const float times_a = copies ? 1 : 2, times_addend = copies ? 0 : 1;
    const uint32_t addend = s->kind == STREAM_TRIAD ? B : OUT;
    uint32_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += out[i] != times_a * stream_value(A, first + i) +
                               times_addend * stream_value(addend, first + i);
    return wrong;
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A piece of the output, and what each worker has found in the pieces so far. */
typedef struct {
    const stream *stream;
    float *piece;
    size_t first;
    size_t wrong[NSD_MAX_WORKERS];
    uint32_t sums[NSD_MAX_WORKERS]; /* the read kernel's, less its input's */
} comparison;

static nsd_status compare_range(void *context, size_t begin, size_t end, unsigned worker)
{
    comparison *job = context;
    if (job->stream->kind != STREAM_READ)
        job->wrong[worker] +=
            count_wrong(job->stream, job->piece + begin, job->first + begin, end - begin);
    for (size_t i = begin; job->stream->kind == STREAM_READ && i < end; i++)
        job->sums[worker] += bits_of(job->piece[i]);
    return NSD_OK;
}

static nsd_status deduct_input(void *context, size_t begin, size_t end, unsigned worker)
{
    uint32_t sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += bits_of(stream_value(A, i));
    ((comparison *)context)->sums[worker] -= sum;
    return NSD_OK;
}

static nsd_status compare_output(comparison *job, size_t piece_floats)
{
    const stream *s = job->stream;
    const size_t floats = nsd_buffer_size(s->arrays[OUT]) / sizeof(float), grain = MEBIBYTE / 4;
    for (; job->first < floats; job->first += piece_floats) {
        const size_t count = nsd_min(piece_floats, floats - job->first);
        NSD_TRY(nsd_buffer_read(s->arrays[OUT], job->first * sizeof(float), count * sizeof(float),
                                job->piece));
        NSD_TRY(nsd_parallel_for(count, grain, compare_range, job));
    }
    if (s->kind == STREAM_READ)
        NSD_TRY(nsd_parallel_for(s->floats, grain, deduct_input, job));
    for (unsigned worker = 1; worker < NSD_MAX_WORKERS; worker++) {
        job->wrong[0] += job->wrong[worker];
        job->sums[0] += job->sums[worker];
    }
    NSD_REQUIRE(job->sums[0] == 0, NSD_BAD_DATA, "the read kernel's sum is wrong");
    NSD_REQUIRE(job->wrong[0] == 0, NSD_BAD_DATA, "%s left %zu of %zu values wrong",
                kinds[s->kind].name, job->wrong[0], floats);
    return NSD_OK;
}

static nsd_status check_stream(void *context)
{
    comparison job = {.stream = context};
    const stream *s = job.stream;
    NSD_TRY(nsd_staging_take(s->device, nsd_buffer_size(s->arrays[OUT]), (void **)&job.piece));
    const nsd_status status = compare_output(&job, NSD_STAGING_BYTES / sizeof(float));
    nsd_staging_give_back(s->device, job.piece);
    return status;
}

static void destroy_stream(void *context)
{
    stream *s = context;
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        nsd_buffer_destroy(s->arrays[i]);
    nsd_release_kernel(s->fill);
    nsd_release_kernel(s->kernel);
    free(s);
}

/* Returns a power of two. A GPU gets the most, since it does not report its last-level cache and
 * needs a long kernel to hide the launch. Room is left for several subjects on each rank. */
static size_t array_bytes(const bench_session *session)
{
    const nsd_device_info *info = nsd_device_get_info(session->run->device);
    const size_t wanted = session->quick                 ? 2 * MEBIBYTE
                          : info->type == NSD_DEVICE_CPU ? 8 * info->cache_bytes
                                                         : SIZE_MAX;
    const size_t share = info->memory_bytes / 12 / nsd_comm_node_size(session->run->comm);
    const size_t most = nsd_min(nsd_min(share, info->max_buffer_bytes), 1024 * MEBIBYTE);
    const size_t least = session->quick ? 0 : 128 * MEBIBYTE;
    size_t bytes = MEBIBYTE;
    while (bytes < nsd_max(wanted, least) && 2 * bytes <= most)
        bytes *= 2;
    return bytes;
}

static nsd_status build_kernels(stream *s)
{
    static const char source[] = "#include <nearside/bench/stream.cl>";
    const bool cpu = nsd_device_get_info(s->device)->type == NSD_DEVICE_CPU;
    const shape *form = cpu ? &cpu_shape : &gpu_shape;
    char options[64];
    snprintf(options, sizeof options, "-DLANES=%u -DSTEPS=%u -DSUM_STEPS=%u", form->lanes,
             form->steps, form->sum_steps);
    s->items = s->floats / form->lanes / (s->kind == STREAM_READ ? form->sum_steps : form->steps);
    NSD_TRY(nsd_kernel_build(s->device, source, options, "fill", &s->fill));
    if (!kinds[s->kind].kernel)
        return NSD_OK;
    NSD_TRY(nsd_kernel_build(s->device, source, options, kinds[s->kind].kernel, &s->kernel));
    return group_size_for(s, s->kernel, form->group_size, &s->group_size);
}

static nsd_status create_array(stream *s, unsigned array)
{
    const size_t floats = s->kind == STREAM_READ && array == OUT ? s->items : s->floats;
    NSD_TRY(nsd_buffer_create(s->device, floats * sizeof(float), &s->arrays[array]));
    NSD_TRY(fill(s, array));
    cl_mem memory = nsd_buffer_mem(s->arrays[array]);
    return s->kernel ? nsd_set_args(s->kernel, array, &NSD_ARG(memory), 1) : NSD_OK;
}

static nsd_status set_up(nsd_device *device, stream_kind kind, size_t bytes, void **context)
{
    stream *s = *context = malloc(sizeof *s);
    NSD_REQUIRE_MEMORY(s);
    *s = (stream){.device = device, .kind = kind, .floats = bytes / sizeof(float)};
    NSD_TRY(nsd_device_require_room(device, kinds[kind].arrays * bytes, bytes,
                                    "measuring the bandwidth"));
    NSD_TRY(build_kernels(s));
    for (unsigned array = 0; array < kinds[kind].arrays; array++)
        NSD_TRY(create_array(s, array));
    return nsd_device_finish(device);
}

nsd_status bench_stream_subject(const bench_session *session, stream_kind kind,
                                bench_subject *subject)
{
    const size_t bytes = array_bytes(session);
    *subject = (bench_subject){.run = run_stream,
                               .reset = reset_stream,
                               .check = check_stream,
                               .destroy = destroy_stream,
                               .work = (double)(kinds[kind].passes * bytes)};
    snprintf(subject->name, sizeof subject->name, "%s", kinds[kind].name);
    NSD_TRY(nsd_comm_sum(session->run->comm, &subject->work, 1));
    return bench_admit(session, subject,
                       set_up(session->run->device, kind, bytes, &subject->context));
}
