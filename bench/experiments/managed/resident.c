/* An unmodified kernel on pages that are already on the device, and on a plain buffer. */
#include "bench/experiments/managed/parts.h"
#include "bench/experiments/managed/workspace.h"

typedef struct {
    workspace space;
    uint32_t added;
} resident;

static nsd_status run_adds(void *context, size_t iterations)
{
    resident *r = context;
    for (size_t i = 0; i < iterations; i++, r->added++)
        NSD_TRY(workspace_launch(&r->space, ADD, r->space.count, 1));
    return nsd_device_finish(r->space.device);
}

static nsd_status check_adds(void *context)
{
    const resident *r = context;
    NSD_TRY(workspace_hand_over(&r->space, NSD_HOST, 0, r->space.count));
    NSD_TRY(nsd_device_finish(r->space.device));
    return check_managed_words(r->space.words, r->space.count, 0, r->added);
}

static nsd_status fill(const bench_session *session, sharing_way way, size_t count, resident *r)
{
    NSD_TRY(workspace_create(session->run->device, way, false, count, &r->space));
    return workspace_launch(&r->space, FILL, count, 0);
}

static nsd_status set_up(const bench_session *session, sharing_way way, resident *r,
                         bench_subject *subject)
{
    const size_t count = managed_size(session, 19, 24, 26);
    const double bytes = 2 * (double)(count * sizeof(uint32_t));
    *subject = (bench_subject){.name = "a plain buffer",
                               .context = r,
                               .run = run_adds,
                               .check = check_adds,
                               .work = bytes * nsd_comm_size(session->run->comm)};
    return bench_admit(session, subject, fill(session, way, count, r));
}

nsd_status bench_managed_resident(bench_session *session)
{
    static const char name[] = "managed/resident";
    if (!bench_wants(session, name))
        return NSD_OK;
    resident managed = {0}, plain = {0};
    bench_subject pair[2] = {0};
    nsd_status status = set_up(session, NO_HINT, &managed, &pair[0]);
    if (status == NSD_OK)
        status = set_up(session, BY_COPIES, &plain, &pair[1]);
    if (status == NSD_OK)
        status = bench_measure(session, name, pair, 2);
    if (status == NSD_OK)
        bench_add_row(session, name, bench_gigabytes, &pair[0], &pair[1]);
    workspace_destroy(&managed.space);
    workspace_destroy(&plain.space);
    return status;
}
