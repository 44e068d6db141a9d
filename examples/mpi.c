/* A host code that has its own Cartesian grid of ranks, and its own arrays, solves M x = b.
 *
 *   mpiexec -n 4 example-mpi
 *
 * The links are the unit field and b is a plane wave, so |x|^2 / |b|^2 is known. */
#include <nearside/mpi.h>
#include <nearside/partition.h>
#include <nearside/solve.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LOCAL = 4, /* sites along each axis of a rank's box */
    SITES = LOCAL * LOCAL * LOCAL * LOCAL
};

static const double kappa = 0.1;
static double complex links[SITES][4][3][3], b[SITES][4][3], x[SITES][4][3];

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static void fill_arrays(const int place[4], const double momentum[4])
{
    for (int site = 0; site < SITES; site++) {
        double phase = 0;
        for (int mu = 0, rest = site; mu < 4; mu++, rest /= LOCAL) {
            phase += momentum[mu] * (place[mu] * LOCAL + rest % LOCAL);
            for (int colour = 0; colour < 3; colour++)
                links[site][mu][colour][colour] = 1;
        }
        b[site][0][0] = cexp(I * phase);
    }
}

static void solve(MPI_Comm cartesian, const int ranks[4])
{
    nsd_comm *comm;
    nsd_device *device;
    nsd_gauge *gauge;
    nsd_solver *solver;
    /* MPI runs the last dimension fastest. This call gives each rank the box at its coordinates. */
    check(nsd_comm_from_mpi_cart(cartesian, "xyzt", &comm));
    check(nsd_device_open_for_rank(comm, NULL, &device));
    nsd_lattice lattice = {.size = sizeof lattice, .comm = comm};
    for (int mu = 0; mu < 4; mu++)
        lattice.extent[mu] = (unsigned)(ranks[mu] * LOCAL);
    check(nsd_gauge_create_from(&lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge));

    /* Time is periodic unless the options say otherwise. */
    const nsd_dslash_options dslash = {.size = sizeof dslash, .time_boundary = NSD_ANTIPERIODIC};
    const nsd_solver_options options = {.size = sizeof options, .kappa = kappa, .dslash = &dslash};
    check(nsd_solver_create(device, gauge, &options, &solver));
    check(nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));

    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
    nsd_comm_destroy(comm);
}

static double free_field_ratio(const double momentum[4])
{
    double mass = 1, sines = 0;
    for (int mu = 0; mu < 4; mu++) {
        mass -= 2 * kappa * cos(momentum[mu]);
        sines += pow(2 * kappa * sin(momentum[mu]), 2);
    }
    return 1 / (mass * mass + sines);
}

int main(int argc, char **argv)
{
    int size, rank, ranks[4] = {1, 1, 0, 0}, place[4];
    MPI_Comm cartesian;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 4, ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 4, ranks, (int[]){1, 1, 1, 1}, 1, &cartesian);
    MPI_Comm_rank(cartesian, &rank);
    MPI_Cart_coords(cartesian, rank, 4, place);

    /* A whole wave along z, and half of one along the antiperiodic t. */
    const double pi = acos(-1);
    const double momentum[4] = {0, 0, 2 * pi / (ranks[2] * LOCAL), pi / (ranks[3] * LOCAL)};
    fill_arrays(place, momentum);
    solve(cartesian, ranks);

    double own = 0, ratio;
    for (int i = 0; i < SITES * 12; i++)
        own += pow(cabs(x[i / 12][i / 3 % 4][i % 3]), 2) / (SITES * size);
    MPI_Allreduce(&own, &ratio, 1, MPI_DOUBLE, MPI_SUM, cartesian);
    const double expected = free_field_ratio(momentum);
    if (rank == 0)
        printf("|x|^2 / |b|^2 is %.10f, and the free field's is %.10f\n", ratio, expected);
    MPI_Comm_free(&cartesian);
    MPI_Finalize();
    return fabs(ratio - expected) < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
