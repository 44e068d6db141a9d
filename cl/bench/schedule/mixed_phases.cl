/* Two phases that want opposite policies: a task sums its own row of `a`, then a column of `b`. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define PHASE (ON_CPU ? 1024 : 64)

typedef struct {
    uint task, steps, sum;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    (void)in;
    *t = (task_state){task, 0, 0};
}

NSD_INLINE const __global uint *entry(const task_context *in, const task_state *t)
{
    return t->steps < PHASE ? in->a + (size_t)t->task * PHASE + t->steps
                            : in->b + (size_t)(t->steps - PHASE) * in->size + t->task;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->sum += *entry(in, t);
    return ready_while(++t->steps < 2 * PHASE);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->sum)
#include <nearside/bench/schedule/kernel.clh>
