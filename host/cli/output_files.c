#include "host/cli/output_files.h"

#include "host/cli/parse.h"
#include "host/runtime/files.h"
#include "io/gauge/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *opening, *words; /* its first bytes, and text that is near its start */
    const char *input;           /* what the operands of its command are */
    nsd_gauge_format format;
} kinds[] = {
    [CLI_TRACE_FILE] = {"a trace", "{", "\"traceEvents\":", .input = "an input"},
    [CLI_ILDG_FILE] = {"a whole SU(3) gauge file in the format being written, ildg",
                       .input = "the input with another format, ildg", .format = NSD_FORMAT_ILDG},
    [CLI_NERSC_FILE] = {"a whole SU(3) gauge file in the format being written, nersc",
                        .input = "the input with another format, nersc",
                        .format = NSD_FORMAT_NERSC},
    [CLI_PROPAGATOR_FILE] = {"a propagator", "\x45\x67\x89\xab", "<usqcdPropFile>",
                             .input = "the configuration"},
    [CLI_HTML_FILE] = {"a nearside report", "<", "<title>nearside report",
                       .input = "one of the result files"},
    [CLI_CSV_FILE] = {"nearside's CSV", "", "result_file\n", .input = "one of the result files"},
    [CLI_RUN_FILE] = {"the results of nearside run", "{", "\"command\": \"run\"",
                      .input = "the program or one of its arguments"},
};

static bool starts_with(const char *path, const char *opening, const char *words)
{
    char start[1 << 16];
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t bytes = nsd_read_at(file, 0, start, sizeof start);
    close(file);
    return bytes >= (ssize_t)strlen(opening) && memcmp(start, opening, strlen(opening)) == 0 &&
           memmem(start, (size_t)bytes, words, strlen(words));
}

bool cli_file_mentions(const char *path, const char *words)
{
    return starts_with(path, "", words);
}

/* Its format is NONE if the file is no whole gauge file. */
static nsd_gauge_header gauge_header_of(const char *path)
{
    nsd_gauge_file file;
    const nsd_status status = nsd_gauge_file_open(path, (const unsigned[4]){0}, NULL, &file);
    nsd_gauge_file_close(&file);
    /* The second is a gauge file that states no extents. */
    return status == NSD_OK || status == NSD_BAD_ARGUMENT ? file.header : (nsd_gauge_header){0};
}

static bool is_of_kind(const char *path, cli_file_kind kind)
{
    return kinds[kind].format ? gauge_header_of(path).format == kinds[kind].format
                              : starts_with(path, kinds[kind].opening, kinds[kind].words);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_operand(const cli_run *run, const char *path)
{
    struct stat file, operand;
    for (int i = 0; i < run->operand_count; i++)
        if (stat(path, &file) == 0 && stat(run->operands[i], &operand) == 0 &&
            is_same_file(&file, &operand))
            return true;
    return false;
}

void cli_warn_if_other_field(const cli_run *run, const char *path, const nsd_gauge_info *field)
{
    if (nsd_comm_rank(run->comm) != 0 || is_operand(run, path))
        return;
    const nsd_gauge_header old = gauge_header_of(path);
    const bool differs =
        (old.extent[0] && memcmp(old.extent, field->extent, sizeof old.extent) != 0) ||
        fabs(old.plaquette - field->plaquette) > old.tolerance ||
        fabs(old.link_trace - field->link_trace) > old.tolerance;
    if (old.format != NSD_FORMAT_NONE && (differs || isnan(old.plaquette) || !old.extent[0]))
        cli_note(run, "warning: --write will replace %s, which %s another gauge field", path,
                 differs ? "holds" : "may hold");
}

static nsd_status check_replaceable(const cli_run *run, cli_output output)
{
    struct stat old, other;
    if (stat(output.path, &old) != 0)
        return NSD_OK;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        NSD_REQUIRE(fstat(stream, &other) != 0 || !is_same_file(&old, &other), NSD_BAD_ARGUMENT,
                    "--%s %s is where the command prints to: choose another name", output.option,
                    output.path);
    if (is_of_kind(output.path, output.kind) ||
        (output.converts && is_operand(run, output.path) && gauge_header_of(output.path).format))
        return NSD_OK;
    NSD_REQUIRE(!is_operand(run, output.path), NSD_BAD_ARGUMENT,
                "--%s %s would overwrite %s: choose another name", output.option, output.path,
                kinds[output.kind].input);
    NSD_REQUIRE(old.st_size == 0 || access(output.path, R_OK) == 0, NSD_IO_ERROR,
                "--%s would overwrite %s, which cannot be checked first: %s", output.option,
                output.path, strerror(errno));
    NSD_REQUIRE(old.st_size == 0, NSD_BAD_ARGUMENT,
                "--%s would overwrite %s, which is not %s: give --%s another name, or remove the "
                "file",
                output.option, output.path, kinds[output.kind].name, output.option);
    return NSD_OK;
}

/* Makes a draft and removes it. The file's real path is the draft's, without the draft's suffix. */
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

/* run->outputs maps each real path to its option and input. */
static nsd_status claim(cli_run *run, cli_output output, const char *real_path)
{
    const json_t *earlier = json_object_get(run->outputs, real_path);
    if (earlier) {
        const char *option = json_string_value(json_array_get(earlier, 0));
        NSD_REQUIRE(strcmp(option, output.option) == 0, NSD_BAD_ARGUMENT,
                    "--%s and --%s both name %s: give two files", option, output.option,
                    output.path);
        return NSD_FAIL(NSD_BAD_ARGUMENT,
                        "--%s would write both %s and %s to %s: give an existing folder, or a "
                        "pattern with {name} or {index}, that tells them apart",
                        option, json_string_value(json_array_get(earlier, 1)), output.input,
                        output.path);
    }
    if (!run->outputs)
        run->outputs = json_object();
    json_t *owner =
        json_pack("[s, o]", output.option, json_string_nocheck(output.input ? output.input : ""));
    NSD_REQUIRE_MEMORY(json_object_set_new_nocheck(run->outputs, real_path, owner) == 0);
    return NSD_OK;
}

nsd_status cli_check_unclaimed(const cli_run *run, const char *path)
{
    char real_path[PATH_MAX];
    NSD_TRY(try_writing(path, real_path));
    const json_t *owner = json_object_get(run->outputs, real_path);
    NSD_REQUIRE(!owner, NSD_BAD_ARGUMENT,
                "--%s names %s, which the command itself writes: choose another name",
                json_string_value(json_array_get(owner, 0)), path);
    return NSD_OK;
}

nsd_status cli_check_output(cli_run *run, cli_output output)
{
    char real_path[PATH_MAX];
    if (nsd_comm_rank(run->comm) != 0)
        return NSD_OK;
    NSD_REQUIRE(strncmp(output.path, "--", 2) != 0, NSD_BAD_ARGUMENT,
                "--%s needs the name of a file, not '%s'", output.option, output.path);
    NSD_TRY(try_writing(output.path, real_path));
    NSD_TRY(check_replaceable(run, output));
    return claim(run, output, real_path);
}

static nsd_status refuse_placeholder(const char *option, const char *text,
                                     const cli_placeholder *known)
{
    const char *closing = strchr(text, '}');
    nsd_set_error("--%s: unknown placeholder %.*s; use %s", option,
                  closing ? (int)(closing + 1 - text) : PATH_MAX, text, known->name);
    for (known++; known->name; known++)
        nsd_set_error("%s%s%s", nsd_last_error(), known[1].name ? ", " : " or ", known->name);
    return NSD_BAD_ARGUMENT;
}

nsd_status cli_expand_path(const char *option, const char *pattern,
                           const cli_placeholder *placeholders, char path[PATH_MAX])
{
    size_t length = 0;
    *path = '\0';
    for (const char *rest = pattern; *rest;) {
        const cli_placeholder *found = placeholders;
        while (found->name && strncmp(rest, found->name, strlen(found->name)) != 0)
            found++;
        if (!found->name && strchr("{}", *rest))
            return refuse_placeholder(option, rest, placeholders);
        length += (size_t)snprintf(path + length, PATH_MAX - length, "%.*s",
                                   found->name ? PATH_MAX : 1, found->name ? found->value : rest);
        NSD_REQUIRE(length < PATH_MAX, NSD_BAD_ARGUMENT, "--%s '%.100s...': the path is too long",
                    option, pattern);
        rest += found->name ? strlen(found->name) : 1;
    }
    return NSD_OK;
}

nsd_status cli_choose_gauge_format(const cli_run *run, const char *path, nsd_gauge_format *format)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    unsigned nersc = suffix && strcasecmp(suffix, ".nersc") == 0;
    NSD_TRY(parse_choice("format", cli_value(run, "format"), "ildg|nersc", &nersc));
    *format = nersc ? NSD_FORMAT_NERSC : NSD_FORMAT_ILDG;
    return NSD_OK;
}
