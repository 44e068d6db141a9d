/* Publishes the library's running totals as PAPI software-defined events, sde:::nearside::NAME.
 * PAPI calls back for a total when it wants one, so counting costs nothing more. */
#include "host/runtime/counters.h"

#include <sde_lib.h>

static long long read_total(void *kind)
{
    return (long long)nsd_count_total(*(const nsd_count_kind *)kind);
}

/* Nothing calls this, so the build tells the linker to keep it. */
__attribute__((constructor)) void nsd_publish_counters(void)
{
    static nsd_count_kind kinds[NSD_COUNT_KINDS];
    papi_handle_t library = papi_sde_init("nearside");
    for (nsd_count_kind kind = 0; library && kind < NSD_COUNT_KINDS; kind++) {
        kinds[kind] = kind;
        papi_sde_register_counter_cb(library, nsd_count_name(kind), PAPI_SDE_RO | PAPI_SDE_DELTA,
                                     PAPI_SDE_long_long, read_total, &kinds[kind]);
        papi_sde_describe_counter(library, nsd_count_name(kind), nsd_count_description(kind));
    }
}
