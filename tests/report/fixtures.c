#include "tests/report/fixtures.h"

#include "host/runtime/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void write_json(const char *name, const char *text)
{
    char *json = strdup(text);
    assert_that(json, "out of memory");
    for (char *c = json; (c = strchr(c, '\''));)
        *c = '"';
    assert_ok(nsd_write_file(scratch_path(name).chars, json, strlen(json)));
    free(json);
}

void write_results(const char *name, const char *context, const char *rows, const char *plots)
{
    char text[8192];
    snprintf(text, sizeof text,
             "{'schema': 1,\n'context': {%s},\n'results': [%s],\n'plots': [%s]}\n", context, rows,
             plots);
    write_json(name, text);
}

const program_run *run_there(const char *line)
{
    return run_shell("cd '%s' && %s", scratch_path(".").chars, line);
}

const char *page_of(const char *files)
{
    char line[256];
    snprintf(line, sizeof line, "$nearside report %s --output -", files);
    const program_run *run = run_there(line);
    assert_that(run->status == 0, "exit status %d: %s", run->status, run->err);
    return run->out;
}

size_t occurrences(const char *text, const char *words)
{
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}
