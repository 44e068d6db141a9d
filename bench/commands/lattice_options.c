#include "bench/commands/lattice_options.h"

#include "bench/commands/parse.h"
#include "bench/experiments/harness.h"
#include "host/lattice/geometry.h"

#include <limits.h>

const cli_option cli_dslash_options[] = {
    {"gauge", "FILE|unit|random[:SEED]", "the gauge field (default: random)"},
    {"lattice", "XxYxZxT", "the extents (default: the file's, or a size that suits the device)"},
    {"no-verify", NULL, "accept a file with a wrong checksum, plaquette or link trace"},
    {"precision", "double|single", "default: single"},
    {"links", "18|12", "reals stored a link (default: the fastest that is exact enough)"},
    {"boundary", "periodic|antiperiodic|dirichlet", "in time (default: periodic)"},
    {"placement", "auto|off|sides|partitions", "of the fields in memory (default: auto)"},
    {"partitions", "N", "split each rank's device into this many (default: 2)"},
    {"grid", "XxYxZxT", "ranks, or ranks times partitions, along each axis (default: chosen)"},
    {"layout", "auto|tiles|lanes", "the GPU's or the CPU's layout (default: by the device)"},
    BENCH_COUNTERS_OPTION,
    {"quick", NULL, "time briefly: for checking the result rather than the speed"},
    {0},
};

static nsd_status read_operator(const cli_run *run, nsd_dslash_options *dslash)
{
    static const unsigned link_reals[] = {18, 12, 0};
    unsigned single = 1, links = 2, boundary = NSD_PERIODIC, layout = NSD_LAYOUT_AUTO;
    NSD_TRY(parse_choice("precision", cli_value(run, "precision"), "double|single", &single));
    NSD_TRY(parse_choice("links", cli_value(run, "links"), "18|12", &links));
    NSD_TRY(parse_choice("boundary", cli_value(run, "boundary"), "periodic|antiperiodic|dirichlet",
                         &boundary));
    NSD_TRY(parse_choice("layout", cli_value(run, "layout"), "auto|tiles|lanes", &layout));
    dslash->precision = single ? NSD_SINGLE : NSD_DOUBLE;
    dslash->link_reals = link_reals[links];
    dslash->time_boundary = (nsd_boundary)boundary;
    dslash->layout = (nsd_layout_kind)layout;
    return NSD_OK;
}

static nsd_status read_placement(const cli_run *run, nsd_dslash_options *dslash)
{
    uint64_t partitions = 0;
    NSD_TRY(parse_count("partitions", cli_value(run, "partitions"), 1, INT_MAX, &partitions));
    unsigned placement = partitions ? NSD_PLACE_PARTITIONS : NSD_PLACE_AUTO;
    NSD_TRY(parse_choice("placement", cli_value(run, "placement"), "auto|off|sides|partitions",
                         &placement));
    NSD_REQUIRE(!partitions || placement == NSD_PLACE_PARTITIONS, NSD_BAD_ARGUMENT,
                "--partitions goes with --placement partitions");
    dslash->placement = (nsd_placement)placement;
    dslash->partitions = (unsigned)partitions;
    return NSD_OK;
}

/* Moves `factor` out of the ranks' grid into the partitions', from t down, if it is in there. */
static void share_grid(unsigned factor, cli_lattice_options *options)
{
    for (int axis = NSD_T; axis >= NSD_X; axis--) {
        unsigned *ranks = &options->lattice.grid[axis], common = factor;
        while (factor % common != 0 || *ranks % common != 0)
            common--;
        options->dslash.partition_grid[axis] = common;
        *ranks /= common;
        factor /= common;
    }
}

/* A grid with more boxes than there are ranks is for the partitions too. */
static nsd_status read_grid(const cli_run *run, cli_lattice_options *options)
{
    const unsigned *grid = options->lattice.grid, ranks = nsd_comm_size(run->comm);
    NSD_TRY(parse_extent("grid", cli_value(run, "grid"), options->lattice.grid));
    const double boxes = (double)grid[NSD_X] * grid[NSD_Y] * grid[NSD_Z] * grid[NSD_T];
    if (options->dslash.placement != NSD_PLACE_PARTITIONS || boxes <= ranks || boxes > 1 << 20 ||
        nsd_volume(grid) % ranks != 0)
        return NSD_OK;
    const unsigned per_rank = (unsigned)(nsd_volume(grid) / ranks);
    if (options->dslash.partitions == 0)
        options->dslash.partitions = per_rank;
    share_grid(per_rank, options);
    return NSD_OK;
}

nsd_status cli_read_lattice_options(const cli_run *run, cli_lattice_options *options)
{
    const char *source = cli_value(run, "gauge");
    *options = (cli_lattice_options){source ? source : "random", NSD_LATTICE_INIT,
                                     NSD_DSLASH_OPTIONS_INIT};
    options->lattice.comm = run->comm;
    NSD_TRY(parse_extent("lattice", cli_value(run, "lattice"), options->lattice.extent));
    NSD_TRY(read_operator(run, &options->dslash));
    NSD_TRY(read_placement(run, &options->dslash));
    return read_grid(run, options);
}
