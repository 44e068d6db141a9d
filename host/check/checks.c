/* The list of every subsystem's checks. */
#include "host/check/stores.h"
#include "host/lattice/heat_bath/check.h"
#include "host/lattice/solver/check.h"
#include "host/managed/check.h"
#include "host/paging/check.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "host/schedule/check.h"
#include "io/graph/check.h"
#include "partition/check.h"

#include <nearside/check.h>
#include <nearside/partition.h>

#include <string.h>

static nsd_status check_tasks(nsd_device *device)
{
    return nsd_check_tasks(device, false);
}

static nsd_status check_tasks_by_side(nsd_device *device)
{
    return nsd_check_tasks(device, true);
}

static nsd_status check_partitions(nsd_device *device)
{
    nsd_device *parts[2];
    NSD_REQUIRE(nsd_device_get_info(device)->compute_units > 1, NSD_UNSUPPORTED,
                "the device has one compute unit");
    NSD_TRY(nsd_partition_equally(device, NSD_COUNT_OF(parts), parts));
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(parts); i++) {
        if (status == NSD_OK)
            status = check_tasks(parts[i]);
        nsd_device_close(parts[i]);
    }
    return status;
}

static nsd_status check_replay(nsd_device *device)
{
    return nsd_check_paging(device, NSD_PAGING_REPLAY);
}

static nsd_status check_live(nsd_device *device)
{
    return nsd_check_paging(device, NSD_PAGING_LIVE);
}

static nsd_status check_graphs(nsd_device *device)
{
    return nsd_check_traversal(device, NSD_PAGING_AUTO);
}

static nsd_status check_managed(nsd_device *device)
{
    return nsd_check_managed(device, NULL);
}

static nsd_status check_dslash_double(nsd_device *device)
{
    return nsd_check_dslash(device, NSD_DOUBLE);
}

static nsd_status check_dslash_single(nsd_device *device)
{
    return nsd_check_dslash(device, NSD_SINGLE);
}

static nsd_status check_dslash_half(nsd_device *device)
{
    return nsd_check_dslash(device, NSD_HALF);
}

static const struct {
    const char *name;
    nsd_status (*run)(nsd_device *device);
} checks[] = {
    {"tasks", check_tasks},
    {"tasks-by-side", check_tasks_by_side},
    {"partitions", check_partitions},
    {"scheduler", nsd_check_scheduler},
    {"paging-replay", check_replay},
    {"paging-live", check_live},
    {"page-cache", nsd_check_file_cache},
    {"graphs", check_graphs},
    {"managed-memory", check_managed},
    {"managed-cache", nsd_check_managed_cache},
    {"dslash-double", check_dslash_double},
    {"dslash-single", check_dslash_single},
    {"dslash-half", check_dslash_half},
    {"heat-bath", nsd_check_heat_bath},
    {"solver", nsd_check_solver},
    {"multigrid", nsd_check_multigrid},
};

const char *nsd_check_name(unsigned index)
{
    return index < NSD_COUNT_OF(checks) ? checks[index].name : NULL;
}

nsd_status nsd_device_check(nsd_device *device, const char *name)
{
    NSD_REQUIRE_GIVEN(device);
    for (size_t i = 0; i < NSD_COUNT_OF(checks); i++) {
        if (name && strcmp(name, checks[i].name) != 0)
            continue;
        nsd_self_check_ignore_passes(true);
        const nsd_status status = checks[i].run(device);
        nsd_self_check_ignore_passes(false);
        if (name || (status != NSD_OK && status != NSD_UNSUPPORTED))
            return status;
    }
    return name ? NSD_FAIL(NSD_BAD_ARGUMENT, "there is no check '%s'", name) : NSD_OK;
}
