#include "host/cli/lattice_options.h"

#include "host/cli/parse.h"
#include "host/lattice/grid/geometry.h"

#include <limits.h>
#include <math.h>

static nsd_status read_operator(const cli_run *run, nsd_dslash_options *dslash)
{
    static const unsigned link_reals[] = {18, 12, 8, 0};
    unsigned links = 3, boundary = dslash->time_boundary, layout = NSD_LAYOUT_AUTO;
    NSD_TRY(parse_choice("links", cli_value(run, "links"), "18|12|8", &links));
    NSD_TRY(parse_choice("boundary", cli_value(run, "boundary"), "periodic|antiperiodic|dirichlet",
                         &boundary));
    NSD_TRY(parse_choice("layout", cli_value(run, "layout"), "auto|tiles|lanes", &layout));
    NSD_TRY(parse_reals("twist", cli_value(run, "twist"), NSD_AXES, dslash->twist));
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        dslash->twist[axis] *= M_PI;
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

/* Divides the ranks' grid by `factor`, starting with t, and gives those cuts to the partitions. */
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

/* If the grid has more boxes than there are ranks, the extra boxes are partitions. */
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

nsd_status cli_read_lattice_options(const cli_run *run, nsd_boundary boundary,
                                    cli_lattice_options *options)
{
    *options = (cli_lattice_options){NSD_LATTICE_INIT, NSD_DSLASH_OPTIONS_INIT};
    options->dslash.time_boundary = boundary;
    options->lattice.comm = run->comm;
    NSD_TRY(parse_extent("lattice", cli_value(run, "lattice"), options->lattice.extent));
    NSD_TRY(read_operator(run, &options->dslash));
    NSD_TRY(read_placement(run, &options->dslash));
    return read_grid(run, options);
}

void cli_add_placement_row(cli_table *table, nsd_placement placement)
{
    if (placement == NSD_PLACE_SIDES)
        table_row(table, "memory\thalf of the lattice on each of the device's two NUMA nodes");
    else if (placement == NSD_PLACE_PARTITIONS)
        table_row(table, "memory\tone part of the lattice on each sub-device");
}

bool cli_is_twisted(const nsd_dslash_options *options)
{
    const double *twist = options->twist;
    return twist[NSD_X] != 0 || twist[NSD_Y] != 0 || twist[NSD_Z] != 0 || twist[NSD_T] != 0;
}

void cli_note_fallbacks(const cli_run *run, const nsd_dslash_options *asked,
                        const nsd_dslash_info *used, const nsd_gauge_info *gauge)
{
    const bool other_links = asked->link_reals && asked->link_reals != used->link_reals;
    if (other_links && cli_is_twisted(asked))
        cli_note(run, "storing %u real numbers per link, as a twist needs", used->link_reals);
    else if (other_links && used->link_reals == 12 && gauge->zero_links > 0)
        cli_note(run, "storing 12 real numbers per link: 8 cannot hold this field's zero links");
    else if (other_links && used->link_reals == 12)
        cli_note(run, "storing 12 real numbers per link: this field is unitary only to %.1e",
                 gauge->unitarity_error);
    else if (other_links)
        cli_note(
            run,
            "storing %u real numbers per link: this field's third rows can be rebuilt only to %.1e",
            used->link_reals, gauge->third_row_error);
    if (used->placement_note)
        cli_note(run, "not splitting the lattice, as the device shows no distinct NUMA nodes: %s",
                 used->placement_note);
}
