#include "tests/multigrid/plain_levels.h"

#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"

#include <math.h>
#include <stdlib.h>

/* `width` numbers at each site of a whole lattice, x fastest. */
typedef struct {
    const nsd_decomposition *on;
    size_t sites, width;
    double complex *at;
} plain_field;

static plain_field zero_field(const nsd_decomposition *on, size_t width)
{
    const size_t sites = plain_volume(on->geometry.extent);
    const plain_field f = {on, sites, width, calloc(sites * width, sizeof(double complex))};
    assert_non_null(f.at);
    return f;
}

/* Copies the sites of one parity. `place` is where the device has them. */
static void copy_parity(plain_field f, nsd_dense place, unsigned parity, bool to_device)
{
    const size_t bytes = place.array->length * sizeof(float complex);
    float complex *stored = malloc(bytes);
    for (unsigned i = 0; i < f.on->domain_count; i++) {
        const nsd_box *box = &f.on->domains[i].layout.box;
        nsd_buffer *buffer = place.array->parts[i];
        assert_ok(nsd_buffer_read(buffer, place.index * bytes, bytes, stored));
        for (size_t local = 0; local < plain_volume(box->extent); local++) {
            unsigned at[4];
            plain_coordinates(box->extent, local, at);
            for (int mu = 0; mu < 4; mu++)
                at[mu] += box->origin[mu];
            double complex *site = f.at + nsd_site_index(f.on->geometry.extent, at) * f.width;
            for (size_t k = 0; (at[0] + at[1] + at[2] + at[3]) % 2 == parity && k < f.width; k++) {
                if (to_device)
                    stored[local / 2 * f.width + k] = (float complex)site[k];
                else
                    site[k] = stored[local / 2 * f.width + k];
            }
        }
        if (to_device)
            assert_ok(nsd_buffer_write(buffer, place.index * bytes, bytes, stored));
    }
    free(stored);
}

static void join_ranks(plain_field f)
{
    assert_ok(nsd_comm_sum(f.on->geometry.comm, (double *)f.at, (unsigned)(2 * f.sites * f.width)));
}

static plain_field download(const nsd_decomposition *on, size_t width, nsd_dense whole)
{
    const plain_field f = zero_field(on, width);
    for (unsigned parity = 0; parity < 2; parity++)
        copy_parity(f, nsd_dense_part(whole, parity), parity, false);
    join_ranks(f);
    return f;
}

/* P between two levels. A site of `p` is [component][vector], and one of a field [rhs][component].
 */
typedef struct {
    const nsd_coarse_grid *grid;
    plain_field p;
    size_t vectors, components; /* of a finer site */
} plain_transfer;

static size_t block_of(const plain_transfer *t, size_t site)
{
    unsigned at[4];
    plain_coordinates(t->p.on->geometry.extent, site, at);
    for (int mu = 0; mu < 4; mu++)
        at[mu] /= t->grid->sizes.block[mu];
    return nsd_site_index(t->grid->decomposition->geometry.extent, at);
}

static plain_field transferred(const plain_transfer *t, plain_field in, bool restricts)
{
    const size_t rhs = t->grid->sizes.rhs;
    const plain_field out = restricts ? zero_field(t->grid->decomposition, rhs * 2 * t->vectors)
                                      : zero_field(t->p.on, rhs * t->components);
    for (size_t site = 0; site < t->p.sites; site++) {
        const size_t block = block_of(t, site);
        for (size_t n = 0; n < rhs * t->components; n++) {
            const size_t row = n % t->components, chirality = 2 * row / t->components;
            const size_t fine = site * rhs * t->components + n;
            const size_t coarse = ((block * rhs + n / t->components) * 2 + chirality) * t->vectors;
            const double complex *p = t->p.at + site * t->p.width + row * t->vectors;
            for (size_t k = 0; k < t->vectors; k++) {
                if (restricts)
                    out.at[coarse + k] += conj(p[k]) * in.at[fine];
                else
                    out.at[fine] += p[k] * in.at[coarse + k];
            }
        }
    }
    return out;
}

static void assert_orthonormal(const plain_transfer *t)
{
    const size_t n = t->vectors;
    const plain_field gram = zero_field(t->grid->decomposition, 2 * n * n);
    for (size_t row = 0; row < t->p.sites * t->components; row++) {
        const size_t chirality = 2 * (row % t->components) / t->components;
        double complex *sums = gram.at + (2 * block_of(t, row / t->components) + chirality) * n * n;
        for (size_t i = 0; i < n; i++)
            for (size_t k = 0; k <= i; k++)
                sums[i * n + k] += conj(t->p.at[row * n + i]) * t->p.at[row * n + k];
    }
    for (size_t i = 0; i < gram.sites * gram.width; i++)
        assert_below(cabs(gram.at[i] - (i / n % n == i % n)), 1e-5);
    free(gram.at);
}

/* Frees both. */
static void assert_same(plain_field got, plain_field expected, double limit)
{
    double difference = 0, size = 0;
    for (size_t i = 0; i < got.sites * got.width; i++) {
        difference += pow(cabs(got.at[i] - expected.at[i]), 2);
        size += pow(cabs(expected.at[i]), 2);
    }
    assert_below(sqrt(difference / size), limit);
    free(got.at);
    free(expected.at);
}

static void assert_transfers(const plain_transfer *t, const nsd_tier *finer, plain_field x)
{
    const nsd_coarse_level *coarse = finer->next->coarse;
    const nsd_dense in = nsd_whole_field(coarse, 0), out = nsd_whole_field(coarse, 1);
    const nsd_dense port = finer->level->port;
    const plain_field fine = zero_field(t->p.on, t->grid->sizes.rhs * t->components);
    for (unsigned parity = 0; parity < 2; parity++)
        copy_parity(x, nsd_dense_part(in, parity), parity, true);
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        assert_ok(nsd_prolong(&coarse->transfer, port, parity, in));
        copy_parity(fine, port, parity, false);
        assert_ok(nsd_restrict(&coarse->transfer,
                               &(nsd_restriction){out, port, parity, .adds = parity == NSD_ODD}));
    }
    join_ranks(fine);
    assert_same(download(x.on, x.width, out), transferred(t, fine, true), 1e-5);
    assert_same(fine, transferred(t, x, false), 1e-5);
}

static plain_field library_product(const nsd_level *level, plain_field x)
{
    const plain_field product = zero_field(x.on, x.width);
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        copy_parity(x, level->port, parity, true);
        assert_ok(NSD_IN(level, take_probe, parity, true));
    }
    for (int parity = NSD_ODD; parity >= NSD_EVEN; parity--) {
        assert_ok(NSD_IN(level, give_product, (nsd_parity)parity, true));
        copy_parity(product, level->port, (unsigned)parity, false);
    }
    join_ranks(product);
    return product;
}

static void apply_wilson(const nsd_gauge *whole, const nsd_solver_options *options, plain_field f)
{
    site_spinor *x = malloc(f.sites * sizeof *x);
    for (size_t first = 0; first < f.width; first += 12) {
        for (size_t i = 0; i < 12 * f.sites; i++)
            x[i / 12][i / 3 % 4][i % 3] = f.at[i / 12 * f.width + first + i % 12];
        site_spinor *product = plain_wilson(whole, options, x);
        for (size_t i = 0; i < 12 * f.sites; i++)
            f.at[i / 12 * f.width + first + i % 12] = product[i / 12][i / 3 % 4][i % 3];
        free(product);
    }
    free(x);
}

/* R M P x, through all levels down to the one of `x`. */
static plain_field plain_product(const plain_transfer *transfers, unsigned level, plain_field x,
                                 const nsd_gauge *whole, const nsd_solver_options *options)
{
    plain_field f = x;
    for (unsigned step = 0; step < 2 * level; step++) {
        const bool restricts = step >= level;
        if (step == level)
            apply_wilson(whole, options, f);
        const plain_field next =
            transferred(&transfers[restricts ? step - level : level - 1 - step], f, restricts);
        if (step > 0)
            free(f.at);
        f = next;
    }
    return f;
}

void assert_levels_hold(nsd_solver *solver, const nsd_gauge *whole,
                        const nsd_solver_options *options, double limit)
{
    const nsd_multigrid *multigrid = solver->gcr.multigrid;
    const nsd_decomposition *finer = solver->precise.dslash->decomposition;
    plain_transfer transfers[NSD_MAX_MULTIGRID_LEVELS] = {0};
    for (unsigned level = 1; level < multigrid->options.levels; level++) {
        const nsd_coarse_level *coarse = &multigrid->coarse[level - 1];
        const size_t vectors = multigrid->options.vectors, rows = level == 1 ? 12 : 2 * vectors;
        plain_transfer *t = &transfers[level - 1];
        *t = (plain_transfer){
            &coarse->grid,
            download(finer, rows * vectors, (nsd_dense){&coarse->transfer.vectors, 0}), vectors,
            rows};
        assert_orthonormal(t);

        finer = coarse->grid.decomposition;
        const plain_field x = zero_field(finer, 2 * vectors * coarse->grid.sizes.rhs);
        for (size_t i = 0; i < x.sites * x.width; i++)
            x.at[i] = nsd_random_at(level, 2 * i) + I * nsd_random_at(level, 2 * i + 1);
        assert_transfers(t, &multigrid->tiers[level - 1], x);
        assert_same(library_product(&coarse->level, x),
                    plain_product(transfers, level, x, whole, options), limit);
        free(x.at);
    }
    for (unsigned level = 0; level < NSD_MAX_MULTIGRID_LEVELS; level++)
        free(transfers[level].p.at);
}
