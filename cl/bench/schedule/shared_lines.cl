/* Shared lines: each task sums a column of rows that lie `size` words apart. */
// lint: -DON_CPU=0 -DNSD_SLOTS=4 -DNSD_ACTIVE=4
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

/* On a CPU, a task reads more lines than the inner caches can keep for the next task. */
#define ROWS (ON_CPU ? 2048 : 128)

typedef struct {
    uint task, row, sum;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    (void)in;
    *t = (task_state){task, 0, 0};
}

NSD_INLINE const __global uint *entry(const task_context *in, const task_state *t)
{
    return in->a + (size_t)t->row * in->size + t->task;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->sum += *entry(in, t);
    return ready_while(++t->row < ROWS);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->sum)
#include <nearside/bench/schedule/kernel.clh>
