/* A coarse grid: the decomposition that has one site for each block of a finer one, its dense
 * fields, and its kernels. cl/lattice/multigrid.clh describes the fields. All calls are collective.
 */
#ifndef NSD_MULTIGRID_GRID_H
#define NSD_MULTIGRID_GRID_H

#include "cl/lattice/multigrid_arguments.clh"
#include "host/lattice/field/cell_kernel.h"
#include "host/lattice/grid/halo.h"

#include <complex.h>

/* Fields of one parity and one size, in a buffer for each domain. */
typedef struct {
    size_t length; /* the complex numbers of a field in a domain */
    nsd_buffer *parts[NSD_MAX_DOMAINS];
} nsd_dense_array;

/* One of them. A field of both parities is an even one and the next. */
typedef struct {
    const nsd_dense_array *array; /* NULL for none */
    unsigned index;
} nsd_dense;

static inline nsd_dense nsd_dense_part(nsd_dense whole, unsigned parity)
{
    return (nsd_dense){whole.array, whole.index + parity};
}

/* They start as zero. Release them after a failure too. */
nsd_status nsd_dense_create(const nsd_decomposition *decomposition, size_t length, unsigned count,
                            nsd_dense_array *array);
void nsd_dense_release(nsd_dense_array *array);

typedef enum {
    NSD_MG_MULTIPLY,
    NSD_MG_HOP,
    NSD_MG_PACK_FACES,
    NSD_MG_PUT_COLUMNS,
    NSD_MG_ELIMINATE,
    NSD_MG_DOTS,
    NSD_MG_FIND_FACTORS,
    NSD_MG_UPDATE,
    NSD_MG_RESTRICT, /* from here on they are those of the transfer */
    NSD_MG_PROLONG,
    NSD_MG_GET_VECTORS,
    NSD_MG_PUT_VECTORS,
    NSD_MG_OVERLAPS,
    NSD_MG_PROJECT_OUT,
    NSD_MG_KERNELS
} nsd_grid_kernel;

typedef struct {
    nsd_blocking blocking;
    nsd_cell_kernel kernels[NSD_MG_KERNELS];
} nsd_grid_domain;

typedef struct {
    unsigned block[NSD_AXES];
    unsigned fine_rows; /* the components of one chirality at a finer site */
    unsigned vectors;   /* and at a coarse one; a multiple of 4 */
    unsigned rhs;
} nsd_grid_sizes;

typedef struct {
    nsd_grid_sizes sizes;
    nsd_decomposition *decomposition; /* on the devices of the finer one */
    nsd_decomposition *finest;        /* which keeps the deferred failures of all levels */
    size_t cells, fine_cells;         /* the sites of one parity in a domain */
    unsigned columns;                 /* the right-hand sides that a work-item does at once */
    nsd_grid_domain *domains;
} nsd_coarse_grid;

/* The blocks must tile every domain. Release the grid after a failure too. */
nsd_status nsd_coarse_grid_create(nsd_decomposition *finest, const nsd_decomposition *finer,
                                  nsd_grid_sizes sizes, nsd_coarse_grid *grid);
void nsd_coarse_grid_release(nsd_coarse_grid *grid);

/* The groups of four components at a coarse site. */
static inline unsigned nsd_site_quads(const nsd_coarse_grid *grid)
{
    return grid->sizes.vectors / 2;
}

/* The items of a product at so many coarse sites. */
static inline size_t nsd_tile_items(const nsd_coarse_grid *grid, size_t sites)
{
    return sites * nsd_site_quads(grid) * (grid->sizes.rhs / grid->columns);
}

/* A kernel's argument: a value, or else a field. */
typedef struct {
    nsd_arg value;
    nsd_dense field;
} nsd_grid_arg;

#define NSD_VALUE(variable) ((nsd_grid_arg){.value = NSD_ARG(variable)})
#define NSD_DENSE(dense) ((nsd_grid_arg){.field = (dense)})

typedef struct {
    nsd_grid_kernel kernel;
    size_t items;
    const nsd_grid_arg *args; /* those after GRID_PARAMETERS */
    size_t count;
} nsd_grid_job;

#define NSD_GRID_JOB(kernel, items, ...)                                                           \
    ((nsd_grid_job){kernel, items, (const nsd_grid_arg[]){__VA_ARGS__},                            \
                    sizeof((const nsd_grid_arg[]){__VA_ARGS__}) / sizeof(nsd_grid_arg)})

/* Not collective. Launches in the stage's domain, with its events. */
nsd_status nsd_grid_launch(const nsd_coarse_grid *grid, const nsd_stage_launch *stage,
                           nsd_grid_job job);

/* Launches in every domain, and defers a failure. */
nsd_status nsd_grid_run(const nsd_coarse_grid *grid, nsd_grid_job job);

#define NSD_GRID_RUN(grid, ...) nsd_grid_run(grid, NSD_GRID_JOB(__VA_ARGS__))

#endif
