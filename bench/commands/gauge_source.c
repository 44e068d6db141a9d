#include "bench/commands/gauge_source.h"

#include "bench/commands/parse.h"

#include <string.h>

static const char seeded[] = "random:";

static bool has_seed(const char *source)
{
    return strncmp(source, seeded, strlen(seeded)) == 0;
}

bool cli_gauge_is_file(const char *source)
{
    return strcmp(source, "unit") != 0 && strcmp(source, "random") != 0 && !has_seed(source);
}

static nsd_status generate(const char *source, const nsd_lattice *lattice, nsd_gauge **gauge)
{
    uint64_t seed = 1;
    NSD_REQUIRE(!has_seed(source) ||
                    parse_count("gauge", source + strlen(seeded), 0, UINT64_MAX, &seed) == NSD_OK,
                NSD_BAD_ARGUMENT, "'%s': give the seed as a whole number, such as random:7",
                source);
    NSD_REQUIRE(lattice->extent[0], NSD_BAD_ARGUMENT,
                "the field '%s' needs a size: give --lattice, such as 8x8x8x16", source);
    if (strcmp(source, "unit") == 0)
        return nsd_gauge_create_unit(lattice, gauge);
    return nsd_gauge_create_random(lattice, seed, gauge);
}

nsd_status cli_load_gauge(cli_run *run, const char *source, const nsd_lattice *lattice,
                          nsd_gauge **gauge)
{
    (void)run;
    *gauge = NULL;
    NSD_REQUIRE(!cli_gauge_is_file(source), NSD_BAD_ARGUMENT,
                "unknown gauge field '%s': choose unit or random[:SEED]", source);
    return generate(source, lattice, gauge);
}
