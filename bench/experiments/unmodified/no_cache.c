#include "bench/experiments/unmodified/unmodified.h"

#include <stdlib.h>
#include <string.h>

nsd_status bench_without_cache(nsd_status (*work)(void *context), void *context)
{
    static const char variable[] = "NEARSIDE_CACHE";
    const char *chosen = getenv(variable);
    /* An empty value is the same as none. */
    char *before = strdup(chosen ? chosen : "");
    NSD_REQUIRE_MEMORY(before);
    const bool is_off = setenv(variable, "off", 1) == 0;
    const nsd_status status = is_off ? work(context) : NSD_OK;
    const bool is_restored = setenv(variable, before, 1) == 0;
    free(before);
    NSD_REQUIRE_MEMORY(is_off && is_restored);
    return status;
}
