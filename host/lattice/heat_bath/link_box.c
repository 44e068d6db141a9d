#include "host/lattice/heat_bath/link_box.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdio.h>

enum {
    TILE_CELLS = 32,
    TILE_SITES = 2 * TILE_CELLS,
    LINK_REALS = 2 * NSD_ROW_REALS,
    SITE_REALS = NSD_AXES * LINK_REALS,
    SITE_BYTES = SITE_REALS * sizeof(float),
    USUAL_GROUP_SIZE = 128,
    PIECE_SITES = NSD_STAGING_BYTES / (SITE_REALS * sizeof(double)) / TILE_SITES * TILE_SITES
};

/* Sites of the box from `first` on, on their way to or from the device. */
typedef struct {
    const nsd_link_box *box;
    const nsd_gauge *gauge;
    size_t first;
    void *reals;
} piece;

static size_t sites_of(const nsd_link_box *box)
{
    return nsd_volume(box->extent.s);
}

static size_t bytes_of_tiles(size_t sites)
{
    return nsd_divide_up(sites, TILE_SITES) * TILE_SITES * SITE_BYTES;
}

/* Gives the coordinates among the rank's own sites, and returns the parity in the box. */
static unsigned locate(const nsd_link_box *box, size_t site, int own[NSD_AXES])
{
    unsigned at[NSD_AXES];
    nsd_site_coordinates(box->extent.s, site, at);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        own[axis] = (int)at[axis] - (int)box->margin.s[axis];
    return nsd_parity_of(at);
}

static nsd_status encode_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const piece *job = context;
    for (size_t site = begin; site < end; site++) {
        int at[NSD_AXES];
        const size_t parity = locate(job->box, job->first + site, at), cell = site / 2;
        const double *link = nsd_gauge_link(job->gauge, at, NSD_X);
        for (size_t mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS) {
            cl_float4 *words = (cl_float4 *)job->reals + cell % TILE_CELLS +
                               (8 * (cell / TILE_CELLS) + 2 * mu + parity) * 3 * TILE_CELLS;
            for (size_t i = 0; i < LINK_REALS; i++)
                words[i / 4 * TILE_CELLS].s[i % 4] = (float)link[i];
        }
    }
    return NSD_OK;
}

static nsd_status upload(const nsd_link_box *box, const nsd_gauge *gauge)
{
    piece job = {.box = box, .gauge = gauge};
    const size_t sites = sites_of(box);
    NSD_TRY(nsd_staging_take(box->device, bytes_of_tiles(sites), &job.reals));
    nsd_status status = NSD_OK;
    for (; job.first < sites && status == NSD_OK; job.first += PIECE_SITES) {
        const size_t count = nsd_min(PIECE_SITES, sites - job.first);
        status = nsd_parallel_for(count, NSD_GAUGE_GRAIN, encode_sites, &job);
        if (status == NSD_OK)
            status = nsd_buffer_write(box->links, job.first * SITE_BYTES, bytes_of_tiles(count),
                                      job.reals);
    }
    nsd_staging_give_back(box->device, job.reals);
    return status;
}

/* A kernel's own limit on its groups is known only once it is compiled. */
static nsd_status build_kernels(nsd_link_box *box, size_t *limit)
{
    static const char *const names[NSD_LINK_KERNELS] = {"heat_bath", "overrelax", "sum_plaquettes",
                                                        "project_links", "copy_slice"};
    const nsd_device *device = box->device;
    char source[256];
    snprintf(source, sizeof source,
             "#define FP64 %d\n#define LOSES_STRUCT_STORES %d\n#define GROUP_SIZE %zu\n"
             "#define TILE_CELLS %d\n#define PLAQUETTE_SITES %d\n" NSD_LINK_SOURCE,
             device->info.fp64, device->traits.loses_struct_stores, box->group_size, TILE_CELLS,
             NSD_PLAQUETTE_SITES);
    for (int i = 0; i < NSD_LINK_KERNELS; i++) {
        size_t largest;
        nsd_release_kernel(box->kernels[i]);
        box->kernels[i] = NULL;
        NSD_TRY(nsd_kernel_build(box->device, source, device->traits.lattice_options, names[i],
                                 &box->kernels[i]));
        NSD_TRY(nsd_kernel_max_group_size(device, box->kernels[i], &largest));
        *limit = nsd_min(*limit, nsd_max(largest, 1));
    }
    return NSD_OK;
}

static nsd_status allocate(nsd_link_box *box)
{
    const size_t sites = sites_of(box), link_bytes = bytes_of_tiles(sites);
    size_t slice_bytes = 0;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        if (box->margin.s[axis])
            slice_bytes = nsd_max(slice_bytes, sites / box->extent.s[axis] * SITE_BYTES / NSD_AXES);
    NSD_REQUIRE(sites <= INT32_MAX && slice_bytes <= NSD_MAX_MESSAGE_BYTES, NSD_UNSUPPORTED,
                "a rank's %zu sites are more than the heat bath can count: use more ranks", sites);
    NSD_TRY(nsd_device_require_room(box->device, link_bytes + 2 * slice_bytes, link_bytes,
                                    "the gauge field"));
    NSD_TRY(nsd_buffer_create(box->device, link_bytes, &box->links));
    if (slice_bytes == 0)
        return NSD_OK;
    NSD_TRY(nsd_buffer_create(box->device, 2 * slice_bytes, &box->slices));
    return nsd_pinned_create(box->device, 4 * slice_bytes, &box->messages);
}

nsd_status nsd_link_box_create(nsd_device *device, const nsd_gauge *gauge, nsd_link_box *box)
{
    box->device = device;
    box->geometry = &gauge->geometry;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        box->margin.s[axis] = box->geometry->grid[axis] > 1;
        box->extent.s[axis] = box->geometry->local.extent[axis] + 2 * box->margin.s[axis];
    }
    NSD_TRY(allocate(box));
    size_t limit = nsd_min(USUAL_GROUP_SIZE, device->info.max_group_size);
    do {
        box->group_size = limit;
        NSD_TRY(build_kernels(box, &limit));
    } while (box->group_size > limit);
    return upload(box, gauge);
}

void nsd_link_box_release(nsd_link_box *box)
{
    for (int i = 0; i < NSD_LINK_KERNELS; i++)
        nsd_release_kernel(box->kernels[i]);
    nsd_buffer_destroy(box->links);
    nsd_buffer_destroy(box->slices);
    nsd_pinned_destroy(&box->messages);
}

nsd_status nsd_launch_on_links(const nsd_link_box *box, nsd_link_kernel kernel, size_t items,
                               const nsd_arg *args, size_t count)
{
    cl_kernel chosen = box->kernels[kernel];
    cl_mem links = nsd_buffer_mem(box->links);
    NSD_TRY(NSD_SET_ARGS(chosen, NSD_ARG(links), NSD_ARG(box->extent)));
    NSD_TRY(nsd_set_args(chosen, 2, args, count));
    return nsd_kernel_launch(box->device, chosen, nsd_divide_up(items, box->group_size),
                             box->group_size);
}

static nsd_status decode_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const piece *job = context;
    const unsigned *extent = job->box->geometry->local.extent;
    const bool is_double = job->box->device->info.fp64;
    for (size_t site = begin; site < end; site++) {
        int at[NSD_AXES];
        locate(job->box, job->first + site, at);
        bool is_own = true;
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            is_own &= (unsigned)at[axis] < extent[axis];
        if (!is_own)
            continue;
        double *link = job->gauge->links + nsd_site_index(extent, (unsigned *)at) * NSD_SITE_REALS;
        for (size_t mu = NSD_X; mu < NSD_AXES; mu++, link += NSD_LINK_REALS) {
            for (size_t i = 0, from = site * SITE_REALS + mu * LINK_REALS; i < LINK_REALS; i++)
                link[i] = is_double ? ((const double *)job->reals)[from + i]
                                    : ((const float *)job->reals)[from + i];
            nsd_third_row(link, link + LINK_REALS);
        }
    }
    return NSD_OK;
}

static nsd_status project_sites(const nsd_link_box *box, size_t first, size_t count,
                                const nsd_buffer *out)
{
    return NSD_LAUNCH_ON_LINKS(box, NSD_PROJECT_LINKS, count, NSD_ARG((cl_uint){(cl_uint)first}),
                               NSD_ARG((cl_uint){(cl_uint)count}),
                               NSD_ARG((cl_mem){nsd_buffer_mem(out)}));
}

static nsd_status download(piece *job, nsd_buffer **out)
{
    nsd_device *device = job->box->device;
    const size_t sites = sites_of(job->box);
    const size_t site_bytes = SITE_REALS * (device->info.fp64 ? sizeof(double) : sizeof(float));
    NSD_TRY(nsd_buffer_create(device, nsd_min(PIECE_SITES, sites) * site_bytes, out));
    NSD_TRY(nsd_staging_take(device, sites * site_bytes, &job->reals));
    for (; job->first < sites; job->first += PIECE_SITES) {
        const size_t count = nsd_min(PIECE_SITES, sites - job->first);
        NSD_TRY(project_sites(job->box, job->first, count, *out));
        NSD_TRY(nsd_buffer_read(*out, 0, count * site_bytes, job->reals));
        NSD_TRY(nsd_parallel_for(count, NSD_GAUGE_GRAIN, decode_sites, job));
    }
    return NSD_OK;
}

nsd_status nsd_link_box_project(const nsd_link_box *box, nsd_gauge *gauge)
{
    if (!gauge)
        return project_sites(box, 0, sites_of(box), NULL);
    piece job = {.box = box, .gauge = gauge};
    nsd_buffer *out = NULL;
    const nsd_status status = download(&job, &out);
    nsd_staging_give_back(box->device, job.reals);
    nsd_buffer_destroy(out);
    return status;
}
