/* Every gauge format, with and without extents from the user. */
#include "tests/fuzz/fuzz.h"

#include <nearside/gauge.h>

#include <math.h>

static bool loads(const char *path, const nsd_lattice *lattice, size_t size)
{
    const nsd_gauge_load_options options = {.size = sizeof options, .no_verify = true};
    const size_t least_site_bytes = 4 * 12 * sizeof(float);
    nsd_gauge *gauge;
    if (!accepted(nsd_gauge_load(path, lattice, &options, &gauge))) {
        ENSURE(!gauge);
        return false;
    }
    const nsd_gauge_info *info = nsd_gauge_get_info(gauge);
    const unsigned *extent = info->extent;
    ENSURE(least_site_bytes * extent[0] * extent[1] * extent[2] * extent[3] <= size);
    ENSURE(fabs(info->plaquette) < 1.01 && fabs(info->link_trace) < 1.01);
    nsd_gauge_destroy(gauge);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const nsd_lattice smallest = {.size = sizeof smallest, .extent = {2, 2, 2, 2}};
    const char *path = as_file("gauge", data, size);
    if (!loads(path, NULL, size))
        loads(path, &smallest, size);
    return 0;
}
