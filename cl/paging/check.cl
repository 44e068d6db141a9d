/* The self-check of paging. The array has three parts of `tasks` words. A task reads a word from
 * the first, writes it to the second, and adds it to one of the third. */
// lint: -DNSD_STATE_BYTES=64
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array words;
} task_context;

typedef struct {
    uint number, stage, value;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *task, ulong number)
{
    (void)context;
    *task = (task_state){(uint)number, 0, 0};
}

/* The stages share one access, as nsd_read_TYPE() and its kin make it, to keep the program small.
 */
NSD_INLINE nsd_step task_step(const task_context *context, task_state *task)
{
    const nsd_array *words = &context->words;
    const uint tasks = (uint)NSD_LENGTH(uint, words) / 3, number = task->number;
    const uint place = task->stage == 0 ? tasks - 1 - number : number / task->stage;
    const ulong index = task->stage * tasks + place;
    __global uint *word = nsd_begin_access(words, index, sizeof *word, task->stage > 0);
    if (!word)
        return NSD_STALLED;
    if (task->stage == 0)
        task->value = *word;
    else if (task->stage == 1)
        *word = task->value;
    else
        atomic_add(word, task->value);
    nsd_give_back(&words->paging, nsd_page_at(words, index * sizeof *word));
    return ++task->stage == 3 ? NSD_DONE : NSD_READY;
}

#include <nearside/schedule/run.clh>

__kernel void check_paging(nsd_array_id words, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(words)};
    NSD_RUN_TASKS(&context);
}
