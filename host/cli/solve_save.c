/* --save: where each propagator goes, and writing it. A failure to write ends only the saving. */
#include "host/cli/output_files.h"
#include "host/cli/solve.h"
#include "host/lattice/grid/geometry.h"
#include "host/runtime/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

static bool skip(const char **text, const char *word)
{
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static nsd_status expand(const solve_request *request, unsigned index, nsd_text *out)
{
    /* The name keeps its suffix, which is often the configuration's number. */
    const char *pattern = request->save, *name = basename(request->configurations[index]);
    const bool literal = is_folder(pattern);
    while (*pattern) {
        const char *closing = strchr(pattern, '}');
        if (literal || !strchr("{}", *pattern))
            nsd_text_append(out, pattern++, 1);
        else if (skip(&pattern, "{name}"))
            nsd_text_printf(out, "%s", name);
        else if (skip(&pattern, "{index}"))
            nsd_text_printf(out, "%u", index);
        else if (skip(&pattern, "{kappa}"))
            nsd_text_printf(out, "%.15g", request->solver.kappa);
        else
            return NSD_FAIL(NSD_BAD_ARGUMENT,
                            "--save: unknown placeholder %.*s; use {name}, {index} or {kappa}",
                            closing ? (int)(closing + 1 - pattern) : PATH_MAX, pattern);
    }
    NSD_REQUIRE_MEMORY(out->chars && !out->failed);
    if (out->chars[out->length - 1] == '/')
        nsd_text_printf(out, "%s.prop", name);
    else if (is_folder(out->chars))
        nsd_text_printf(out, "/%s.prop", name);
    NSD_REQUIRE(!out->failed && out->length < PATH_MAX, NSD_BAD_ARGUMENT,
                "--save '%.100s...': the path is too long", request->save);
    return NSD_OK;
}

static nsd_status save_path(const solve_request *request, unsigned index, char path[PATH_MAX])
{
    NSD_REQUIRE(*request->save, NSD_BAD_ARGUMENT, "--save needs the name of a file or a folder");
    nsd_text text = {0};
    const nsd_status status = expand(request, index, &text);
    if (status == NSD_OK)
        memcpy(path, text.chars, text.length + 1);
    free(text.chars);
    return status;
}

nsd_status solve_check_save_paths(cli_run *run, const solve_request *request)
{
    const bool checks = request->save && nsd_comm_rank(run->comm) == 0;
    for (unsigned index = 0; checks && index < request->configuration_count; index++) {
        char path[PATH_MAX];
        NSD_TRY(save_path(request, index, path));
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
    NSD_TRY(nsd_comm_agree(run->comm, save_path(request, outcome->index, saving->path)));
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
