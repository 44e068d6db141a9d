/* Inputs are small integers, so every sum is exact in any order. */
#include "bench/experiments/unmodified/kernels.h"

enum {
    REDUCTION_GROUP = 256
};

static const cl_float alpha = 2.5F;

static void shape_vector(micro_problem *p)
{
    p->size = (uint32_t)p->tasks;
    p->words[MICRO_A] = p->tasks;
}

/* The largest square of at most `tasks` elements whose side is a power of two. */
static void shape_square(micro_problem *p)
{
    p->size = 1U << (63 - __builtin_clzll(p->tasks)) / 2;
    p->words[MICRO_A] = p->words[MICRO_OUT] = (size_t)p->size * p->size;
}

/* The output starts as zeros. */
static uint32_t scaled(const micro_problem *p, size_t index)
{
    return micro_bits_of(alpha * micro_float_at(p, MICRO_A, index));
}

static const unmodified_kernel saxpy = {
    .data = {"saxpy", MICRO_ORDINARY, 25, 21, .shape = shape_vector, .floats = true,
             .expect = scaled},
    .dimensions = 1,
};

static uint32_t smoothed(const micro_problem *p, size_t at)
{
    const size_t n = p->size, x = at % n, y = at / n;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        return 0;
    const float around = micro_float_at(p, MICRO_A, at - 1) + micro_float_at(p, MICRO_A, at + 1) +
                         micro_float_at(p, MICRO_A, at - n) + micro_float_at(p, MICRO_A, at + n);
    return micro_bits_of(micro_float_at(p, MICRO_A, at) / 2 + around / 8);
}

static const unmodified_kernel stencil = {
    .data = {"stencil", MICRO_ORDINARY, 26, 20, .shape = shape_square, .floats = true,
             .expect = smoothed},
    .dimensions = 2,
    .group = {32, 8},
};

/* The host keeps the second matrix's transpose, so that it reads both by rows. */
static void shape_product(micro_problem *p)
{
    shape_square(p);
    p->words[MICRO_B] = p->words[MICRO_C] = p->words[MICRO_A];
}

static void transpose_second(micro_problem *p)
{
    for (size_t i = 0; i < p->words[MICRO_B]; i++)
        p->arrays[MICRO_C][i] = p->arrays[MICRO_B][i % p->size * p->size + i / p->size];
}

static uint32_t dot_product(const micro_problem *p, size_t row, unsigned other, size_t other_row)
{
    float sum = 0;
    for (size_t k = 0; k < p->size; k++)
        sum += micro_float_at(p, MICRO_A, row * p->size + k) *
               micro_float_at(p, other, other_row * p->size + k);
    return micro_bits_of(sum);
}

static uint32_t product_element(const micro_problem *p, size_t index)
{
    return dot_product(p, index / p->size, MICRO_C, index % p->size);
}

static const unmodified_kernel matmul = {
    .data = {"matmul", MICRO_ORDINARY, 20, 15, .shape = shape_product, .floats = true,
             .arrange = transpose_second, .expect = product_element},
    .dimensions = 2,
    .group = {16, 16},
};

const unmodified_kernel unmodified_tiled_matmul = {
    .data = {"tiled_matmul", MICRO_ORDINARY, 20, 15, .shape = shape_product, .floats = true,
             .arrange = transpose_second, .expect = product_element},
    .dimensions = 2,
    .group = {16, 16},
};

static void shape_matrix_and_vector(micro_problem *p)
{
    shape_square(p);
    p->words[MICRO_B] = p->words[MICRO_OUT] = p->size;
}

static uint32_t row_times_vector(const micro_problem *p, size_t row)
{
    return dot_product(p, row, MICRO_B, 0);
}

static const unmodified_kernel matvec = {
    .data = {"matvec", MICRO_ORDINARY, 26, 21, .shape = shape_matrix_and_vector, .floats = true,
             .expect = row_times_vector},
    .dimensions = 1,
    .group = {256, 1},
};

static void shape_sparse(micro_problem *p)
{
    micro_spmv.shape(p);
    p->size = (uint32_t)p->tasks;
}

static void arrange_sparse(micro_problem *p)
{
    micro_spmv.arrange(p);
}

static uint32_t sparse_row_times_vector(const micro_problem *p, size_t row)
{
    return micro_spmv.expect(p, row);
}

static const unmodified_kernel spmv = {
    .data = {"spmv", MICRO_ORDINARY, 20, 16, .shape = shape_sparse, .floats = true,
             .arrange = arrange_sparse, .expect = sparse_row_times_vector},
    .dimensions = 1,
    .group = {256, 1},
};

static uint32_t mirrored(const micro_problem *p, size_t index)
{
    return p->arrays[MICRO_A][index % p->size * p->size + index / p->size];
}

static const unmodified_kernel transpose = {
    .data = {"transpose", MICRO_ORDINARY, 26, 20, .shape = shape_square, .floats = true,
             .expect = mirrored},
    .dimensions = 2,
    .group = {16, 16},
};

static void shape_sums(micro_problem *p)
{
    shape_vector(p);
    p->words[MICRO_OUT] = p->tasks / REDUCTION_GROUP;
}

static uint32_t group_sum(const micro_problem *p, size_t group)
{
    float sum = 0;
    for (size_t i = 0; i < REDUCTION_GROUP; i++)
        sum += micro_float_at(p, MICRO_A, group * REDUCTION_GROUP + i);
    return micro_bits_of(sum);
}

static const unmodified_kernel reduction = {
    .data = {"reduction", MICRO_ORDINARY, 25, 19, .shape = shape_sums, .floats = true,
             .expect = group_sum},
    .dimensions = 1,
    .group = {REDUCTION_GROUP, 1},
};

const unmodified_kernel *const unmodified_kernels[UNMODIFIED_KERNELS] = {
    &saxpy, &stencil, &matmul, &matvec, &spmv, &transpose, &unmodified_tiled_matmul, &reduction};

/* A kernel takes its inputs, its output, the size and, for saxpy, alpha. */
static nsd_status set_arguments(const unmodified_kernel *kernel, unmodified_case *made)
{
    nsd_arg *next = made->arguments;
    for (unsigned array = 0; array < MICRO_ARRAYS; array++) {
        const bool is_for_host = array == MICRO_C && kernel->data.arrange == transpose_second;
        if (!made->test.arrays[array] || is_for_host)
            continue;
        made->buffers[array] = nsd_buffer_mem(made->test.arrays[array]);
        *next++ = NSD_ARG(made->buffers[array]);
    }
    *next++ = NSD_ARG(made->test.size);
    if (kernel == &saxpy)
        *next++ = NSD_ARG(alpha);
    made->argument_count = (cl_uint)(next - made->arguments);
    return nsd_set_args(made->kernel, 0, made->arguments, made->argument_count);
}

nsd_status unmodified_create(const bench_session *session, nsd_device *device,
                             const unmodified_kernel *kernel, unmodified_case *made)
{
    const size_t *group = kernel->group;
    size_t limit;
    NSD_TRY(nsd_kernel_build(device, "#include <nearside/bench/unmodified.cl>", NULL,
                             kernel->data.name, &made->kernel));
    NSD_TRY(nsd_kernel_max_group_size(device, made->kernel, &limit));
    NSD_REQUIRE(group[0] * group[1] <= limit, NSD_UNSUPPORTED,
                "%s has work-groups of %zu, and the device allows %zu", kernel->data.name,
                group[0] * group[1], limit);
    NSD_TRY(micro_create(device, &kernel->data, session->quick, &made->test));
    const size_t size = made->test.size;
    made->range = (nsd_ndrange){.dimensions = kernel->dimensions,
                                .items = {size, kernel->dimensions > 1 ? size : 1, 1},
                                .group = {group[0], group[1], group[0] > 0}};
    made->group = group[0] ? made->range.group : NULL;
    NSD_TRY(micro_clear(&made->test));
    return set_arguments(kernel, made);
}

void unmodified_destroy(unmodified_case *test)
{
    nsd_release_kernel(test->kernel);
    micro_destroy(&test->test);
}

static nsd_status run_as_given(void *context, size_t launches)
{
    const unmodified_case *own = context;
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(nsd_enqueue_ndrange(own->test.device, own->kernel, &own->range, NULL));
    return nsd_device_finish(own->test.device);
}

static nsd_status clear_output(void *context)
{
    return micro_clear(&((const unmodified_case *)context)->test);
}

static nsd_status check_output(void *context)
{
    return micro_check(&((const unmodified_case *)context)->test);
}

bench_subject unmodified_subject(const bench_session *session, void *context)
{
    return (bench_subject){.name = "the launch as given",
                           .context = context,
                           .run = run_as_given,
                           .reset = clear_output,
                           .check = check_output,
                           .work = 1,
                           .iterations = session->quick ? 2 : UNMODIFIED_BATCH};
}
