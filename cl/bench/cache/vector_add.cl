/* c = a + b, where a and b follow each other in one array. */
// lint: -DLANES=32 -DNSD_STATE_BYTES=16
#include <nearside/bench/cache/blocks.clh>
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array terms, sums;
} task_context;

typedef struct {
    ulong first;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    state->first = first_word_of(task);
}

/* It asks for all three pages at once, and holds none while it waits. */
NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    const nsd_array *terms = &context->terms, *sums = &context->sums;
    const ulong first = state->first, length = NSD_LENGTH(uint4, sums);
    nsd_cursor at_a = NSD_NO_CURSOR, at_b = NSD_NO_CURSOR, at_c = NSD_NO_CURSOR;
    const __global uint4 *a = NSD_SEEK(uint4, terms, &at_a, first, NSD_TO_READ);
    const __global uint4 *b = NSD_SEEK(uint4, terms, &at_b, length + first, NSD_TO_READ);
    __global uint4 *c = NSD_SEEK(uint4, sums, &at_c, first, a && b);
    const bool ready = a && b && c;
    if (ready)
        add_task(a, b, c);
    nsd_release(terms, &at_a);
    nsd_release(terms, &at_b);
    nsd_release(sums, &at_c);
    return ready ? NSD_DONE : NSD_STALLED;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id terms, nsd_array_id sums, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(terms), NSD_ARRAY(sums)};
    NSD_RUN_TASKS(&context);
}
