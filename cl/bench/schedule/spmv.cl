/* A CSR matrix times a vector, a row a task. `a` has the offsets, `b` the entries as pairs of
 * column and value, and `c` the vector. No row is empty. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

typedef struct {
    uint row, at, end;
    float sum;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, in->a[task], in->a[task + 1], 0};
}

NSD_INLINE const __global uint2 *entry(const task_context *in, const task_state *t)
{
    return (const __global uint2 *)in->b + t->at;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const uint2 pair = *entry(in, t);
    t->sum += as_float(pair.y) * as_float(in->c[pair.x]);
    return ready_while(++t->at < t->end);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->row] = as_uint((t)->sum))
#include <nearside/bench/schedule/kernel.clh>
