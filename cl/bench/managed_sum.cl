/* Sums an array that faults in. SHARERS neighbouring tasks take turns through a page of PAGE_WORDS
 * 16-byte words, so that a warp's loads coalesce. */
// lint: -DSHARERS=32 -DPAGE_WORDS=4096 -DNSD_STATE_BYTES=64 -DNSD_PAGES_IN_PLACE
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array words;
    __global uint *sums;
} task_context;

typedef struct {
    ulong task;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    state->task = task;
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    nsd_cursor cursor = NSD_NO_CURSOR;
    const ulong first = state->task / SHARERS * PAGE_WORDS + state->task % SHARERS;
    const __global uint4 *words = NSD_SEEK(uint4, &context->words, &cursor, first, NSD_TO_READ);
    if (!words)
        return NSD_STALLED;
    uint4 sum = 0;
    for (uint i = 0; i < PAGE_WORDS; i += SHARERS)
        sum += words[i];
    nsd_release(&context->words, &cursor);
    context->sums[state->task] = sum.x + sum.y + sum.z + sum.w;
    return NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void sum_pages(nsd_array_id words, __global uint *sums, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(words), sums};
    NSD_RUN_TASKS(&context);
}
