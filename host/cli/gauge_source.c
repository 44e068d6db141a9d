#include "host/cli/gauge_source.h"

#include "host/cli/parse.h"
#include "host/cli/progress.h"
#include "host/lattice/gauge/gauge.h"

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

void cli_gauge_progress(void *what, double fraction)
{
    cli_progress(what, fraction);
}

static nsd_status read_seed(const char *source, uint64_t *seed)
{
    NSD_REQUIRE(!has_seed(source) ||
                    parse_count("gauge", source + strlen(seeded), 0, UINT64_MAX, seed) == NSD_OK,
                NSD_BAD_ARGUMENT, "'%s': give the seed as a whole number, such as random:7",
                source);
    return NSD_OK;
}

nsd_status cli_check_gauge_source(const char *source)
{
    uint64_t seed;
    NSD_REQUIRE(*source, NSD_BAD_ARGUMENT, "the name of the gauge file is empty");
    return read_seed(source, &seed);
}

static nsd_status generate(const char *source, const nsd_lattice *lattice, nsd_gauge **gauge)
{
    uint64_t seed = 1;
    NSD_TRY(read_seed(source, &seed));
    NSD_REQUIRE(lattice->extent[0], NSD_BAD_ARGUMENT,
                "the field '%s' needs a size: give --lattice, such as 8x8x8x16", source);
    const nsd_progress progress = {cli_gauge_progress, "generating the gauge field", 0, 1};
    return nsd_gauge_generate(lattice, strcmp(source, "unit") ? &seed : NULL, progress, gauge);
}

static void warn_of_checks(const cli_run *run, const char *path, const nsd_gauge_info *info)
{
    const char *what = info->checksum == NSD_CHECK_MISMATCH           ? "checksum"
                       : info->plaquette_check == NSD_CHECK_MISMATCH  ? "plaquette"
                       : info->link_trace_check == NSD_CHECK_MISMATCH ? "link trace"
                                                                      : NULL;
    if (what)
        cli_note(run, "warning: %s: %s mismatch; using the field as it is", path, what);
    if (info->boundary_sign_unchecked)
        cli_note(
            run,
            "warning: %s: its links may carry a boundary sign, which would spoil their rebuilt "
            "third rows: the header says ANTIPERIODIC, and states no plaquette to check them by",
            path);
}

static nsd_status read_file(const cli_run *run, const char *path, const nsd_lattice *lattice,
                            nsd_gauge **gauge)
{
    nsd_gauge_load_options options = NSD_GAUGE_LOAD_OPTIONS_INIT;
    options.progress = cli_gauge_progress;
    options.progress_context = "reading the gauge field";
    options.no_verify = cli_value(run, "no-verify") != NULL;
    NSD_TRY(nsd_gauge_load(path, lattice, &options, gauge));
    warn_of_checks(run, path, nsd_gauge_get_info(*gauge));
    return NSD_OK;
}

nsd_status cli_load_gauge(cli_run *run, const char *source, const nsd_lattice *lattice,
                          nsd_gauge **gauge)
{
    *gauge = NULL;
    const nsd_status status = cli_gauge_is_file(source) ? read_file(run, source, lattice, gauge)
                                                        : generate(source, lattice, gauge);
    cli_progress_end();
    return status;
}
