#include "host/cli/gauge_source.h"
#include "host/cli/solve.h"
#include "host/runtime/files.h"
#include "host/runtime/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 ? S_ISDIR(found.st_mode)
                                   : *path && path[strlen(path) - 1] == '/';
}

static bool skip(const char **text, const char *word)
{
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static void expand(const char *pattern, const char *name, unsigned index, nsd_text *out)
{
    while (*pattern) {
        if (skip(&pattern, "{name}"))
            nsd_text_printf(out, "%s", name);
        else if (skip(&pattern, "{index}"))
            nsd_text_printf(out, "%u", index);
        else
            nsd_text_append(out, pattern++, 1);
    }
}

nsd_status solve_save_path(const solve_request *request, unsigned index, char path[PATH_MAX])
{
    /* The name keeps its suffix, which is often the configuration's number. */
    const char *save = request->save, *name = basename(request->configurations[index]);
    nsd_text text = {0};
    NSD_REQUIRE(*save, NSD_BAD_ARGUMENT, "--save needs the name of a file or a folder");
    if (is_folder(save))
        nsd_text_printf(&text, "%s%s%s.prop", save, save[strlen(save) - 1] == '/' ? "" : "/", name);
    else
        expand(save, name, index, &text);
    const bool fits = text.chars && !text.failed && text.length < PATH_MAX;
    if (fits)
        memcpy(path, text.chars, text.length + 1);
    free(text.chars);
    NSD_REQUIRE(fits, NSD_BAD_ARGUMENT, "--save '%.100s...': the path is too long", save);
    return NSD_OK;
}

/* Files by their real paths, each with the index of a configuration. */
typedef struct {
    json_t *read, *written;
} file_sets;

static nsd_status remember(json_t *set, const char *real_path, unsigned index)
{
    NSD_REQUIRE_MEMORY(json_object_set_new_nocheck(set, real_path, json_integer(index)) == 0);
    return NSD_OK;
}

/* Tries to begin the file. Its real path is that of the draft, without the draft's suffix. */
static nsd_status try_writing(const char *path, char real_path[PATH_MAX])
{
    nsd_draft draft;
    NSD_TRY(nsd_draft_begin(path, &draft));
    const bool resolved = realpath(draft.temporary_path, real_path) != NULL;
    nsd_draft_end(&draft, NSD_IO_ERROR);
    NSD_REQUIRE(resolved, NSD_IO_ERROR, "cannot write %s: the path cannot be resolved", path);
    real_path[strlen(real_path) - (strlen(draft.temporary_path) - strlen(draft.path))] = '\0';
    return NSD_OK;
}

static nsd_status check_path(const solve_request *request, unsigned index, file_sets files)
{
    char path[PATH_MAX], real_path[PATH_MAX];
    NSD_TRY(solve_save_path(request, index, path));
    NSD_TRY(try_writing(path, real_path));
    NSD_REQUIRE(!json_object_get(files.read, real_path), NSD_BAD_ARGUMENT,
                "--save would overwrite the configuration %s: choose another name", path);
    const json_t *earlier = json_object_get(files.written, real_path);
    NSD_REQUIRE(!earlier, NSD_BAD_ARGUMENT,
                "--save would write both %s and %s to %s: give an existing folder, or a pattern "
                "with {name} or {index}, that tells them apart",
                request->configurations[json_integer_value(earlier)],
                request->configurations[index], path);
    return remember(files.written, real_path, index);
}

static nsd_status check_paths(const solve_request *request, file_sets files)
{
    NSD_REQUIRE_MEMORY(files.read && files.written);
    for (unsigned index = 0; index < request->configuration_count; index++) {
        const char *configuration = request->configurations[index];
        char real_path[PATH_MAX];
        if (cli_gauge_is_file(configuration) && realpath(configuration, real_path))
            NSD_TRY(remember(files.read, real_path, index));
    }
    for (unsigned index = 0; index < request->configuration_count; index++)
        NSD_TRY(check_path(request, index, files));
    return NSD_OK;
}

nsd_status solve_check_save_paths(const solve_request *request)
{
    const file_sets files = {json_object(), json_object()};
    const nsd_status status = check_paths(request, files);
    json_decref(files.read);
    json_decref(files.written);
    return status;
}
