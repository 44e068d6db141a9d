#include "tests/lattice/plain_dslash.h"

#include "host/runtime/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const double complex plain_gammas[4][4][4] = {
    {[0][3] = I, [1][2] = I, [2][1] = -I, [3][0] = -I},
    {[0][3] = -1, [1][2] = 1, [2][1] = 1, [3][0] = -1},
    {[0][2] = I, [1][3] = -I, [2][0] = -I, [3][1] = I},
    {[0][2] = 1, [1][3] = 1, [2][0] = 1, [3][1] = 1},
};

size_t plain_volume(const unsigned extent[4])
{
    return (size_t)extent[0] * extent[1] * extent[2] * extent[3];
}

void plain_coordinates(const unsigned extent[4], size_t site, unsigned at[4])
{
    for (int mu = 0; mu < 4; site /= extent[mu++])
        at[mu] = (unsigned)(site % extent[mu]);
}

static size_t site_at(const unsigned extent[4], const unsigned at[4])
{
    return at[0] + extent[0] * (at[1] + extent[1] * (at[2] + (size_t)extent[2] * at[3]));
}

size_t plain_neighbour(const unsigned extent[4], size_t site, int mu, int step)
{
    unsigned at[4];
    plain_coordinates(extent, site, at);
    at[mu] = (unsigned)((int)(at[mu] + extent[mu]) + step) % extent[mu];
    return site_at(extent, at);
}

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    assert_that(memory, "out of memory");
    return memory;
}

site_spinor *random_spinors(size_t sites, uint64_t seed)
{
    site_spinor *spinors = zeroed(sites, sizeof *spinors);
    for (size_t i = 0; i < 12 * sites; i++)
        spinors[i / 12][i / 3 % 4][i % 3] =
            nsd_random_at(seed, 2 * i) + I * nsd_random_at(seed, 2 * i + 1);
    return spinors;
}

site_links *links_of(const nsd_gauge *gauge)
{
    site_links *links = zeroed(plain_volume(nsd_gauge_get_info(gauge)->extent), sizeof *links);
    assert_ok(nsd_gauge_copy_to(gauge, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    return links;
}

nsd_gauge *random_gauge(const unsigned extent[4], uint64_t seed)
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    nsd_gauge *gauge;
    memcpy(lattice.extent, extent, sizeof lattice.extent);
    assert_ok(nsd_gauge_create_random(&lattice, seed, &gauge));
    return gauge;
}

double relative_difference(site_spinor *a, site_spinor *b, size_t sites)
{
    double difference = 0, size = 0;
    for (size_t i = 0; i < 12 * sites; i++) {
        const double complex one = a[i / 12][i / 3 % 4][i % 3], other = b[i / 12][i / 3 % 4][i % 3];
        difference += pow(cabs(one - other), 2);
        size += pow(cabs(other), 2);
    }
    return sqrt(difference / size);
}

typedef struct {
    const unsigned *extent;
    site_links *links;
    site_spinor *in;
    double complex crossing[4]; /* the factor of a link that leaves the lattice */
    double gamma_sign;
} plain_operator;

static void plain_site(const plain_operator *d, size_t site, site_spinor out)
{
    unsigned at[4];
    plain_coordinates(d->extent, site, at);
    for (int mu = 0; mu < 4; mu++) {
        const size_t ahead = plain_neighbour(d->extent, site, mu, +1);
        const size_t behind = plain_neighbour(d->extent, site, mu, -1);
        const double complex forward = at[mu] == d->extent[mu] - 1 ? d->crossing[mu] : 1;
        const double complex backward = at[mu] == 0 ? conj(d->crossing[mu]) : 1;
        for (int i = 0; i < 12 * 12; i++) {
            const int s = i / 36, r = i / 9 % 4, a = i / 3 % 3, b = i % 3;
            const double complex gamma = d->gamma_sign * plain_gammas[mu][s][r];
            out[s][a] +=
                forward * ((s == r) - gamma) * d->links[site][mu][a][b] * d->in[ahead][r][b] +
                backward * ((s == r) + gamma) * conj(d->links[behind][mu][b][a]) *
                    d->in[behind][r][b];
        }
    }
}

site_spinor *plain_dslash(const nsd_gauge *whole, const nsd_dslash_options *options,
                          site_spinor *in, bool dagger)
{
    static const double factors[] = {
        [NSD_PERIODIC] = 1, [NSD_ANTIPERIODIC] = -1, [NSD_DIRICHLET] = 0};
    plain_operator d = {
        nsd_gauge_get_info(whole)->extent, links_of(whole), in, {0}, dagger ? -1 : 1};
    for (int mu = 0; mu < 4; mu++)
        d.crossing[mu] =
            cexp(I * options->twist[mu]) * (mu == 3 ? factors[options->time_boundary] : 1);
    site_spinor *out = zeroed(plain_volume(d.extent), sizeof *out);
    for (size_t site = 0; site < plain_volume(d.extent); site++)
        plain_site(&d, site, out[site]);
    free(d.links);
    return out;
}

site_spinor *box_of(const nsd_gauge *gauge, site_spinor *whole)
{
    const nsd_gauge_info *info = nsd_gauge_get_info(gauge);
    site_spinor *part = zeroed(plain_volume(info->local.extent), sizeof *part);
    for (size_t local = 0; local < plain_volume(info->local.extent); local++) {
        unsigned at[4];
        plain_coordinates(info->local.extent, local, at);
        for (int mu = 0; mu < 4; mu++)
            at[mu] += info->local.origin[mu];
        memcpy(part[local], whole[site_at(info->extent, at)], sizeof *part);
    }
    return part;
}

site_spinor *library_dslash(nsd_dslash *dslash, site_spinor *in, size_t sites, bool dagger)
{
    site_spinor *out = zeroed(sites, sizeof *out);
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_spinor *from, *to;
        assert_ok(nsd_spinor_create(dslash, parity, &from));
        assert_ok(nsd_spinor_create(dslash, !parity, &to));
        /* A first application leaves other numbers in the halos, which must not be used again. */
        assert_ok(nsd_spinor_upload(from, in, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        assert_ok(nsd_dslash_apply(dslash, to, from, !dagger));
        assert_ok(nsd_dslash_apply(dslash, to, from, dagger));
        assert_ok(nsd_spinor_download(to, out, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        nsd_spinor_destroy(from);
        nsd_spinor_destroy(to);
    }
    return out;
}

static const double limits[] = {[NSD_DOUBLE] = 1e-13, [NSD_SINGLE] = 1e-5, [NSD_HALF] = 2e-4};

/* The rank's part of a random field for each right-hand side, one after another; and of the plain
 * D or D^+ of each. */
static void plain_pairs(const nsd_gauge *gauge, const nsd_gauge *whole,
                        const nsd_dslash_options *options, bool dagger, site_spinor *pair[2])
{
    const nsd_gauge_info *field = nsd_gauge_get_info(gauge);
    const size_t sites = plain_volume(field->local.extent);
    for (int i = 0; i < 2; i++)
        pair[i] = zeroed(options->rhs * sites, sizeof(site_spinor));
    for (unsigned j = 0; j < options->rhs; j++) {
        site_spinor *fields[2] = {random_spinors(plain_volume(field->extent), 5 + j)};
        fields[1] = plain_dslash(whole, options, fields[0], dagger);
        for (int i = 0; i < 2; i++) {
            site_spinor *own = box_of(gauge, fields[i]);
            memcpy(pair[i] + j * sites, own, sites * sizeof *own);
            free(own);
            free(fields[i]);
        }
    }
}

nsd_dslash_info assert_matches_plain(nsd_device *device, const nsd_gauge *gauge,
                                     const nsd_gauge *whole, nsd_dslash_options options)
{
    nsd_dslash *dslash;
    options.size = sizeof options;
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    const nsd_dslash_info used = *nsd_dslash_get_info(dslash);
    options.rhs += options.rhs == 0;
    const size_t sites = options.rhs * plain_volume(nsd_gauge_get_info(gauge)->local.extent);
    for (int dagger = 0; dagger < 2; dagger++) {
        site_spinor *pair[2];
        plain_pairs(gauge, whole, &options, dagger, pair);
        site_spinor *got = library_dslash(dslash, pair[0], sites, dagger);
        assert_below(relative_difference(got, pair[1], sites), limits[options.precision]);
        free(pair[0]);
        free(pair[1]);
        free(got);
    }
    nsd_dslash_destroy(dslash);
    return used;
}

nsd_dslash_info assert_random_matches_plain(nsd_device *device, const unsigned extent[4],
                                            nsd_dslash_options options)
{
    nsd_gauge *gauge = random_gauge(extent, 3);
    const nsd_dslash_info used = assert_matches_plain(device, gauge, gauge, options);
    nsd_gauge_destroy(gauge);
    return used;
}

void assert_passes_own_check(nsd_dslash *dslash, const nsd_gauge *gauge, uint64_t seed)
{
    nsd_spinor *in, *out;
    double error;
    assert_ok(nsd_spinor_create(dslash, NSD_ODD, &in));
    assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &out));
    assert_ok(nsd_spinor_randomize(in, seed));
    assert_ok(nsd_dslash_apply(dslash, out, in, false));
    assert_ok(nsd_dslash_check(out, gauge, seed, &error, NULL));
    assert_below(error, limits[nsd_dslash_get_info(dslash)->precision]);
    nsd_spinor_destroy(in);
    nsd_spinor_destroy(out);
}
