/* What `nearside generate` is asked for, and the files that it will write. */
#include "host/cli/generate.h"
#include "host/cli/output_files.h"
#include "host/cli/parse.h"
#include "host/runtime/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_COUNT = 10000,
    MAX_STEPS = 1000000000,
    /* Rises when the same options give another chain, so that --resume does not mix the two. */
    CHAIN_VERSION = 1
};

const cli_option generate_options[] = {
    {"lattice", "XxYxZxT", "the extents; required"},
    {"beta", "B", "the coupling of the Wilson action, such as 6.0; required"},
    {"output", "FILE", "where configurations go; {index} in it counts them from 0; required"},
    {"count", "N", "configurations to write (default: 1)"},
    {"thermalize", "N", "steps before the first configuration (default: 300)"},
    {"separation", "N", "steps between configurations (default: 50)"},
    {"overrelax", "N", "over-relaxation sweeps after the heat bath of each step (default: 4)"},
    {"start", "cold|hot", "from unit links or random ones (default: cold)"},
    {"seed", "S", "chooses the chain (default: 1)"},
    {"resume", NULL, "keep the configurations that exist, and make the others"},
    {"format", "ildg|nersc", "of the files (default: nersc for *.nersc, else ildg)"},
    {"grid", "XxYxZxT", "ranks along each axis under mpiexec (default: automatic)"},
    {0},
};

static nsd_status read_count(const cli_run *run, const char *option, uint64_t min, uint64_t max,
                             uint64_t *count)
{
    return parse_count(option, cli_value(run, option), min, max, count);
}

static nsd_status read_chain(const cli_run *run, generate_request *request)
{
    nsd_heat_bath_options *chain = &request->chain;
    uint64_t overrelaxations = 4;
    unsigned hot = 0;
    NSD_TRY(parse_reals("beta", cli_value(run, "beta"), 1, &chain->beta));
    NSD_REQUIRE(chain->beta > 0 && chain->beta <= NSD_MAX_BETA, NSD_BAD_ARGUMENT,
                "--beta '%s': give a number above 0 and at most %g, such as 6.0",
                cli_value(run, "beta"), NSD_MAX_BETA);
    NSD_TRY(read_count(run, "seed", 0, UINT64_MAX, &chain->seed));
    NSD_TRY(read_count(run, "overrelax", 0, NSD_MAX_SWEEPS, &overrelaxations));
    NSD_TRY(parse_choice("start", cli_value(run, "start"), "cold|hot", &hot));
    chain->overrelaxations = (unsigned)overrelaxations;
    request->hot = hot;
    NSD_TRY(read_count(run, "thermalize", 0, MAX_STEPS, &request->thermalize));
    return read_count(run, "separation", 1, MAX_STEPS, &request->separation);
}

static nsd_status read_output(const cli_run *run, generate_request *request)
{
    NSD_TRY(read_count(run, "count", 1, MAX_COUNT, &request->count));
    NSD_REQUIRE(*request->pattern, NSD_BAD_ARGUMENT, "--output needs the name of a file");
    NSD_REQUIRE(request->count == 1 || strstr(request->pattern, "{index}"), NSD_BAD_ARGUMENT,
                "--output '%s' names one file for %ju configurations: put {index} in it",
                request->pattern, (uintmax_t)request->count);
    return cli_choose_gauge_format(run, request->pattern, &request->format);
}

nsd_status generate_read_request(const cli_run *run, generate_request *request)
{
    static const char *const required[] = {"lattice", "beta", "output"};
    *request = (generate_request){
        .lattice = {.size = sizeof(nsd_lattice), .comm = run->comm},
        .chain = {.size = sizeof(nsd_heat_bath_options), .seed = 1, .heat_baths = 1},
        .count = 1,
        .thermalize = 300,
        .separation = 50,
        .resume = cli_value(run, "resume") != NULL,
        .pattern = cli_value(run, "output")};
    for (size_t i = 0; i < NSD_COUNT_OF(required); i++)
        NSD_REQUIRE(cli_value(run, required[i]), NSD_BAD_ARGUMENT,
                    "generate needs --%s, as in --lattice 8^3x16 --beta 5.7 --output conf.{index}",
                    required[i]);
    nsd_box box;
    NSD_TRY(parse_extent("lattice", cli_value(run, "lattice"), request->lattice.extent));
    NSD_TRY(parse_extent("grid", cli_value(run, "grid"), request->lattice.grid));
    NSD_TRY(nsd_lattice_local_box(&request->lattice, &box));
    NSD_TRY(read_chain(run, request));
    return read_output(run, request);
}

nsd_status generate_find_target(const generate_request *request, unsigned index,
                                generate_target *target)
{
    const nsd_heat_bath_options *chain = &request->chain;
    char number[16];
    snprintf(number, sizeof number, "%u", index);
    target->step = request->thermalize + index * request->separation;
    snprintf(target->label, sizeof target->label,
             "quenched Wilson chain v%d: %s, beta %.15g, seed %ju, %s start, %u over-relaxations, "
             "step %ju;",
             CHAIN_VERSION, nsd_extent_label(request->lattice.extent).chars, chain->beta,
             (uintmax_t)chain->seed, request->hot ? "hot" : "cold", chain->overrelaxations,
             (uintmax_t)target->step);
    const cli_placeholder placeholders[] = {{"{index}", number}, {0}};
    return cli_expand_path("output", request->pattern, placeholders, target->path);
}

bool generate_is_done(const generate_target *target)
{
    return cli_file_mentions(target->path, target->label);
}

nsd_status generate_check_files(cli_run *run, const generate_request *request)
{
    const cli_file_kind kind = request->format == NSD_FORMAT_NERSC ? CLI_NERSC_FILE : CLI_ILDG_FILE;
    for (unsigned index = 0; nsd_comm_rank(run->comm) == 0 && index < request->count; index++) {
        generate_target target;
        struct stat old;
        NSD_TRY(generate_find_target(request, index, &target));
        NSD_TRY(cli_check_output(run, (cli_output){"output", target.path, .kind = kind}));
        if (stat(target.path, &old) != 0 || old.st_size == 0 || generate_is_done(&target))
            continue;
        NSD_REQUIRE(!request->resume, NSD_BAD_ARGUMENT,
                    "--resume: %s was not made with these options: its header does not say '%s'",
                    target.path, target.label);
        cli_note(run, "warning: --output will replace %s, which holds another gauge field",
                 target.path);
    }
    return NSD_OK;
}
