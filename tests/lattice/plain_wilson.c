#include "tests/lattice/plain_wilson.h"

#include <stdlib.h>

typedef struct {
    double complex at[3][3];
} matrix;

typedef struct {
    const unsigned *extent;
    site_links *links;
} field;

/* Multiplies `path` by the link of one step from `*site`, and takes that step. */
static void walk(const field *gauge, size_t *site, int mu, int step, matrix *path)
{
    const size_t next = plain_neighbour(gauge->extent, *site, mu, step);
    matrix longer = {0};
    for (int i = 0; i < 27; i++) {
        const int a = i / 9, b = i / 3 % 3, c = i % 3;
        longer.at[a][c] += path->at[a][b] * (step > 0 ? gauge->links[*site][mu][b][c]
                                                      : conj(gauge->links[next][mu][c][b]));
    }
    *path = longer;
    *site = next;
}

static matrix four_leaves(const field *gauge, size_t site, int mu, int nu)
{
    /* Each leaf is two steps out, and the same two back. */
    const int leaves[4][4] = {
        {mu, +1, nu, +1}, {nu, +1, mu, -1}, {mu, -1, nu, -1}, {nu, -1, mu, +1}};
    matrix sum = {0};
    for (int leaf = 0; leaf < 4; leaf++) {
        matrix path = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        for (int sign = 1; sign >= -1; sign -= 2) {
            walk(gauge, &site, leaves[leaf][0], sign * leaves[leaf][1], &path);
            walk(gauge, &site, leaves[leaf][2], sign * leaves[leaf][3], &path);
        }
        for (int i = 0; i < 9; i++)
            sum.at[i / 3][i % 3] += path.at[i / 3][i % 3];
    }
    return sum;
}

static void add_clover(const field *gauge, size_t site, double factor, site_spinor x,
                       site_spinor out)
{
    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            const matrix q = four_leaves(gauge, site, mu, nu);
            for (int i = 0; i < 64 * 9; i++) {
                const int s = i / 144, r = i / 36 % 4, t = i / 9 % 4, a = i / 3 % 3, b = i % 3;
                out[s][a] += factor * plain_gammas[mu][s][r] * plain_gammas[nu][r][t] *
                             (q.at[a][b] - conj(q.at[b][a])) * x[t][b];
            }
        }
    }
}

site_spinor *plain_wilson(const nsd_gauge *whole, const nsd_solver_options *options, site_spinor *x)
{
    const field gauge = {nsd_gauge_get_info(whole)->extent, links_of(whole)};
    const size_t sites = plain_volume(gauge.extent);
    site_spinor *product = plain_dslash(whole, options->dslash, x, false);
    for (size_t site = 0; site < sites; site++) {
        for (int i = 0; i < 12; i++)
            product[site][i / 3][i % 3] =
                x[site][i / 3][i % 3] - options->kappa * product[site][i / 3][i % 3];
        if (options->csw != 0)
            add_clover(&gauge, site, -options->kappa * options->csw / 8, x[site], product[site]);
    }
    free(gauge.links);
    return product;
}
