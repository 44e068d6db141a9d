/* Khronos's loader takes the drivers of OCL_ICD_FILENAMES and then those of a folder, each once.
 * ocl-icd reads only a folder, in the order in which the system lists it, and then sorts the
 * platforms. A program that takes the first platform must get the same one from both. */
#include "host/cli/loader.h"

#include "host/runtime/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `drivers` maps each driver's real path to the name that it was given by. */
static void add_driver(json_t *drivers, const program_file *program, const char *text,
                       size_t length)
{
    char name[PATH_MAX], real[PATH_MAX];
    if (length == 0 || length >= sizeof name)
        return;
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const char *key = program_file_resolve(program, name, real) ? real : name;
    if (!json_object_get(drivers, key))
        json_object_set_new_nocheck(drivers, key, json_string_nocheck(name));
}

/* The path of the next .icd file. */
static bool next_file(DIR *listing, const char *folder, char path[PATH_MAX])
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (ending && strcmp(ending, ".icd") == 0 &&
            snprintf(path, PATH_MAX, "%s/%s", folder, entry->d_name) < PATH_MAX)
            return true;
    }
    return false;
}

static void list_drivers(json_t *drivers, const program_file *program)
{
    for (const char *name = getenv("OCL_ICD_FILENAMES"); name && *name; name += *name == ':') {
        add_driver(drivers, program, name, strcspn(name, ":"));
        name += strcspn(name, ":");
    }
    const char *chosen = getenv("OCL_ICD_VENDORS");
    const char *folder = chosen ? chosen : "/etc/OpenCL/vendors";
    DIR *listing = opendir(folder);
    for (char path[PATH_MAX]; next_file(listing, folder, path);) {
        char *text;
        size_t bytes;
        if (nsd_read_file(path, PATH_MAX, &text, &bytes) == NSD_OK)
            add_driver(drivers, program, text, strcspn(text, "\n"));
        free(text);
    }
    if (listing)
        closedir(listing);
}

/* In place, since a rename could change the order. */
static nsd_status write_line(const char *path, const char *line)
{
    FILE *file = fopen(path, "we");
    const bool written = file && fprintf(file, "%s\n", line) > 0;
    NSD_REQUIRE(file && fclose(file) == 0 && written, NSD_IO_ERROR, "cannot write %s: %s", path,
                strerror(errno));
    return NSD_OK;
}

/* Makes the files first, and then fills them in the order in which they are listed. */
static nsd_status write_drivers(json_t *drivers, const char *folder)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < json_object_size(drivers); i++) {
        snprintf(path, sizeof path, "%s/%zu.icd", folder, i);
        NSD_TRY(write_line(path, ""));
    }
    DIR *listing = opendir(folder);
    NSD_REQUIRE(listing, NSD_IO_ERROR, "cannot list %s: %s", folder, strerror(errno));
    nsd_status status = NSD_OK;
    const char *real;
    json_t *name;
    json_object_foreach (drivers, real, name)
        if (status == NSD_OK && next_file(listing, folder, path))
            status = write_line(path, json_string_value(name));
    closedir(listing);
    return status;
}

nsd_status loader_keep_drivers(const program_file *program, const char *folder)
{
    json_t *drivers = json_object();
    NSD_REQUIRE_MEMORY(drivers);
    list_drivers(drivers, program);
    const nsd_status status = write_drivers(drivers, folder);
    json_decref(drivers);
    NSD_TRY(status);
    NSD_REQUIRE_MEMORY(setenv("OCL_ICD_VENDORS", folder, 1) == 0 &&
                       setenv("OCL_ICD_PLATFORM_SORT", "none", 0) == 0);
    return NSD_OK;
}
