/* One round of a traversal through the page cache. A step visits a task's edges in one page. */
// lint: -DNSD_STATE_BYTES=16
#include <nearside/io/walk.clh>
#include <nearside/paging/array.clh>

typedef struct {
    walk graph;
    nsd_array edges;
} task_context;

typedef piece task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *task, ulong number)
{
    *task = piece_of(&context->graph, (uint)number);
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *task)
{
    if (task->left == 0)
        return NSD_DONE;
    const nsd_array *edges = &context->edges;
    const ulong index = HEAD_WORDS + task->next;
    nsd_cursor cursor = NSD_NO_CURSOR;
    const __global ulong *targets = NSD_SEEK(ulong, edges, &cursor, index, NSD_TO_READ);
    if (!targets)
        return NSD_STALLED;
    const uint count = min(task->left, NSD_SPAN(ulong, edges, index));
    visit(&context->graph, task->vertex, targets, count);
    nsd_release(edges, &cursor);
    task->next += count;
    task->left -= count;
    return task->left ? NSD_READY : NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void visit_paged(WALK_PARAMETERS, nsd_array_id edges, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {WALK_ARGUMENTS, NSD_ARRAY(edges)};
    NSD_RUN_TASKS(&context);
}
