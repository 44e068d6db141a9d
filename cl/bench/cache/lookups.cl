/* Each task reads the one word that it is told to. */
// lint: -DNSD_STATE_BYTES=16
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array words;
    __global ulong *answers;
    const __global ulong *indices;
} task_context;

typedef struct {
    ulong index, task;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    *state = (task_state){context->indices[task], task};
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    ulong word;
    if (!nsd_read_ulong(&context->words, state->index, &word))
        return NSD_STALLED;
    context->answers[state->task] = word;
    return NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id words, __global ulong *answers, const __global ulong *indices,
                    NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(words), answers, indices};
    NSD_RUN_TASKS(&context);
}
