/* A task scans a run of rows, and fetches the other columns of each one that it selects. */
// lint: -DLANES=32 -DNSD_STATE_BYTES=16
#include <nearside/bench/cache/query.clh>
#include <nearside/paging/array.clh>

#define TASK_ROWS (512 / LANES)

typedef struct {
    nsd_array table; /* column after column */
    __global uint *sums;
    ulong rows;
    ulong2 filter;
} task_context;

typedef struct {
    ulong row;
    uint left;
    uint missing; /* a bit for each column that the row before `row` has yet to add */
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *state, ulong task)
{
    (void)context;
    *state = (task_state){task * TASK_ROWS, TASK_ROWS, 0};
}

NSD_INLINE bool add_columns(const task_context *context, task_state *state)
{
    const uint missing_before = state->missing;
    for (uint column = 0; column < SUMMED_COLUMNS; column++) {
        ulong value;
        const ulong index = (column + 1) * context->rows + state->row - 1;
        if (state->missing >> column & 1 && nsd_read_ulong(&context->table, index, &value)) {
            atomic_add(&context->sums[column], (uint)value);
            state->missing ^= 1U << column;
        }
    }
    return state->missing != missing_before;
}

NSD_INLINE bool scan_to_next_selected(const task_context *context, task_state *state)
{
    nsd_cursor cursor = NSD_NO_CURSOR;
    const __global ulong *keys = NSD_SEEK(ulong, &context->table, &cursor, state->row, NSD_TO_READ);
    if (!keys)
        return false;
    const uint span = min(state->left, NSD_SPAN(ulong, &context->table, state->row));
    uint passed = 0;
    bool selected = false;
    for (; passed < span && !selected; passed++)
        selected = IS_SELECTED(keys[passed], context->filter);
    nsd_release(&context->table, &cursor);
    state->row += passed;
    state->left -= passed;
    state->missing = selected ? (1U << SUMMED_COLUMNS) - 1 : 0;
    return true;
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *state)
{
    if (!(state->missing ? add_columns(context, state) : scan_to_next_selected(context, state)))
        return NSD_STALLED;
    return state->missing || state->left ? NSD_READY : NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void paged(nsd_array_id table, __global uint *sums, ulong rows, ulong2 filter, NSD_PAGING,
                    NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(table), sums, rows, filter};
    NSD_RUN_TASKS(&context);
}
