#include "bench/experiments/coarse_product.h"

#include "bench/experiments/blas.h"
#include "bench/experiments/lattices.h"
#include "host/lattice/multigrid/grid.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    MATRICES,
    IN,
    OUT,
    ARRAYS,
    ORDER = 48,
    SOURCES = 12
};

typedef struct {
    nsd_device *device;
    nsd_decomposition *decomposition;
    nsd_coarse_grid grid;
    size_t sites;
    nsd_dense_array arrays[ARRAYS];
    float complex *on_host[ARRAYS];
} product;

static nsd_status run_ours(void *context, size_t iterations)
{
    const product *p = context;
    const nsd_dense out = {&p->arrays[OUT], 0}, in = {&p->arrays[IN], 0};
    const nsd_dense matrices = {&p->arrays[MATRICES], 0};
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(NSD_GRID_RUN(&p->grid, NSD_MG_MULTIPLY, nsd_tile_items(&p->grid, p->sites),
                             NSD_DENSE(out), NSD_DENSE(matrices), NSD_DENSE(in)));
    return nsd_device_finish(p->device);
}

static nsd_buffer *buffer_of(const product *p, unsigned array)
{
    return p->arrays[array].parts[0];
}

static nsd_status run_clblast(void *context, size_t iterations)
{
    const product *p = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(blas_batched_cgemm(
            p->device, ORDER, SOURCES, p->sites, nsd_buffer_mem(buffer_of(p, MATRICES)),
            nsd_buffer_mem(buffer_of(p, IN)), nsd_buffer_mem(buffer_of(p, OUT))));
    return nsd_device_finish(p->device);
}

/* Whole numbers up to 32, so that every partial sum is exact in any order. */
static nsd_status fill(const product *p, unsigned array)
{
    for (size_t i = 0; i < p->arrays[array].length; i++) {
        const uint64_t bits = nsd_mix((uint64_t)array << 32 | i);
        p->on_host[array][i] = (float)(bits % 65) - 32 + I * ((float)(bits / 65 % 65) - 32);
    }
    return nsd_buffer_write(buffer_of(p, array), 0, nsd_buffer_size(buffer_of(p, array)),
                            p->on_host[array]);
}

static nsd_status reset(void *context)
{
    return fill(context, OUT);
}

/* Freivalds' test: one combination of the columns covers every entry. */
static double complex combined(const float complex *columns, size_t row)
{
    double complex sum = 0;
    for (size_t j = 0; j < SOURCES; j++)
        sum += (double)(1 + nsd_mix(j) % 1024) * columns[j * ORDER + row];
    return sum;
}

static bool is_right(const product *p, size_t site)
{
    const float complex *matrix = p->on_host[MATRICES] + site * ORDER * ORDER;
    double complex expected[ORDER] = {0};
    for (size_t k = 0; k < ORDER; k++) {
        const double complex x = combined(p->on_host[IN] + site * ORDER * SOURCES, k);
        for (size_t row = 0; row < ORDER; row++)
            expected[row] += matrix[k * ORDER + row] * x;
    }
    for (size_t row = 0; row < ORDER; row++)
        if (combined(p->on_host[OUT] + site * ORDER * SOURCES, row) != expected[row])
            return false;
    return true;
}

static nsd_status check(void *context)
{
    const product *p = context;
    NSD_TRY(
        nsd_buffer_read(buffer_of(p, OUT), 0, nsd_buffer_size(buffer_of(p, OUT)), p->on_host[OUT]));
    for (size_t site = 0; site < p->sites; site++)
        NSD_REQUIRE(is_right(p, site), NSD_BAD_DATA, "the product at site %zu is wrong", site);
    return NSD_OK;
}

/* With blocks of one site, the coarse grid is the lattice itself. */
static nsd_status set_up(const nsd_lattice *lattice, product *p)
{
    const nsd_grid_sizes sizes = {{1, 1, 1, 1}, ORDER / 2, ORDER / 2, SOURCES};
    const nsd_decomposition_options options = {.placement = NSD_PLACE_OFF,
                                               .tiled = p->device->traits.simd_width > 1};
    nsd_geometry geometry;
    NSD_TRY(nsd_geometry_from(lattice, &geometry));
    NSD_TRY(nsd_decomposition_create(p->device, &geometry, options, &p->decomposition));
    NSD_TRY(nsd_coarse_grid_create(p->decomposition, p->decomposition, sizes, &p->grid));
    for (unsigned array = 0; array < ARRAYS; array++) {
        const size_t length = p->sites * ORDER * (array == MATRICES ? ORDER : SOURCES);
        NSD_TRY(nsd_dense_create(p->decomposition, length, 1, &p->arrays[array]));
        NSD_TRY(nsd_host_allocate(length * sizeof(float complex), "the matrices",
                                  (void **)&p->on_host[array]));
        NSD_TRY(fill(p, array));
    }
    return NSD_OK;
}

static void release(product *p)
{
    for (unsigned array = 0; array < ARRAYS; array++) {
        nsd_dense_release(&p->arrays[array]);
        free(p->on_host[array]);
    }
    nsd_coarse_grid_release(&p->grid);
    nsd_decomposition_release(p->decomposition);
}

/* The first coarse level of the usual lattice, with blocks of 4^4. */
static nsd_lattice coarse_lattice(const bench_session *session)
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    bench_suitable_lattice(session, lattice.extent);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        lattice.extent[axis] /= 4;
    return lattice;
}

nsd_status bench_coarse_product(bench_session *session)
{
    static const char name[] = "solve/coarse-product";
    if (!bench_wants(session, name))
        return NSD_OK;
    const nsd_lattice lattice = coarse_lattice(session);
    product p = {.device = session->run->device, .sites = nsd_volume(lattice.extent)};
    const double flops =
        8.0 * ORDER * ORDER * SOURCES * (double)p.sites * nsd_comm_size(session->run->comm);
    bench_subject pair[2] = {
        {"nearside", &p, run_ours, .reset = reset, .check = check, .work = flops},
        {"CLBlast's batched Cgemm", &p, run_clblast, .reset = reset, .check = check,
         .work = flops}};
    nsd_status status = bench_admit(session, &pair[0], set_up(&lattice, &p));
    pair[1].skipped = pair[0].skipped;
    if (status == NSD_OK)
        status = bench_measure(session, name, pair, 2);
    if (status == NSD_OK)
        bench_add_row(session, name, bench_gigaflops, &pair[0], &pair[1]);
    release(&p);
    return status;
}
