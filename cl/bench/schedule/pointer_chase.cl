/* Each task follows random links among `size` nodes: every load waits for the one before. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define HOPS 16

typedef struct {
    uint task, node, left;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, task * 0x9e3779b1U & (in->size - 1), HOPS};
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->node = in->a[t->node] & (in->size - 1);
    return ready_while(--t->left);
}

#define NSD_TASK_ADDRESS(in, t) ((in)->a + (t)->node)
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->node)
#include <nearside/bench/schedule/kernel.clh>
