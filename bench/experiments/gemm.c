#include "bench/experiments/gemm.h"

#include "bench/experiments/blas.h"
#include "host/runtime/commands.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    A,
    B,
    C,
    MATRICES,
    LARGEST_ORDER = 4096
};

typedef struct {
    nsd_device *device;
    size_t order;
    cl_kernel kernel; /* NULL for CLBlast */
    size_t items, group_size;
    nsd_buffer *matrices[MATRICES];
    float *host; /* room for one of them */
} product;

/* Whole numbers up to 32, so that every partial sum is exact in any order. */
static float entry(uint64_t matrix, size_t index)
{
    return (float)((int)(nsd_mix(matrix << 32 | index) % 65) - 32);
}

static void fill_host(const product *p, unsigned matrix)
{
    for (size_t i = 0; i < p->order * p->order; i++)
        p->host[i] = entry(matrix, i);
}

static nsd_status fill(const product *p, unsigned matrix)
{
    fill_host(p, matrix);
    return nsd_buffer_write(p->matrices[matrix], 0, nsd_buffer_size(p->matrices[matrix]), p->host);
}

static nsd_status run_product(void *context, size_t iterations)
{
    const product *p = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(
            p->kernel
                ? nsd_kernel_launch(p->device, p->kernel, p->items / p->group_size, p->group_size)
                : blas_sgemm(p->device, p->order, nsd_buffer_mem(p->matrices[A]),
                             nsd_buffer_mem(p->matrices[B]), nsd_buffer_mem(p->matrices[C])));
    return nsd_device_finish(p->device);
}

static nsd_status reset_product(void *context)
{
    return fill(context, C);
}

static double row_times(const product *p, size_t row, const double *vector)
{
    double sum = 0;
    for (size_t column = 0; column < p->order; column++)
        sum += p->host[row * p->order + column] * vector[column];
    return sum;
}

/* Freivalds' test, C x = A (B x), which covers every entry in quadratic time. It is exact too. */
static nsd_status check_product(void *context)
{
    const product *p = context;
    double x[LARGEST_ORDER] = {0}, bx[LARGEST_ORDER] = {0}, abx[LARGEST_ORDER] = {0};
    for (size_t i = 0; i < p->order; i++)
        x[i] = (double)(1 + nsd_mix(i) % 1024);
    fill_host(p, B);
    for (size_t row = 0; row < p->order; row++)
        bx[row] = row_times(p, row, x);
    fill_host(p, A);
    for (size_t row = 0; row < p->order; row++)
        abx[row] = row_times(p, row, bx);
    NSD_TRY(nsd_buffer_read(p->matrices[C], 0, nsd_buffer_size(p->matrices[C]), p->host));
    for (size_t row = 0; row < p->order; row++)
        NSD_REQUIRE(row_times(p, row, x) == abx[row], NSD_BAD_DATA,
                    "row %zu of %s product is wrong", row,
                    p->kernel ? "the simple kernel's" : "CLBlast's");
    return NSD_OK;
}

static void destroy_product(void *context)
{
    product *p = context;
    for (size_t i = 0; i < MATRICES; i++)
        nsd_buffer_destroy(p->matrices[i]);
    nsd_release_kernel(p->kernel);
    free(p->host);
    free(p);
}

static nsd_status build_simple_kernel(product *p)
{
    const bool cpu = nsd_device_get_info(p->device)->type == NSD_DEVICE_CPU;
    const unsigned lanes = cpu ? 16 : 4, rows = cpu ? 4 : 8;
    char options[64];
    snprintf(options, sizeof options, "-DVECTOR=float%u -DROWS=%u", lanes, rows);
    NSD_TRY(nsd_kernel_build(p->device, "#include <nearside/bench/gemm.cl>", options, "multiply",
                             &p->kernel));
    size_t limit;
    NSD_TRY(nsd_kernel_max_group_size(p->device, p->kernel, &limit));
    for (p->group_size = cpu ? 1 : 128; p->group_size > limit;)
        p->group_size /= 2;
    p->items = p->order * p->order / lanes / rows;
    cl_mem a = nsd_buffer_mem(p->matrices[A]), b = nsd_buffer_mem(p->matrices[B]);
    cl_mem c = nsd_buffer_mem(p->matrices[C]);
    const cl_uint order = (cl_uint)p->order;
    return NSD_SET_ARGS(p->kernel, NSD_ARG(c), NSD_ARG(a), NSD_ARG(b), NSD_ARG(order));
}

static nsd_status set_up(nsd_device *device, size_t order, bool simple, void **context)
{
    product *p = *context = malloc(sizeof *p);
    NSD_REQUIRE_MEMORY(p);
    const size_t bytes = order * order * sizeof(float);
    *p = (product){.device = device, .order = order, .host = malloc(bytes)};
    NSD_REQUIRE_MEMORY(p->host);
    for (unsigned matrix = 0; matrix < MATRICES; matrix++) {
        NSD_TRY(nsd_buffer_create(device, bytes, &p->matrices[matrix]));
        NSD_TRY(fill(p, matrix));
    }
    return simple ? build_simple_kernel(p) : NSD_OK;
}

size_t bench_gemm_order(const bench_session *session)
{
    const nsd_device_info *info = nsd_device_get_info(session->run->device);
    return session->quick ? 128 : info->shares_host_memory ? 1024 : LARGEST_ORDER;
}

nsd_status bench_gemm_subject(const bench_session *session, nsd_device *device, bool simple,
                              bench_subject *subject)
{
    const size_t order = bench_gemm_order(session);
    *subject = (bench_subject){.run = run_product,
                               .reset = reset_product,
                               .check = check_product,
                               .destroy = destroy_product,
                               .work = 2 * (double)(order * order * order)};
    snprintf(subject->name, sizeof subject->name, "%s", simple ? "simple kernel" : "CLBlast Sgemm");
    NSD_TRY(nsd_comm_sum(session->run->comm, &subject->work, 1));
    return bench_admit(session, subject, set_up(device, order, simple, &subject->context));
}
