/* Solves M x = b for a constant source, with periodic time.
 *
 *   example-solve                  on the unit field, where x = b / (1 - 8 kappa)
 *   example-solve GAUGE [OUT]      on a file's field, saving b and x to OUT */
#include <nearside/propagator.h>
#include <nearside/solve.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

static void save(const char *path, const nsd_lattice *lattice, const double *x, const double *b)
{
    nsd_propagator_file *file;
    check(nsd_propagator_create(path, lattice, NULL, &file));
    check(nsd_propagator_append(file, 0, 0, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    check(nsd_propagator_commit(file));
    nsd_propagator_destroy(file);
}

int main(int argc, char **argv)
{
    nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 8}};
    const nsd_solver_options options = {.size = sizeof options, .kappa = 0.1};
    nsd_device *device;
    nsd_gauge *gauge;
    nsd_solver *solver;
    check(nsd_device_open(NULL, &device));
    check(argc > 1 ? nsd_gauge_load(argv[1], NULL, NULL, &gauge)
                   : nsd_gauge_create_unit(&lattice, &gauge));
    check(nsd_solver_create(device, gauge, &options, &solver));
    memcpy(lattice.extent, nsd_gauge_get_info(gauge)->extent, sizeof lattice.extent);
    nsd_gauge_destroy(gauge);

    const unsigned *extent = lattice.extent;
    const size_t reals = (size_t)24 * extent[0] * extent[1] * extent[2] * extent[3];
    double *b = calloc(2 * reals, sizeof *b);
    if (!b)
        return EXIT_FAILURE;
    double *x = b + reals;
    for (size_t i = 0; i < reals; i += 24)
        b[i] = 1; /* spin 0, colour 0 */
    check(nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    const nsd_solve_info *info = nsd_solver_get_info(solver);
    const double first = x[0];
    printf("x begins with %g, after %u iterations; the true residual is %.1e\n", first,
           info->iterations, info->true_residual);
    if (argc > 2)
        save(argv[2], &lattice, x, b);

    free(b);
    nsd_solver_destroy(solver);
    nsd_device_close(device);
    return argc > 1 || fabs(first - 5) < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
