#include "host/layer/settings.h"

#include "host/runtime/error.h"
#include "host/runtime/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nsd_layer_settings loaded = {.adaptive = true};

/* Reads up to six digits, and the spaces around them. */
static bool take_number(const char **text, unsigned *number)
{
    *text += strspn(*text, " ");
    const size_t digits = strspn(*text, "0123456789");
    *number = (unsigned)strtoul(*text, NULL, 10);
    *text += digits + strspn(*text + digits, " ");
    return digits > 0 && digits <= 6;
}

static nsd_status read_partition(const char *text, nsd_layer_settings *settings)
{
    unsigned part, parts;
    NSD_REQUIRE(take_number(&text, &part) && *text++ == '/' && take_number(&text, &parts) &&
                    !*text && parts > 0,
                NSD_BAD_ARGUMENT, "give part I of N equal parts as I/N, such as 0/2");
    NSD_REQUIRE(part < parts, NSD_BAD_ARGUMENT, "parts count from 0, so the last of %u is %u/%u",
                parts, parts - 1, parts);
    settings->part = part;
    settings->parts = parts;
    return NSD_OK;
}

static nsd_status read_memory(const char *text, nsd_layer_settings *settings)
{
    NSD_REQUIRE(nsd_read_size(text, &settings->memory), NSD_BAD_ARGUMENT,
                "give a size such as 4096, 4k, 512M or 2GiB");
    return NSD_OK;
}

static nsd_status read_schedule(const char *text, nsd_layer_settings *settings)
{
    settings->adaptive = strcasecmp(text, "adaptive") == 0;
    NSD_REQUIRE(settings->adaptive || strcasecmp(text, "off") == 0, NSD_BAD_ARGUMENT,
                "choose one of adaptive|off");
    return NSD_OK;
}

/* Checking the names starts PAPI, which is left to the caller. */
static nsd_status read_counters(const char *text, nsd_layer_settings *settings)
{
    NSD_REQUIRE(*text && strlen(text) < sizeof settings->counters, NSD_BAD_ARGUMENT,
                "name 1 to 16 counters, with commas between them");
    memcpy(settings->counters, text, strlen(text) + 1);
    return NSD_OK;
}

/* The program may change its folder before the trace is written. */
static nsd_status read_trace(const char *text, nsd_layer_settings *settings)
{
    char folder[PATH_MAX] = "";
    NSD_REQUIRE(*text, NSD_BAD_ARGUMENT, "give the name of a file");
    NSD_REQUIRE(*text == '/' || getcwd(folder, sizeof folder), NSD_IO_ERROR,
                "cannot find the current folder: %s", strerror(errno));
    const int length =
        snprintf(settings->trace, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", text);
    NSD_REQUIRE(length < PATH_MAX, NSD_BAD_ARGUMENT, "the path is too long");
    return NSD_OK;
}

const nsd_layer_option nsd_layer_options[] = {
    {"partition", "NEARSIDE_RUN_PARTITION", read_partition},
    {"memory", "NEARSIDE_RUN_MEMORY", read_memory},
    {"schedule", "NEARSIDE_RUN_SCHEDULE", read_schedule},
    {"counters", "NEARSIDE_RUN_COUNTERS", read_counters},
    {"trace", "NEARSIDE_RUN_TRACE", read_trace},
    {0},
};

nsd_status nsd_layer_settings_load(void)
{
    nsd_layer_settings fresh = {.adaptive = true};
    for (const nsd_layer_option *option = nsd_layer_options; option->flag; option++) {
        const char *text = getenv(option->variable);
        const nsd_status status = text && *text ? option->read(text, &fresh) : NSD_OK;
        NSD_REQUIRE(status == NSD_OK, status, "%s='%.200s': %s", option->variable, text,
                    nsd_last_error());
    }
    loaded = fresh;
    return NSD_OK;
}

const nsd_layer_settings *nsd_layer_settings_get(void)
{
    return &loaded;
}

int nsd_layer_rank(void)
{
    static const char *const names[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        unsigned rank;
        if (text && take_number(&text, &rank))
            return (int)rank;
    }
    return -1;
}

nsd_status nsd_layer_path_of_rank(const char *path, int rank, char own[PATH_MAX])
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.'), *ending = dot && dot > name ? dot : strchr(name, '\0');
    const int length = rank > 0 ? snprintf(own, PATH_MAX, "%.*s.rank%d%s", (int)(ending - path),
                                           path, rank, ending)
                                : snprintf(own, PATH_MAX, "%s", path);
    NSD_REQUIRE(length < PATH_MAX, NSD_BAD_ARGUMENT, "the path %.100s... is too long", path);
    return NSD_OK;
}
