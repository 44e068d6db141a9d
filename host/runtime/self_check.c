/* A pass is a file that holds its whole key, so a damaged, foreign or colliding one is no pass. The
 * key's first line has the format's version. */
#include "host/runtime/self_check.h"

#include "host/runtime/cache_folder.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* What a device knows of one family and code. */
typedef struct known_check {
    struct known_check *next;
    char *family, *code;
    bool passed;
} known_check;

typedef struct running_check {
    const char *family;
    const struct running_check *outer;
} running_check;

/* The key under which a device keeps the head of its list of checks. */
static const char known_checks_key;
static _Thread_local const running_check *running;
static _Thread_local bool ignores_passes;

static void release_known_checks(void *head)
{
    for (known_check *each = head, *next; each; each = next) {
        next = each->next;
        free(each->family);
        free(each->code);
        free(each);
    }
}

/* The device's entry, which is new if there was none. NULL if memory runs out. */
static known_check *find_known(nsd_device *device, const char *family, const char *code)
{
    known_check *head = nsd_device_attached(device, &known_checks_key);
    if (!head) {
        head = calloc(1, sizeof *head);
        if (!head ||
            nsd_device_attach(device, &known_checks_key, head, release_known_checks) != NSD_OK)
            return NULL;
    }
    for (known_check *each = head->next; each; each = each->next)
        if (strcmp(each->family, family) == 0 && strcmp(each->code, code) == 0)
            return each;
    known_check *fresh = calloc(1, sizeof *fresh);
    if (!fresh || !(fresh->family = strdup(family)) || !(fresh->code = strdup(code))) {
        release_known_checks(fresh);
        return NULL;
    }
    fresh->next = head->next;
    return head->next = fresh;
}

/* Writes a pass's key, which the caller frees, and its path. False without a cache. */
static bool locate(const nsd_device *device, const char *family, const char *code, nsd_text *key,
                   char path[PATH_MAX])
{
    const nsd_device_info *info = &device->info;
    bool includes_others;
    nsd_text_printf(key, "nearside self-check 1\n%s\n%s\n%s\n%s\n%s\n%s\n", family, info->platform,
                    info->name, info->driver, info->opencl_version, device->defines);
    if (nsd_expand_source(code, key, &includes_others) != NSD_OK)
        return false;
    char name[64];
    const unsigned char *bytes = (const unsigned char *)key->chars;
    snprintf(name, sizeof name, "%08lx%08lx.passed", crc32_z(0, bytes, key->length),
             adler32_z(1, bytes, key->length));
    return nsd_cache_path(name, path);
}

static bool passed_on_disk(const nsd_device *device, const char *family, const char *code)
{
    nsd_text key = {0};
    char path[PATH_MAX], *saved;
    size_t bytes;
    bool passed = false;
    if (locate(device, family, code, &key, path) &&
        nsd_read_file(path, key.length, &saved, &bytes) == NSD_OK) {
        passed = bytes == key.length && memcmp(saved, key.chars, bytes) == 0;
        free(saved);
    }
    free(key.chars);
    return passed;
}

static void remember(nsd_device *device, const char *family, const char *code, bool passed)
{
    known_check *known = find_known(device, family, code);
    if (known)
        known->passed = passed;
    nsd_text key = {0};
    char path[PATH_MAX];
    const bool has_file = locate(device, family, code, &key, path);
    if (has_file && passed)
        nsd_write_file(path, key.chars, key.length);
    else if (has_file)
        unlink(path);
    free(key.chars);
}

bool nsd_self_check_passed(nsd_device *device, const char *family, const char *code)
{
    for (const running_check *each = running; each; each = each->outer)
        if (strcmp(each->family, family) == 0)
            return true;
    known_check *known = ignores_passes ? NULL : find_known(device, family, code);
    if (known && !known->passed)
        known->passed = passed_on_disk(device, family, code);
    return known && known->passed;
}

nsd_status nsd_self_check_record(nsd_device *device, const char *family, const char *code,
                                 nsd_status verdict)
{
    nsd_failure failure = {0};
    nsd_failure_note(&failure, verdict);
    if (verdict == NSD_OK || verdict == NSD_BAD_DATA)
        remember(device, family, code, verdict == NSD_OK);
    const nsd_device_info *info = &device->info;
    NSD_REQUIRE(verdict != NSD_BAD_DATA, NSD_DEVICE_ERROR,
                "the OpenCL driver %s %s computes wrong results on %s: in the self-check of %s, "
                "%s; try another version of the driver, and report `nearside devices --check`",
                info->platform, info->driver, info->name, family, failure.message);
    NSD_REQUIRE(verdict != NSD_DEVICE_ERROR, NSD_DEVICE_ERROR,
                "%s (in the self-check of %s, with the OpenCL driver %s %s)", failure.message,
                family, info->platform, info->driver);
    return nsd_failure_take(&failure);
}

nsd_status nsd_self_check_run(nsd_device *device, const char *family, const char *code,
                              nsd_status (*check)(void *context), void *context)
{
    const running_check this = {family, running};
    running = &this;
    const nsd_status verdict = check(context);
    running = this.outer;
    return nsd_self_check_record(device, family, code, verdict);
}

nsd_status nsd_self_check(nsd_device *device, const char *family, const char *code,
                          nsd_status (*check)(void *context), void *context)
{
    return nsd_self_check_passed(device, family, code)
               ? NSD_OK
               : nsd_self_check_run(device, family, code, check, context);
}

void nsd_self_check_ignore_passes(bool ignore)
{
    ignores_passes = ignore;
}
