/* What people type: lattices, sizes, counts, reals and choices. */
#include "host/cli/parse.h"
#include "tests/fuzz/fuzz.h"

#include <nearside/lattice.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void try_lattice(const char *text)
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    nsd_box box;
    if (!accepted(parse_extent("lattice", text, lattice.extent)))
        return;
    const unsigned *extent = lattice.extent;
    ENSURE(extent[0] && extent[1] && extent[2] && extent[3]);
    if (!accepted(nsd_lattice_local_box(&lattice, &box)))
        return;
    ENSURE(memcmp(box.extent, extent, sizeof box.extent) == 0);
    ENSURE((double)extent[0] * extent[1] * extent[2] * extent[3] <= (double)NSD_MAX_SITES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    uint64_t number;
    unsigned index;
    double reals[4];
    try_lattice(text);
    if (accepted(parse_size("size", text, &number)))
        ENSURE(number >= 1 && number <= INT64_MAX);
    if (accepted(parse_count("count", text, 3, 1000, &number)))
        ENSURE(number >= 3 && number <= 1000);
    for (unsigned count = 1; count <= 4; count++)
        if (accepted(parse_reals("reals", text, count, reals)))
            ENSURE(isfinite(reals[0]) && isfinite(reals[count - 1]));
    if (accepted(parse_choice("choice", text, "auto|off", &index)))
        ENSURE(strcasecmp(text, index ? "off" : "auto") == 0);
    free(text);
    return 0;
}
