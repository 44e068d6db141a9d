/* A whole allocation goes from one side to the other, on demand or by a prefetch. Every page has
 * been changed on the side that it leaves. */
#include "bench/experiments/managed/counts.h"
#include "bench/experiments/managed/parts.h"
#include "bench/experiments/managed/workspace.h"
#include "bench/experiments/transfer.h"

typedef struct {
    workspace *space; /* shared by all, since each prepares it afresh */
    bool to_host, prefetches;
    uint32_t seed;
    managed_counts totals;
} move;

/* In each pair, to the device comes first. */
enum {
    ON_DEMAND = 0,
    PREFETCHED = 2,
    PINNED = 4,
    SUBJECTS = 6
};

static nsd_status prepare_move(void *context)
{
    const move *m = context;
    const workspace *space = m->space;
    if (!m->to_host)
        return write_managed_words(space->words, space->count, WORDS_A_TOUCH, m->seed);
    NSD_TRY(workspace_launch(space, FILL, space->count, m->seed));
    return nsd_device_finish(space->device);
}

static nsd_status reset_move(void *context)
{
    move *m = context;
    m->seed += SUBJECTS;
    return m->to_host ? NSD_OK : write_managed_words(m->space->words, m->space->count, 1, m->seed);
}

static nsd_status touch_from(const move *m, size_t first)
{
    for (size_t i = first; i < m->space->count; i += WORDS_A_TOUCH)
        NSD_REQUIRE(m->space->words[i] == managed_word(i, m->seed), NSD_BAD_DATA,
                    "word %zu had not arrived when the host read it", i);
    return NSD_OK;
}

/* Pages arrive in order, so after a prefetch it is enough to touch the last one. */
static nsd_status move_once(void *context)
{
    const move *m = context;
    const workspace *space = m->space;
    if (m->prefetches)
        NSD_TRY(nsd_managed_prefetch(space->device, space->words, space->count * sizeof(uint32_t),
                                     m->to_host ? NSD_HOST : NSD_DEVICE));
    else if (!m->to_host)
        NSD_TRY(workspace_launch(space, ADD, space->count, 1));
    NSD_TRY(nsd_device_finish(space->device));
    return m->to_host ? touch_from(m, m->prefetches ? space->count - 1 : 0) : NSD_OK;
}

static nsd_status run_move(void *context, size_t iterations)
{
    move *m = context;
    (void)iterations;
    return count_run(&m->totals, m->space->words, move_once, m);
}

/* Checking the words faults in whatever a prefetch left behind, so only the counters can show that
 * the timed prefetches did the moving. */
static nsd_status check_prefetched(const move *m)
{
    const double moved = (double)m->totals.counts[m->to_host ? NSD_COUNT_MANAGED_BYTES_TO_HOST
                                                             : NSD_COUNT_MANAGED_BYTES_TO_DEVICE];
    const double share =
        moved / (double)(m->totals.iterations * m->space->count * sizeof(uint32_t));
    NSD_REQUIRE(share > 0.9 || m->totals.kind == NSD_SHARED_MEMORY, NSD_BAD_DATA,
                "the prefetches moved only %.0f%% of the bytes", 100 * share);
    return NSD_OK;
}

static nsd_status check_move(void *context)
{
    const move *m = context;
    if (m->prefetches)
        NSD_TRY(check_prefetched(m));
    if (!m->to_host && m->prefetches)
        NSD_TRY(workspace_launch(m->space, ADD, m->space->count, 1));
    return check_managed_words(m->space->words, m->space->count, m->seed, !m->to_host);
}

static nsd_status set_up(bench_session *session, workspace *space, move *moves,
                         bench_subject *subjects)
{
    const size_t count = managed_size(session, 19, 23, 27), bytes = count * sizeof(uint32_t);
    bench_subject model = {.run = run_move,
                           .prepare = prepare_move,
                           .reset = reset_move,
                           .check = check_move,
                           .work = (double)bytes * nsd_comm_size(session->run->comm),
                           .iterations = 1};
    NSD_TRY(bench_admit(session, &model,
                        workspace_create(session->run->device, NO_HINT, true, count, space)));
    for (uint32_t i = 0; i < PINNED; i++) {
        moves[i] = (move){space, .to_host = i % 2, .prefetches = i >= PREFETCHED, .seed = i};
        subjects[i] = model;
        subjects[i].context = &moves[i];
    }
    NSD_TRY(bench_pinned_copy_subject(session, bytes, false, &subjects[PINNED]));
    return bench_pinned_copy_subject(session, bytes, true, &subjects[PINNED + 1]);
}

static void add_row(bench_session *session, const char *name, const bench_subject *subjects,
                    size_t index)
{
    const move *m = subjects[index].context;
    if (!bench_wants(session, name))
        return;
    json_t *row = bench_add_row(session, name, bench_gigabytes, &subjects[index],
                                &subjects[PINNED + index % 2]);
    json_object_set_new(row, "direction", json_string(m->to_host ? "to-host" : "to-device"));
    set_managed_counts(&m->totals, row);
}

/* The direction with the lower ratio to its pinned copy. */
static size_t slower(const bench_subject *subjects, size_t pair)
{
    return pair + (subjects[pair + 1].seconds / subjects[PINNED + 1].seconds >
                   subjects[pair].seconds / subjects[PINNED].seconds);
}

nsd_status bench_managed_moves(bench_session *session)
{
    static const char *const names[] = {"managed/move/on-demand/to-device",
                                        "managed/move/on-demand/to-host",
                                        "managed/move/prefetch/to-device",
                                        "managed/move/prefetch/to-host",
                                        "managed/on-demand",
                                        "managed/prefetch"};
    bool wanted = false;
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++)
        wanted |= bench_wants(session, names[i]);
    if (!wanted)
        return NSD_OK;

    workspace space = {0};
    move moves[PINNED];
    bench_subject subjects[SUBJECTS] = {0};
    nsd_status status = set_up(session, &space, moves, subjects);
    if (status == NSD_OK)
        status = bench_measure(session, "managed/move", subjects, SUBJECTS);
    if (status == NSD_OK) {
        add_row(session, names[PINNED], subjects, slower(subjects, ON_DEMAND));
        add_row(session, names[PINNED + 1], subjects, slower(subjects, PREFETCHED));
        for (size_t i = 0; i < PINNED; i++)
            add_row(session, names[i], subjects, i);
    }
    bench_release(subjects, SUBJECTS);
    workspace_destroy(&space);
    return status;
}
