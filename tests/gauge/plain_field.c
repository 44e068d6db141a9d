#include "tests/gauge/plain_field.h"

#include "host/lattice/gauge/gauge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

nsd_lattice lattice_of(const unsigned extent[4])
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    memcpy(lattice.extent, extent, sizeof lattice.extent);
    return lattice;
}

plain_field plain_random(const unsigned extent[4], uint64_t seed)
{
    plain_field field = {.sites = nsd_volume(extent)};
    memcpy(field.extent, extent, sizeof field.extent);
    field.links = malloc(4 * field.sites * sizeof *field.links);
    const nsd_lattice lattice = lattice_of(extent);
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_random(&lattice, seed, &gauge));
    assert_ok(nsd_gauge_copy_to(gauge, field.links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    nsd_gauge_destroy(gauge);
    return field;
}

plain_link *plain_link_at(const plain_field *field, const int at[4], int mu)
{
    size_t site = 0;
    for (int axis = 3; axis >= 0; axis--) {
        const int length = (int)field->extent[axis];
        site = site * field->extent[axis] + (size_t)((at[axis] + length) % length);
    }
    return &field->links[4 * site + (size_t)mu];
}

static void place_of(const unsigned extent[4], size_t site, int at[4])
{
    for (int axis = 0; axis < 4; site /= extent[axis++])
        at[axis] = (int)(site % extent[axis]);
}

static const plain_link *link_ahead(const plain_field *field, const int at[4], int step, int mu)
{
    int ahead[4] = {at[0], at[1], at[2], at[3]};
    ahead[step]++;
    return plain_link_at(field, ahead, mu);
}

static double loop_trace(const plain_field *field, const int at[4], int mu, int nu)
{
    const plain_link *a = plain_link_at(field, at, mu), *b = link_ahead(field, at, mu, nu);
    const plain_link *c = link_ahead(field, at, nu, mu), *d = plain_link_at(field, at, nu);
    double complex trace = 0;
    for (int term = 0; term < 81; term++) {
        const int i = term % 3, j = term / 3 % 3, k = term / 9 % 3, l = term / 27;
        trace += a->at[i][j] * b->at[j][k] * conj(c->at[l][k]) * conj(d->at[i][l]);
    }
    return creal(trace);
}

void zero_slice(const plain_field *field, int axis, unsigned position, unsigned directions)
{
    size_t stride = 1;
    for (int faster = 0; faster < axis; faster++)
        stride *= field->extent[faster];
    for (size_t link = 0; link < 4 * field->sites; link++)
        if (link / 4 / stride % field->extent[axis] == position && directions >> link % 4 & 1)
            field->links[link] = (plain_link){0};
}

double plain_plaquette(const plain_field *field)
{
    double sum = 0;
    for (size_t site = 0; site < field->sites; site++) {
        int at[4];
        place_of(field->extent, site, at);
        for (int mu = 0; mu < 4; mu++)
            for (int nu = 0; nu < mu; nu++)
                sum += loop_trace(field, at, mu, nu);
    }
    return sum / (18 * (double)field->sites);
}

double plain_link_trace(const plain_field *field)
{
    double sum = 0;
    for (size_t link = 0; link < 4 * field->sites; link++)
        for (int i = 0; i < 3; i++)
            sum += creal(field->links[link].at[i][i]);
    return sum / (12 * (double)field->sites);
}

static double site_distance(const plain_field *field, const nsd_gauge *gauge, const int local[4])
{
    int global[4];
    for (int axis = 0; axis < 4; axis++)
        global[axis] = (int)gauge->info.local.origin[axis] + local[axis];
    double largest = 0;
    for (unsigned mu = 0; mu < 4; mu++) {
        const double *expected = (const double *)plain_link_at(field, global, (int)mu);
        const double *found = nsd_gauge_link(gauge, local, mu);
        for (int i = 0; i < NSD_LINK_REALS; i++) {
            const double distance = isnan(found[i]) ? INFINITY : fabs(found[i] - expected[i]);
            largest = distance > largest ? distance : largest;
        }
    }
    return largest;
}

double distance_from(const plain_field *field, const nsd_gauge *gauge)
{
    const unsigned *extent = gauge->info.local.extent;
    assert_memory_equal(gauge->info.extent, field->extent, sizeof field->extent);
    double largest = 0;
    for (size_t site = 0; site < nsd_volume(extent); site++) {
        int at[4];
        place_of(extent, site, at);
        largest = fmax(largest, site_distance(field, gauge, at));
        for (int axis = 0; axis < 4; axis++) {
            if (at[axis] != 0)
                continue;
            at[axis] = -1;
            largest = fmax(largest, site_distance(field, gauge, at));
            at[axis] = (int)extent[axis];
            largest = fmax(largest, site_distance(field, gauge, at));
            at[axis] = 0;
        }
    }
    return largest;
}
