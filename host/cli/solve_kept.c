/* Kept results, for --resume. Each is a document with one result, in a file that is named after its
 * problem: all that decides the correlator and the saved propagator, and nothing of the method. */
#include "host/cli/gauge_source.h"
#include "host/cli/output.h"
#include "host/cli/output_files.h"
#include "host/cli/solve.h"
#include "host/runtime/cache_folder.h"
#include "host/runtime/files.h"
#include "host/tune/choices.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    KEPT_VERSION = 1,
    MAX_KEPT_BYTES = 16 << 20,
    DAYS_IN_THE_CACHE = 30
};

nsd_status solve_choose_results_folder(const cli_run *run, solve_request *request)
{
    const char *chosen = cli_value(run, "results");
    char probe[PATH_MAX];
    if (nsd_comm_rank(run->comm) != 0)
        return NSD_OK;
    if (chosen) {
        NSD_REQUIRE(*chosen && nsd_join_path(request->results, chosen, "/") &&
                        nsd_join_path(probe, request->results, "solve-0123456789abcdef.json"),
                    NSD_BAD_ARGUMENT, "--results needs the name of a folder");
        return cli_check_unclaimed(run, probe);
    }
    if (nsd_cache_check() != NSD_OK || !nsd_cache_path("", request->results))
        *request->results = '\0';
    NSD_REQUIRE(*request->results || !request->resume, NSD_BAD_ARGUMENT,
                "--resume: the cache folder is off or cannot be written, so no results are kept "
                "there: give --results FOLDER");
    return NSD_OK;
}

/* A file counts as the same while its real path, size and time of change are. NULL if absent. */
static json_t *stamp_of(const char *path)
{
    char real_path[PATH_MAX];
    struct stat file;
    if (!realpath(path, real_path) || stat(real_path, &file) != 0)
        return NULL;
    return json_pack("[o, I, I, I]", json_text(real_path), (json_int_t)file.st_size,
                     (json_int_t)file.st_mtim.tv_sec, (json_int_t)file.st_mtim.tv_nsec);
}

json_t *solve_identify_gauge(const solve_request *request, unsigned index)
{
    const char *name = request->configurations[index];
    if (!*request->results)
        return NULL;
    return json_pack("[o, o, b]", cli_gauge_is_file(name) ? stamp_of(name) : json_text(name),
                     json_extent(solve_lattice_for(request, index).extent), request->no_verify);
}

/* Gives the problem as text, for free(), and its file. NULL if nothing can be kept. */
static char *find_file(const solve_request *request, json_t *gauge, char path[PATH_MAX])
{
    json_t *problem = json_pack("{s:i, s:O, s:s, s:o, s:i, s:f}", "version", KEPT_VERSION, "gauge",
                                gauge, "operator", solve_operator_label(request).chars, "source",
                                json_extent(request->source), "axis", (int)request->axis,
                                "tolerance", request->solver.tolerance);
    char *text = json_dumps(problem, JSON_COMPACT), name[32];
    json_decref(problem);
    nsd_tune_hash hash = {0};
    nsd_tune_hash_add(&hash, text ? text : "");
    snprintf(name, sizeof name, "solve-%016jx.json", (uintmax_t)hash.words[1]);
    if (text && nsd_join_path(path, request->results, name))
        return text;
    free(text);
    return NULL;
}

static json_t *propagator_stamp(const solve_request *request, const char *path)
{
    return json_pack("[o, b]", stamp_of(path), request->save_single);
}

void solve_keep(const cli_run *run, const solve_request *request, json_t *gauge,
                const solve_outcome *outcome, json_t *result)
{
    char path[PATH_MAX], *problem = find_file(request, gauge, path);
    if (!problem)
        return;
    json_t *document = json_pack(
        "{s:O, s:O, s:[O], s:O, s:s, s:o*}", "schema", json_object_get(run->document, "schema"),
        "context", json_object_get(run->document, "context"), "results", result, "plots",
        json_object_get(run->document, "plots"), "problem", problem, "propagator",
        outcome->saving.failure.status == NSD_OK ? propagator_stamp(request, outcome->saving.path)
                                                 : NULL);
    char *text = json_dumps(document, JSON_COMPACT);
    if (!text || nsd_write_file(path, text, strlen(text)) != NSD_OK)
        cli_note(run, "warning: --resume will not find this result: %s",
                 text ? nsd_last_error() : "out of host memory");
    free(text);
    json_decref(document);
    free(problem);
}

static bool is_whole(const json_t *result)
{
    const json_t *correlator = json_object_get(result, "correlator");
    const size_t slices = json_array_size(correlator);
    for (size_t n = 0; n < slices; n++)
        if (!json_is_real(json_array_get(correlator, n)))
            return false;
    return slices > 0 && json_array_size(json_object_get(result, "effective_mass")) == slices &&
           json_is_string(json_object_get(result, "effective_mass_form")) &&
           json_is_string(json_object_get(result, "effective_mass_reason"));
}

/* With --save, a result is done only while its propagator is as it was written. */
static bool take_propagator(const solve_request *request, unsigned index, const json_t *document,
                            json_t *result)
{
    char path[PATH_MAX];
    json_object_del(result, "saved");
    json_object_del(result, "saved_reason");
    if (!request->save)
        return true;
    if (solve_save_path(request, index, path) != NSD_OK)
        return false;
    json_t *stamp = propagator_stamp(request, path);
    const bool same = json_equal(stamp, json_object_get(document, "propagator"));
    json_decref(stamp);
    return same && json_object_set_new(result, "saved", json_text(path)) == 0;
}

json_t *solve_find_kept(const solve_request *request, json_t *gauge, unsigned index)
{
    char path[PATH_MAX], *text = NULL, *problem = find_file(request, gauge, path);
    size_t bytes = 0;
    json_t *document = problem && nsd_read_file(path, MAX_KEPT_BYTES, &text, &bytes) == NSD_OK
                           ? json_loadb(text, bytes, 0, NULL)
                           : NULL;
    const char *theirs = json_string_value(json_object_get(document, "problem"));
    json_t *result = json_array_get(json_object_get(document, "results"), 0);
    const bool done = problem && theirs && strcmp(theirs, problem) == 0 && is_whole(result) &&
                      take_propagator(request, index, document, result);
    result = done ? json_incref(result) : NULL;
    if (done)
        utimensat(AT_FDCWD, path, NULL, 0);
    json_decref(document);
    free(text);
    free(problem);
    return result;
}

void solve_forget_unused(const cli_run *run, const solve_request *request)
{
    const time_t oldest = time(NULL) - (time_t)DAYS_IN_THE_CACHE * 24 * 60 * 60;
    DIR *folder = cli_value(run, "results") ? NULL : opendir(request->results);
    if (!folder)
        return;
    struct stat file;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch("solve-????????????????.json", entry->d_name, 0) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && file.st_mtime < oldest)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
