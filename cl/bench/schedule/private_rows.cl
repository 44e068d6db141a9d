/* Private lines: each task hashes its own row, word by word. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define ROW 128

typedef struct {
    uint task, column, hash;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, 0, 0};
}

NSD_INLINE const __global uint *entry(const task_context *in, const task_state *t)
{
    return in->a + (size_t)t->task * ROW + t->column;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->hash = t->hash * 33 + *entry(in, t);
    return ready_while(++t->column < ROW);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->hash)
#include <nearside/bench/schedule/kernel.clh>
