#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    if (!text || !strstr(text, words))
        fail_at(file, line, "'%s' is not in: %s", words, text ? text : "(null)");
}

void check_failure(nsd_status status, nsd_status expected, const char *words, const char *file,
                   int line)
{
    if (status != expected)
        fail_at(file, line, "status %d instead of %d: %s", status, expected,
                status == NSD_OK ? "no error" : nsd_last_error());
    check_contains(nsd_last_error(), words, file, line);
}

void check_below(double value, double limit, const char *what, const char *file, int line)
{
    if (!(value <= limit))
        fail_at(file, line, "%s is %.3e, over %.3e", what, value, limit);
}

void skip_at(const char *file, int line, const char *reason)
{
    print_message("skipped: %s\n", reason);
    _skip(file, line);
    abort();
}

bool has_fp64(void)
{
    static bool known, fp64;
    if (!known) {
        nsd_device *device;
        assert_ok(nsd_device_open(NULL, &device));
        fp64 = nsd_device_get_info(device)->fp64;
        known = true;
        nsd_device_close(device);
    }
    return fp64;
}

int open_test_device(void **state)
{
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    *state = device;
    return 0;
}

int close_test_device(void **state)
{
    nsd_device_close(*state);
    return 0;
}

static test_path joined(const char *folder, const char *name)
{
    test_path path;
    assert_that(snprintf(path.chars, sizeof path.chars, "%s/%s", folder, name) < PATH_MAX,
                "path too long");
    return path;
}

static test_path scratch_folder;
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch_folder.chars, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

test_path scratch_path(const char *name)
{
    if (!scratch_owner) {
        const char *parent = getenv("TMPDIR");
        scratch_folder = joined(parent ? parent : "/tmp", "nearside-test-XXXXXX");
        assert_non_null(mkdtemp(scratch_folder.chars));
        scratch_owner = getpid();
        atexit(remove_scratch_folder);
    }
    return joined(scratch_folder.chars, name);
}

test_path sample_path(const char *name)
{
    const char *folder = getenv("NEARSIDE_SAMPLES");
    assert_that(folder, "NEARSIDE_SAMPLES is not set");
    return joined(folder, name);
}

void require_samples(void)
{
    const char *folder = getenv("NEARSIDE_SAMPLES");
    if (folder && *folder)
        return;
    puts("skipped: NEARSIDE_SAMPLES does not name a folder of sample files");
    exit(EXIT_SKIPPED);
}
