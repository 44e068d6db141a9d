/* Unit and Haar-random fields.
 *
 * A random link has a first row uniform on the unit sphere of C^3, a second row uniform on the
 * sphere orthogonal to it, and the third row that they imply. Each site has a stream of its own.
 * Only arithmetic and sqrt are used, so the field does not depend on the maths library. */
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <math.h>
#include <string.h>

typedef struct {
    nsd_gauge *gauge;
    const uint64_t *seed; /* NULL for the unit field */
    nsd_progress progress;
} generation;

/* Draws a point of the unit disc. Returns its squared length, which is uniform in (0, 1). */
static double draw_in_disc(uint64_t *stream, double point[2])
{
    for (;;) {
        const uint64_t bits = nsd_mix((*stream)++);
        point[0] = ((double)(uint32_t)bits + 0.5) * 0x1p-31 - 1;
        point[1] = ((double)(uint32_t)(bits >> 32) + 0.5) * 0x1p-31 - 1;
        const double length2 = point[0] * point[0] + point[1] * point[1];
        if (length2 < 1)
            return length2;
    }
}

/* On the sphere the phases are uniform, and the squared moduli are the pieces into which two
 * uniform numbers cut [0, 1]. Three points of the disc give both. */
static void draw_on_sphere(uint64_t *stream, double row[NSD_ROW_REALS])
{
    double length2[3];
    for (int i = 0; i < 3; i++)
        length2[i] = draw_in_disc(stream, row + 2 * i);
    const double low = length2[0] < length2[1] ? length2[0] : length2[1];
    const double high = length2[0] > length2[1] ? length2[0] : length2[1];
    const double pieces[3] = {low, high - low, 1 - high};
    for (int i = 0; i < 3; i++) {
        const double scale = sqrt(pieces[i] / length2[i]);
        row[2 * i] *= scale;
        row[2 * i + 1] *= scale;
    }
}

static void draw_orthogonal(uint64_t *stream, const double *first, double row[NSD_ROW_REALS])
{
    /* A short remainder has lost digits. Its direction is independent of its length, so drawing
     * again adds no bias. */
    double remainder2 = 0;
    while (remainder2 < 0.1) {
        double re, im;
        draw_on_sphere(stream, row);
        nsd_row_overlap(first, row, &re, &im);
        for (int i = 0; i < NSD_ROW_REALS; i += 2) {
            row[i] -= re * first[i] - im * first[i + 1];
            row[i + 1] -= re * first[i + 1] + im * first[i];
        }
        remainder2 = nsd_row_norm2(row);
    }
    const double scale = 1 / sqrt(remainder2);
    for (int i = 0; i < NSD_ROW_REALS; i++)
        row[i] *= scale;
}

static size_t global_site(const nsd_geometry *geometry, size_t local_site)
{
    unsigned at[NSD_AXES];
    nsd_site_coordinates(geometry->local.extent, local_site, at);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        at[axis] += geometry->local.origin[axis];
    return nsd_site_index(geometry->extent, at);
}

static void set_random(double *link, uint64_t seed, size_t site)
{
    uint64_t stream = nsd_mix(nsd_mix(seed) ^ site);
    for (int mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS) {
        draw_on_sphere(&stream, link);
        draw_orthogonal(&stream, link, link + NSD_ROW_REALS);
        nsd_third_row(link, link + 2 * NSD_ROW_REALS);
    }
}

static void set_unit(double *link)
{
    static const double unit[NSD_LINK_REALS] = {[0] = 1, [8] = 1, [16] = 1};
    for (int mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS)
        memcpy(link, unit, sizeof unit);
}

static nsd_status fill_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    const generation *job = context;
    for (size_t site = begin; site < end; site++) {
        double *links = job->gauge->links + site * NSD_SITE_REALS;
        if (job->seed)
            set_random(links, *job->seed, global_site(&job->gauge->geometry, site));
        else
            set_unit(links);
        if (site % NSD_GAUGE_GRAIN == 0)
            nsd_progress_tell(&job->progress, worker, site - begin, end - begin);
    }
    return NSD_OK;
}

nsd_status nsd_gauge_generate(const nsd_lattice *lattice, const uint64_t *seed,
                              nsd_progress progress, nsd_gauge **gauge)
{
    const double share_of_filling = seed ? 0.7 : 0.4;
    NSD_TRY(nsd_gauge_begin(lattice, gauge));
    generation job = {*gauge, seed, nsd_progress_part(progress, 0, share_of_filling)};
    const size_t sites = nsd_volume((*gauge)->geometry.local.extent);
    return nsd_gauge_end(gauge, nsd_parallel_for(sites, NSD_GAUGE_GRAIN, fill_sites, &job),
                         nsd_progress_part(progress, share_of_filling, 1));
}

nsd_status nsd_gauge_create_unit(const nsd_lattice *lattice, nsd_gauge **gauge)
{
    return nsd_gauge_generate(lattice, NULL, (nsd_progress){0}, gauge);
}

nsd_status nsd_gauge_create_random(const nsd_lattice *lattice, uint64_t seed, nsd_gauge **gauge)
{
    return nsd_gauge_generate(lattice, &seed, (nsd_progress){0}, gauge);
}
