/* Publishes the library's running totals as PAPI software-defined events, sde:::nearside::NAME.
 * PAPI calls back for a total when it wants one, so counting costs nothing more. */
#include "host/runtime/counters.h"

#include <sde_lib.h>

static long long read_total(void *kind)
{
    return (long long)nsd_count_total(*(const nsd_count_kind *)kind);
}

static papi_handle_t publish(const papi_sde_fptr_struct_t *sde)
{
    static nsd_count_kind kinds[NSD_COUNT_KINDS];
    papi_handle_t library = sde->init("nearside");
    for (nsd_count_kind kind = 0; library && kind < NSD_COUNT_KINDS; kind++) {
        kinds[kind] = kind;
        sde->register_counter_cb(library, nsd_count_name(kind), PAPI_SDE_RO | PAPI_SDE_DELTA,
                                 PAPI_SDE_long_long, read_total, &kinds[kind]);
        sde->describe_counter(library, nsd_count_name(kind), nsd_count_description(kind));
    }
    return library;
}

/* How `papi_native_avail -sde` lists a shared object's events. An application's own comes first. */
__attribute__((weak)) papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *fptr_struct)
{
    return publish(fptr_struct);
}

/* Nothing calls this, so the build names it to the linker. */
__attribute__((constructor)) void nsd_publish_counters(void)
{
    const papi_sde_fptr_struct_t sde = {.init = papi_sde_init,
                                        .register_counter_cb = papi_sde_register_counter_cb,
                                        .describe_counter = papi_sde_describe_counter};
    publish(&sde);
}
