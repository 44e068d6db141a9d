/* These two kernels need no self-check, since every use is held to the solver's own norms. */
#include "host/lattice/observables/point_columns.h"

#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <nearside/correlator.h>

#include <math.h>
#include <stdlib.h>

static nsd_decomposition *decomposition_of(const nsd_point_columns *columns)
{
    return columns->solver->b[NSD_EVEN]->decomposition;
}

/* It is built for one right-hand side, so that one program serves any number. */
static nsd_status build(const nsd_domain *domain, unsigned rhs, const char *name,
                        nsd_cell_kernel *kernel)
{
    const nsd_cell_kernel_recipe recipe = {.file = "correlator.cl", .name = name};
    NSD_TRY(nsd_cell_kernel_build(domain, nsd_spinor_format(NSD_DOUBLE, 1), recipe, kernel));
    kernel->shape.rhs_count = rhs;
    return NSD_OK;
}

static nsd_status create_here(nsd_point_columns *columns)
{
    const nsd_decomposition *decomposition = decomposition_of(columns);
    const unsigned rhs = nsd_solver_rhs(columns->solver);
    columns->domains = calloc(decomposition->domain_count, sizeof *columns->domains);
    NSD_REQUIRE_MEMORY(columns->domains);
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        const nsd_domain *domain = &decomposition->domains[i];
        nsd_column_domain *own = &columns->domains[i];
        NSD_TRY(build(domain, rhs, "set_points", &own->set_points));
        NSD_TRY(build(domain, rhs, "add_density", &own->add_density));
        NSD_TRY(nsd_buffer_create(
            domain->device, nsd_volume(domain->layout.box.extent) * sizeof(double), &own->density));
    }
    return NSD_OK;
}

nsd_status nsd_point_columns_create(nsd_point_columns *columns)
{
    return nsd_agreed(decomposition_of(columns)->geometry.comm, create_here(columns));
}

void nsd_point_columns_release(nsd_point_columns *columns)
{
    for (unsigned i = 0; columns->domains && i < decomposition_of(columns)->domain_count; i++) {
        nsd_release_kernel(columns->domains[i].set_points.kernel);
        nsd_release_kernel(columns->domains[i].add_density.kernel);
        nsd_buffer_destroy(columns->domains[i].density);
    }
    free(columns->domains);
}

/* The inverse of nsd_layout_site(). It sets nothing if the site is outside the box. */
static void find_site(const nsd_layout *layout, const unsigned at[NSD_AXES], cl_uint *cell,
                      cl_uint *lane)
{
    unsigned in_piece[NSD_AXES], piece[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        const unsigned in_box = at[axis] - layout->box.origin[axis];
        if (in_box >= layout->box.extent[axis])
            return;
        const unsigned in_cells = axis == NSD_X ? in_box / 2 : in_box;
        in_piece[axis] = in_cells % layout->extent[axis];
        piece[axis] = in_cells / layout->extent[axis];
    }
    *cell = (cl_uint)nsd_site_index(layout->extent, in_piece);
    *lane = (cl_uint)nsd_site_index(layout->pieces, piece);
}

static nsd_status set_sources(const nsd_point_columns *columns, const unsigned source[NSD_AXES],
                              cl_uint first)
{
    const double value = ldexp(1, NSD_SOURCE_EXPONENT);
    for (unsigned i = 0; i < decomposition_of(columns)->domain_count; i++)
        for (unsigned parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
            const nsd_cell_kernel *kernel = &columns->domains[i].set_points;
            cl_uint cell = CL_UINT_MAX, lane = 0;
            if (parity == nsd_parity_of(source))
                find_site(&kernel->domain->layout, source, &cell, &lane);
            NSD_TRY(NSD_LAUNCH_CELLS(kernel, NSD_FIELD_ARGS(columns->solver->b[parity], i),
                                     NSD_ARG(cell), NSD_ARG(lane), NSD_ARG(first), NSD_ARG(value)));
        }
    return NSD_OK;
}

static nsd_status add_density(const nsd_point_columns *columns, unsigned parity)
{
    for (unsigned i = 0; i < decomposition_of(columns)->domain_count; i++) {
        const nsd_cell_kernel *kernel = &columns->domains[i].add_density;
        const cl_uint first_cell = parity * (cl_uint)kernel->domain->layout.cells;
        cl_mem density = nsd_buffer_mem(columns->domains[i].density);
        NSD_TRY(NSD_LAUNCH_CELLS(kernel, NSD_FIELD_ARGS(columns->solver->x[parity], i),
                                 NSD_ARG(density), NSD_ARG(first_cell)));
    }
    return NSD_OK;
}

nsd_status nsd_point_columns_solve(nsd_point_columns *columns, const unsigned source[NSD_AXES],
                                   unsigned first)
{
    nsd_solver *solver = columns->solver;
    double norm2[NSD_MAX_RHS] = {0};
    NSD_TRY(nsd_solver_require_links(solver));
    NSD_TRY(nsd_defer_failure(decomposition_of(columns), set_sources(columns, source, first)));
    NSD_TRY(nsd_solver_run(solver));
    for (unsigned parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_defer_failure(decomposition_of(columns), add_density(columns, parity)));
        NSD_TRY(nsd_vectors_add_norms(&solver->precise.vectors, solver->x[parity], norm2));
    }
    for (unsigned j = 0; j < nsd_solver_rhs(solver); j++) {
        const double source2 = ldexp(solver->source2[j], -2 * NSD_SOURCE_EXPONENT);
        NSD_REQUIRE(source2 == (first + j < NSD_PROPAGATOR_COLUMNS), NSD_DEVICE_ERROR,
                    "the device made a point source whose squared norm is %g", source2);
        columns->norm2 += ldexp(norm2[j], -2 * NSD_SOURCE_EXPONENT);
    }
    return NSD_OK;
}

static void add_slices(const nsd_layout *layout, const double *density, unsigned axis,
                       double *by_coordinate)
{
    for (unsigned parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        unsigned cell[NSD_AXES] = {0}, at[NSD_AXES];
        for (size_t i = 0; i < layout->cells; i++) {
            for (unsigned lane = 0; lane < layout->lanes; lane++) {
                nsd_layout_site(layout, parity, cell, lane, at);
                by_coordinate[at[axis]] += *density++;
            }
            for (int mu = NSD_X; mu < NSD_AXES && ++cell[mu] == layout->extent[mu]; mu++)
                cell[mu] = 0;
        }
    }
}

static nsd_status sum_here(const nsd_point_columns *columns, unsigned axis, unsigned origin,
                           double *correlator)
{
    const nsd_decomposition *decomposition = decomposition_of(columns);
    const size_t slices = decomposition->geometry.extent[axis];
    const size_t sites = nsd_volume(decomposition->domains[0].layout.box.extent);
    double *by_coordinate = calloc(slices + sites, sizeof(double));
    NSD_REQUIRE_MEMORY(by_coordinate);
    double *density = by_coordinate + slices;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < decomposition->domain_count && status == NSD_OK; i++) {
        status = nsd_buffer_read(columns->domains[i].density, 0, sites * sizeof(double), density);
        add_slices(&decomposition->domains[i].layout, density, axis, by_coordinate);
    }
    for (size_t n = 0; n < slices; n++)
        correlator[n] = ldexp(by_coordinate[(origin + n) % slices], -2 * NSD_SOURCE_EXPONENT);
    free(by_coordinate);
    return status;
}

nsd_status nsd_point_columns_sum(const nsd_point_columns *columns, unsigned axis, unsigned origin,
                                 double *correlator)
{
    const nsd_geometry *geometry = &decomposition_of(columns)->geometry;
    NSD_TRY(nsd_comm_agree(geometry->comm, sum_here(columns, axis, origin, correlator)));
    NSD_TRY(nsd_comm_sum(geometry->comm, correlator, geometry->extent[axis]));
    double total = 0;
    for (unsigned n = 0; n < geometry->extent[axis]; n++)
        total += correlator[n];
    NSD_REQUIRE(fabs(total - columns->norm2) <= 1e-7 * total, NSD_DEVICE_ERROR,
                "the device's correlator sums to %g, and the squares of its solutions to %g", total,
                columns->norm2);
    return NSD_OK;
}
