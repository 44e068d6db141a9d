/* Each task sums its share of a block: through a cursor, or with BY_INDEX a word at a time. */
// lint: -DLANES=32 -DNSD_STATE_BYTES=16
// lint: -DLANES=1 -DNSD_STATE_BYTES=16 -DBY_INDEX
#include <nearside/bench/cache/blocks.clh>
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array words;
    __global uint *sums;
} task_context;

typedef struct {
    uint task;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    state->task = (uint)task;
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    const ulong first = first_word_of(state->task);
#ifdef BY_INDEX
    uint4 sum = 0, word;
    for (uint i = 0; i < TASK_WORDS; i++) {
        if (!nsd_read_uint4(&context->words, first + i * LANES, &word))
            return NSD_STALLED;
        sum += word;
    }
    context->sums[state->task] = total_of(sum);
#else
    nsd_cursor cursor = NSD_NO_CURSOR;
    const __global uint4 *words = NSD_SEEK(uint4, &context->words, &cursor, first, NSD_TO_READ);
    if (!words)
        return NSD_STALLED;
    const uint sum = sum_task(words);
    nsd_release(&context->words, &cursor);
    context->sums[state->task] = sum;
#endif
    return NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id words, __global uint *sums, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(words), sums};
    NSD_RUN_TASKS(&context);
}
