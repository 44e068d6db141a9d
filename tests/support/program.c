#include "tests/support/program.h"

#include "host/runtime/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static char *captured(const char *name)
{
    char *text;
    size_t bytes;
    assert_ok(nsd_read_file(scratch_path(name).chars, (size_t)1 << 28, &text, &bytes));
    return text;
}

const program_run *run_shell(const char *format, ...)
{
    static program_run run;
    free(run.out);
    free(run.err);
    json_decref(run.document);

    char line[4 * PATH_MAX], redirected[7 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    setenv("nearside", PROGRAM_PATH, 1);
    setenv("mpiexec", MPIEXEC_PATH, 1);
    snprintf(redirected, sizeof redirected, "(%s) </dev/null >'%s' 2>'%s'", line,
             scratch_path("stdout").chars, scratch_path("stderr").chars);
    const int ending = system(redirected);

    run = (program_run){.status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1};
    run.out = captured("stdout");
    run.err = captured("stderr");
    run.document = json_loads(run.out, 0, NULL);
    return &run;
}

static json_t *results_of(const program_run *run)
{
    assert_that(run->status == 0, "exit status %d: %s", run->status, run->err);
    assert_that(run->document, "not JSON: %s", run->out);
    return json_object_get(run->document, "results");
}

json_t *result_of(const program_run *run, size_t index)
{
    json_t *result = json_array_get(results_of(run), index);
    assert_that(result, "no result %zu in: %s", index, run->out);
    return result;
}

json_t *result_named(const program_run *run, const char *name)
{
    for (size_t i = 0; i < json_array_size(results_of(run)); i++)
        if (strcmp(text_at(result_of(run, i), "name"), name) == 0)
            return result_of(run, i);
    fail_at(__FILE__, __LINE__, "no result '%s' in: %s", name, run->out);
}

double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    assert_that(json_is_number(value), "'%s' is no number", key);
    return json_number_value(value);
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    assert_that(text, "'%s' is no text", key);
    return text;
}

void assert_refused(const program_run *run, int status, const char *words)
{
    static const char prefix[] = "nearside: ";
    assert_that(run->status == status, "exit status %d instead of %d: %s", run->status, status,
                run->err);
    const char *message = strstr(run->err, prefix);
    assert_contains(message, words);
    assert_that(!strstr(message + 1, "\nnearside: "), "more than one message: %s", run->err);
}
