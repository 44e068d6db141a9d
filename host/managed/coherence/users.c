#include "host/managed/coherence/users.h"

#include "host/managed/coherence/allocation.h"
#include "host/runtime/device.h"

#include <stdlib.h>

/* Another queue may wait for an event only once its own has been flushed. */
nsd_status nsd_mark_queue(nsd_device *device, cl_command_queue queue, cl_event *marker)
{
    if (*marker)
        return NSD_OK;
    NSD_TRY(nsd_enqueue_marker(device, &(nsd_ordering){.queue = queue, .done = marker}));
    return nsd_opencl(clFlush(queue), "flush a queue");
}

nsd_user *nsd_find_user(const nsd_allocation *allocation, const nsd_device *device)
{
    nsd_user *user = allocation->users;
    while (user && user->device != device)
        user = user->next;
    return user;
}

static nsd_pages covering(nsd_pages a, nsd_pages b)
{
    if (a.first == a.end)
        return b;
    return (nsd_pages){b.allocation, nsd_min(a.first, b.first), nsd_max(a.end, b.end)};
}

nsd_status nsd_add_user(nsd_pages pages, nsd_device *device, bool writes)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_user *user = nsd_find_user(allocation, device);
    if (!user) {
        user = malloc(sizeof *user);
        NSD_REQUIRE_MEMORY(user);
        *user = (nsd_user){.device = nsd_device_retain(device), .next = allocation->users};
        allocation->users = user;
    }
    nsd_release_event(&user->marker);
    user->used = covering(user->used, pages);
    if (writes)
        user->written = covering(user->written, pages);
    nsd_enlist(allocation, NSD_UNMARKED);
    return NSD_OK;
}

static void drop_user(nsd_user **link)
{
    nsd_user *user = *link;
    *link = user->next;
    nsd_release_event(&user->marker);
    nsd_device_close(user->device);
    free(user);
}

bool nsd_conflicts(const nsd_user *user, nsd_pages pages, nsd_location to)
{
    const nsd_pages theirs = to == NSD_HOST ? user->written : user->used;
    return pages.first < theirs.end && theirs.first < pages.end;
}

static nsd_status follow(nsd_user *user, nsd_device *device, cl_command_queue queue)
{
    if (user->device->queue == queue)
        return NSD_OK;
    NSD_TRY(nsd_mark_queue(user->device, user->device->queue, &user->marker));
    return nsd_enqueue_barrier(device, &(nsd_ordering){.queue = queue, .after = user->marker});
}

nsd_status nsd_follow_users(nsd_pages pages, nsd_location to, cl_command_queue queue)
{
    for (nsd_user **link = &pages.allocation->users; *link;) {
        if (nsd_conflicts(*link, pages, to)) {
            NSD_TRY(follow(*link, pages.allocation->device, queue));
            drop_user(link);
        } else {
            link = &(*link)->next;
        }
    }
    return NSD_OK;
}

void nsd_close_users(nsd_allocation *allocation)
{
    while (allocation->users) {
        if (allocation->users->marker)
            clWaitForEvents(1, &allocation->users->marker);
        else
            clFinish(allocation->users->device->queue);
        drop_user(&allocation->users);
    }
}
