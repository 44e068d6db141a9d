/* c = a + b. */
// lint: -DLANES=32 -DNSD_STATE_BYTES=16
#include <nearside/bench/cache/blocks.clh>
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array a, b, c;
} task_context;

typedef struct {
    ulong first;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    state->first = first_word_of(task);
}

/* The task requests all three pages at once, and pins none while it waits. */
NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    nsd_cursor at_a = NSD_NO_CURSOR, at_b = NSD_NO_CURSOR, at_c = NSD_NO_CURSOR;
    const __global uint4 *a = NSD_SEEK(uint4, &context->a, &at_a, state->first, NSD_TO_READ);
    const __global uint4 *b = NSD_SEEK(uint4, &context->b, &at_b, state->first, NSD_TO_READ);
    __global uint4 *c = NSD_SEEK(uint4, &context->c, &at_c, state->first, a && b);
    const bool ready = a && b && c;
    if (ready)
        add_task(a, b, c);
    nsd_release(&context->a, &at_a);
    nsd_release(&context->b, &at_b);
    nsd_release(&context->c, &at_c);
    return ready ? NSD_DONE : NSD_STALLED;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id a, nsd_array_id b, nsd_array_id c, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(a), NSD_ARRAY(b), NSD_ARRAY(c)};
    NSD_RUN_TASKS(&context);
}
