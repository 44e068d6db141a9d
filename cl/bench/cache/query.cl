/* A task scans a run of rows, and fetches the other columns if it selects any. */
// lint: -DNSD_STATE_BYTES=16
#include <nearside/bench/cache/query.clh>
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array table; /* column after column */
    __global uint *sums;
    ulong rows;
    ulong2 filter;
} task_context;

typedef struct {
    ulong selected; /* 0 until the keys are scanned */
    uint run;
    uint missing; /* a bit for each column that is yet to be added */
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    *state = (task_state){0, (uint)task, (1U << SUMMED_COLUMNS) - 1};
}

NSD_INLINE const __global ulong *seek_run(const task_context *context, const task_state *state,
                                          nsd_cursor *cursor, uint column)
{
    const ulong index = column * context->rows + (ulong)state->run * RUN_ROWS;
    return NSD_SEEK(ulong, &context->table, cursor, index, NSD_TO_READ);
}

NSD_INLINE nsd_step scan_keys(const task_context *context, task_state *state, nsd_cursor *cursor)
{
    const __global ulong *keys = seek_run(context, state, cursor, 0);
    if (!keys)
        return NSD_STALLED;
    state->selected = select_rows(keys, context->filter);
    return state->selected ? NSD_READY : NSD_DONE;
}

NSD_INLINE nsd_step add_columns(const task_context *context, task_state *state, nsd_cursor *cursor)
{
    const uint missing_before = state->missing;
    for (uint column = 0; column < SUMMED_COLUMNS; column++) {
        const __global ulong *values =
            state->missing >> column & 1 ? seek_run(context, state, cursor, column + 1) : 0;
        if (values) {
            add_selected(values, state->selected, &context->sums[column]);
            state->missing ^= 1U << column;
        }
    }
    return !state->missing ? NSD_DONE : state->missing == missing_before ? NSD_STALLED : NSD_READY;
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    nsd_cursor cursor = NSD_NO_CURSOR;
    const nsd_step result =
        state->selected ? add_columns(context, state, &cursor) : scan_keys(context, state, &cursor);
    nsd_release(&context->table, &cursor);
    return result;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id table, __global uint *sums, ulong rows, ulong2 filter, NSD_PAGING,
                    NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(table), sums, rows, filter};
    NSD_RUN_TASKS(&context);
}
