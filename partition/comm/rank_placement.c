#include "partition/comm/rank_placement.h"

#include "host/runtime/capabilities.h"
#include "host/runtime/device.h"
#include "host/runtime/discovery.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"
#include "partition/split.h"

#include <hwloc.h>
#include <stdlib.h>

nsd_rank_share nsd_assign_devices(const nsd_rank_locality *localities, unsigned ranks,
                                  unsigned rank, unsigned devices)
{
    unsigned users[NSD_MAX_DEVICES] = {0};
    nsd_rank_share share = {0};
    for (unsigned each = 0; each < ranks; each++) {
        if (localities[each].node != localities[rank].node)
            continue;
        const uint64_t near = localities[each].near_devices;
        unsigned best = 0;
        for (unsigned device = 1; device < devices; device++)
            if (users[device] < users[best] ||
                (users[device] == users[best] && (near >> device & 1) > (near >> best & 1)))
                best = device;
        if (each == rank)
            share = (nsd_rank_share){.device = best, .turn = users[best]};
        users[best]++;
    }
    share.sharers = users[share.device];
    return share;
}

static bool is_near(hwloc_topology_t topology, hwloc_const_cpuset_t cores, cl_device_id id)
{
    nsd_device_info info;
    if (nsd_query_capabilities(id, &info) != NSD_OK)
        return false;
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, info.pci_address);
    return card &&
           hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(topology, card)->cpuset, cores);
}

uint64_t nsd_find_near_devices(const nsd_device_list *devices)
{
    hwloc_topology_t topology;
    if (devices->count == 1 || hwloc_topology_init(&topology) != 0)
        return 0;
    uint64_t near = 0;
    hwloc_cpuset_t cores = hwloc_bitmap_alloc();
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (cores && hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS) == 0)
        for (unsigned i = 0; i < devices->count; i++)
            near |= (uint64_t)is_near(topology, cores, devices->ids[i]) << i;
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
    return near;
}

static nsd_status agree_on_share(const nsd_comm *comm, const nsd_device_list *devices,
                                 nsd_rank_share *share)
{
    const nsd_rank_locality mine = {nsd_comm_node(comm), nsd_find_near_devices(devices)};
    nsd_rank_locality *localities = NULL;
    nsd_status status = nsd_comm_agree(comm, nsd_host_allocate(nsd_comm_size(comm) * sizeof mine,
                                                               "the ranks", (void **)&localities));
    if (status == NSD_OK)
        status = nsd_comm_gather(comm, &mine, sizeof mine, localities);
    if (status == NSD_OK)
        *share = nsd_assign_devices(localities, nsd_comm_size(comm), nsd_comm_rank(comm),
                                    devices->count);
    free(localities);
    return status;
}

/* Software partitions would not help here: processes take turns on a GPU whatever their units. */
static nsd_status take_sub_device(nsd_rank_share share, nsd_device **device)
{
    nsd_device *whole = *device, *parts[NSD_MAX_UNITS];
    if (share.sharers == 1 || !whole->info.sub_devices ||
        share.sharers > nsd_min(whole->info.compute_units, NSD_MAX_UNITS))
        return NSD_OK;
    const nsd_status status = nsd_partition_equally(whole, share.sharers, parts);
    *device = status == NSD_OK ? nsd_device_retain(parts[share.turn]) : NULL;
    if (status == NSD_OK)
        nsd_close_parts(parts, share.sharers);
    nsd_device_close(whole);
    return status;
}

nsd_status nsd_device_open_for_rank(const nsd_comm *comm, const char *choice, nsd_device **device)
{
    NSD_REQUIRE_GIVEN(device);
    *device = NULL;
    if (nsd_comm_size(comm) == 1)
        return nsd_device_open(choice, device);
    nsd_device_list devices;
    nsd_rank_share share;
    NSD_TRY(nsd_comm_agree(comm, nsd_find_devices(choice, &devices)));
    NSD_TRY(agree_on_share(comm, &devices, &share));
    nsd_status status = nsd_device_open_id(devices.ids[share.device], device);
    if (status == NSD_OK)
        status = take_sub_device(share, device);
    status = nsd_comm_agree(comm, status);
    if (status != NSD_OK)
        nsd_close_parts(device, 1);
    return status;
}
