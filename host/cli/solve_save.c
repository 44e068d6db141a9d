/* --save: where each propagator goes, and writing it. A failure to write ends only the saving. */
#include "host/cli/output_files.h"
#include "host/cli/solve.h"
#include "host/lattice/grid/geometry.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

/* A folder gets a file that is named after the configuration. */
static nsd_status name_in_folder(const solve_request *request, const char *name, const char *kappa,
                                 char path[PATH_MAX])
{
    const size_t length = strlen(path);
    const bool several = request->kappa_count > 1, has_slash = path[length - 1] == '/';
    if (!has_slash && !is_folder(path)) {
        NSD_REQUIRE(!several || strstr(request->save, "{kappa}"), NSD_BAD_ARGUMENT,
                    "--save '%s' names one file for several kappas: put {kappa} in it",
                    request->save);
        return NSD_OK;
    }
    const int added =
        snprintf(path + length, PATH_MAX - length, "%s%s%s%s.prop", has_slash ? "" : "/", name,
                 several ? ".k" : "", several ? kappa : "");
    NSD_REQUIRE(length + (size_t)added < PATH_MAX, NSD_BAD_ARGUMENT,
                "--save '%.100s...': the path is too long", request->save);
    return NSD_OK;
}

nsd_status solve_save_path(const solve_request *request, unsigned index, char path[PATH_MAX])
{
    /* The name keeps its suffix, which is often the configuration's number. */
    const char *name = basename(request->configurations[index]);
    char number[16], kappa[32];
    snprintf(number, sizeof number, "%u", index);
    snprintf(kappa, sizeof kappa, "%.15g", request->solver.kappa);
    const cli_placeholder placeholders[] = {
        {"{name}", name}, {"{index}", number}, {"{kappa}", kappa}, {0}};
    if (is_folder(request->save))
        snprintf(path, PATH_MAX, "%s", request->save);
    else
        NSD_TRY(cli_expand_path("save", request->save, placeholders, path));
    NSD_REQUIRE(*path, NSD_BAD_ARGUMENT, "--save needs the name of a file or a folder");
    return name_in_folder(request, name, kappa, path);
}

nsd_status solve_check_save_paths(cli_run *run, solve_request *request)
{
    const bool checks = request->save && nsd_comm_rank(run->comm) == 0;
    for (unsigned index = 0; checks && index < request->configuration_count; index++)
        for (unsigned k = 0; k < request->kappa_count; k++) {
            char path[PATH_MAX];
            solve_choose_kappa(request, k);
            NSD_TRY(solve_save_path(request, index, path));
            NSD_TRY(cli_check_output(run, (cli_output){"save", path, CLI_PROPAGATOR_FILE,
                                                       .input = request->configurations[index]}));
        }
    return NSD_OK;
}

/* The file's info states the operator and source in `problem`, and the field in `plaquette`. */
static void warn_if_different(const cli_run *run, const char *path, const char *problem,
                              const char *plaquette)
{
    char at_end[80];
    snprintf(at_end, sizeof at_end, "%s<", plaquette);
    if (nsd_comm_rank(run->comm) != 0 || !cli_file_mentions(path, "<usqcdPropFile>"))
        return;
    const char *other = !cli_file_mentions(path, problem)  ? "operator or source"
                        : !cli_file_mentions(path, at_end) ? "gauge field"
                                                           : NULL;
    if (other)
        cli_note(run, "warning: --save will replace %s, a propagator of another %s", path, other);
}

static void note_status(solve_saving *saving, nsd_status status)
{
    nsd_failure_note(&saving->failure, status);
    if (status != NSD_OK)
        solve_save_abandon(saving);
}

static nsd_status create_file(const cli_run *run, const solve_request *request,
                              solve_outcome *outcome)
{
    solve_saving *saving = &outcome->saving;
    const unsigned *at = request->source;
    NSD_TRY(nsd_comm_agree(run->comm, solve_save_path(request, outcome->index, saving->path)));
    char problem[384], plaquette[64], info[2048];
    snprintf(problem, sizeof problem, "; %s; point source at %u,%u,%u,%u;",
             solve_operator_label(request).chars, at[NSD_X], at[NSD_Y], at[NSD_Z], at[NSD_T]);
    snprintf(plaquette, sizeof plaquette, ", plaquette %.12g", outcome->gauge.plaquette);
    snprintf(info, sizeof info,
             "M = 1 - kappa D - clover term, DeGrand-Rossi basis%s tolerance %g; configuration "
             "%.1024s%s",
             problem, request->solver.tolerance, request->configurations[outcome->index],
             plaquette);
    warn_if_different(run, saving->path, problem, plaquette);

    nsd_lattice lattice = request->shared.lattice;
    memcpy(lattice.extent, outcome->gauge.extent, sizeof lattice.extent);
    memcpy(lattice.grid, outcome->gauge.grid, sizeof lattice.grid);
    const nsd_propagator_options options = {sizeof options, info, request->save_single};
    return nsd_propagator_create(saving->path, &lattice, &options, &saving->file);
}

void solve_save_begin(const cli_run *run, const solve_request *request, solve_outcome *outcome)
{
    if (request->save)
        note_status(&outcome->saving, create_file(run, request, outcome));
}

void solve_save_column(solve_saving *saving, unsigned column, const void *x, const void *b)
{
    if (saving->file)
        note_status(saving, nsd_propagator_append(saving->file, column / 3, column % 3, x, b,
                                                  NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
}

void solve_save_commit(solve_saving *saving)
{
    if (saving->file)
        note_status(saving, nsd_propagator_commit(saving->file));
}

void solve_save_abandon(solve_saving *saving)
{
    nsd_propagator_destroy(saving->file);
    saving->file = NULL;
}
