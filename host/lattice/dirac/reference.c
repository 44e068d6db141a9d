#include "host/lattice/dirac/reference.h"

#include "host/lattice/gauge/gauge.h"

#include <string.h>

static const double complex gammas[NSD_AXES][4][4] = {
    {{0, 0, 0, I}, {0, 0, I, 0}, {0, -I, 0, 0}, {-I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, I, 0}, {0, 0, 0, -I}, {-I, 0, 0, 0}, {0, I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
};

/* The neighbour's spinor, with the boundary's factor, carried to `at` by the link between them. */
static nsd_site_spinor transported(const nsd_host_dslash *dslash, const int at[NSD_AXES],
                                   unsigned rhs, unsigned mu, int step)
{
    static const double factors[] = {[NSD_PERIODIC] = 1, [NSD_ANTIPERIODIC] = -1};
    const nsd_geometry *geometry = &dslash->gauge->geometry;
    const nsd_boundary boundary = mu == NSD_T ? dslash->options->time_boundary : NSD_PERIODIC;
    const int reached = (int)geometry->local.origin[mu] + at[mu] + step;
    double complex factor = 1, u[3][3];
    if (reached < 0 || reached == (int)geometry->extent[mu])
        factor = boundary == NSD_DIRICHLET
                     ? 0
                     : factors[boundary] * cexp(I * (step * dslash->options->twist[mu]));

    int there[NSD_AXES];
    memcpy(there, at, sizeof there);
    there[mu] += step;
    memcpy(u, nsd_gauge_link(dslash->gauge, step > 0 ? at : there, mu), sizeof u);
    const nsd_site_spinor psi = dslash->input(dslash->context, there, rhs);
    nsd_site_spinor moved = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double complex entry =
                factor * (step > 0 ? u[row][column] : conj(u[column][row]));
            for (int spin = 0; spin < 4; spin++)
                moved.at[spin][row] += entry * psi.at[spin][column];
        }
    }
    return moved;
}

nsd_site_spinor nsd_host_hop(const nsd_host_dslash *dslash, const int at[NSD_AXES], unsigned rhs)
{
    nsd_site_spinor sum = {0};
    for (unsigned hop = 0; hop < 2 * NSD_AXES; hop++) {
        const int step = hop % 2 ? 1 : -1;
        const nsd_site_spinor moved = transported(dslash, at, rhs, hop / 2, step);
        for (int spin = 0; spin < 4; spin++) {
            for (int other = 0; other < 4; other++) {
                const double complex entry = (spin == other) - step * gammas[hop / 2][spin][other];
                for (int colour = 0; colour < 3 && entry != 0; colour++)
                    sum.at[spin][colour] += entry * moved.at[other][colour];
            }
        }
    }
    return sum;
}

typedef struct {
    double complex at[3][3];
} matrix;

/* Extends a path that ends at `at` by one step, and moves `at`. */
static matrix walk(const nsd_gauge *gauge, matrix path, int at[NSD_AXES], unsigned mu, int step)
{
    matrix u, longer = {0};
    at[mu] -= step < 0;
    memcpy(&u, nsd_gauge_link(gauge, at, mu), sizeof u);
    at[mu] += step > 0;
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            longer.at[i / 3][i % 3] +=
                path.at[i / 3][k] * (step > 0 ? u.at[k][i % 3] : conj(u.at[i % 3][k]));
    return longer;
}

/* Q - Q^+, where Q sums the four leaves. */
static matrix field_strength(const nsd_gauge *gauge, const int site[NSD_AXES], unsigned mu,
                             unsigned nu)
{
    matrix sum = {0};
    for (int first = 0; first < 4; first++) {
        matrix leaf = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        int at[NSD_AXES];
        memcpy(at, site, sizeof at);
        for (int side = first; side < first + 4; side++)
            leaf = walk(gauge, leaf, at, side % 2 ? nu : mu, side % 4 < 2 ? 1 : -1);
        for (int i = 0; i < 9; i++)
            sum.at[i / 3][i % 3] += leaf.at[i / 3][i % 3] - conj(leaf.at[i % 3][i / 3]);
    }
    return sum;
}

/* Adds factor g_mu g_nu f. A product of two gammas keeps the upper spins and the lower apart. */
static void add_plane(nsd_site_clover *clover, double factor, unsigned mu, unsigned nu, matrix f)
{
    for (int entry = 0; entry < 8; entry++) {
        const int row = entry / 2, column = row / 2 * 2 + entry % 2;
        double complex weight = 0;
        for (int k = 0; k < 4; k++)
            weight += factor * gammas[mu][row][k] * gammas[nu][k][column];
        for (int i = 0; i < 9; i++)
            clover->at[row / 2][row % 2 * 3 + i / 3][column % 2 * 3 + i % 3] +=
                weight * f.at[i / 3][i % 3];
    }
}

nsd_site_clover nsd_host_clover(const nsd_gauge *gauge, double kappa_csw, const int at[NSD_AXES])
{
    nsd_site_clover clover = {0};
    for (int i = 0; i < 12; i++)
        clover.at[i / 6][i % 6][i % 6] = 1;
    for (unsigned mu = NSD_X; mu < NSD_AXES && kappa_csw != 0; mu++)
        for (unsigned nu = mu + 1; nu < NSD_AXES; nu++)
            add_plane(&clover, -kappa_csw / 8, mu, nu, field_strength(gauge, at, mu, nu));
    return clover;
}

nsd_site_spinor nsd_times_clover(const nsd_site_clover *clover, const nsd_site_spinor *psi)
{
    nsd_site_spinor product = {0};
    for (int i = 0; i < 12; i++)
        for (int k = 0; k < 6; k++)
            product.at[i / 3][i % 3] +=
                clover->at[i / 6][i % 6][k] * psi->at[i / 6 * 2 + k / 3][k % 3];
    return product;
}
