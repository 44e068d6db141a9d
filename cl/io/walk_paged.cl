/* The rounds of a traversal through the page cache. */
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
    nsd_cursor cursor = NSD_NO_CURSOR;
    const __global ulong *targets = NSD_SEEK(ulong, edges, &cursor, task->next, NSD_TO_READ);
    if (!targets)
        return NSD_STALLED;
    visit(&context->graph, task->vertex, targets, task->left);
    nsd_release(edges, &cursor);
    return NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void visit_paged(WALK_PARAMETERS, nsd_array_id edges, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {WALK_ARGUMENTS, NSD_ARRAY(edges)};
    NSD_RUN_TASKS(&context);
}

/* A narrow round is a job of one task, which a whole work-group runs. The group visits level after
 * level with barriers between them, where a launch for each would cost more than its few edges. If
 * a level lacks pages, the task parks, and later resumes from the counters and the list. */

#define VISITED UINT_MAX /* replaces a task in the list */

NSD_INLINE bool has_next_level(const walk *graph)
{
    volatile __global walk_counters *counters = counters_of(graph);
    return counters->frontier > 0 && counters->frontier <= counters->max_frontier &&
           counters->levels < counters->max_levels && counters->tasks < MAX_ROUND_TASKS;
}

/* Visits this work-item's share of the list, and returns whether it got to visit any task. */
NSD_INLINE bool visit_level(const task_context *context, volatile __local uint *stalled)
{
    __global uint *list = list_of(&context->graph, context->graph.round.level);
    const uint count = counters_of(&context->graph)->frontier;
    bool advanced = false;
    for (uint i = get_local_id(0); i < count; i += get_local_size(0)) {
        if (list[i] == VISITED)
            continue;
        piece task = piece_of(&context->graph, i);
        if (task_step(context, &task) == NSD_DONE) {
            list[i] = VISITED;
            advanced = true;
        } else {
            atomic_or(stalled, 1);
        }
    }
    return advanced;
}

NSD_INLINE void end_level(const walk *graph)
{
    volatile __global walk_counters *counters = counters_of(graph);
    graph->findings->found_by_level[counters->levels++] = counters->found;
    counters->tasks += counters->frontier;
    counters->frontier = counters->listed;
    counters->found = counters->listed = 0;
}

__kernel void visit_narrow(WALK_PARAMETERS, nsd_array_id edges, NSD_PAGING, NSD_SCHEDULE)
{
    (void)nsd_resume, (void)nsd_profile_out, (void)nsd_slice_in;
    __local uint stalled, goes_on;
    task_context context = {WALK_ARGUMENTS, NSD_ARRAY(edges)};
    const bool leads = get_local_id(0) == 0;
    NSD_FOR_EACH_TASK (only) {
        (void)only;
        bool advanced = false;
        if (leads)
            stalled = false;
        barrier(CLK_LOCAL_MEM_FENCE);
        do {
            context.graph.round.level = this_round.level + counters_of(&context.graph)->levels;
            advanced |= visit_level(&context, &stalled);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (leads && !stalled)
                end_level(&context.graph);
            if (leads)
                goes_on = !stalled && has_next_level(&context.graph);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        } while (goes_on); // NOLINT(clang-analyzer-core.uninitialized.Branch): item 0 set it
        if (advanced)
            atomic_or(&nsd_tally_out->advanced, 1);
        if (leads && stalled)
            nsd_park[atomic_inc(&nsd_tally_out->parked)] = (piece){0, 0, 0};
    }
}
