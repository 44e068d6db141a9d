/* Looks up the keys of `b` by linear probing in the table `a`, whose hash has `size` bits. Key 0
 * marks a free slot, and the table ends with one. The result is the slot plus one, or 0. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

typedef struct {
    uint task, key, slot, seen;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    const uint key = in->b[task];
    *t = (task_state){task, key, key * 0x9e3779b1U >> (32 - in->size), 0};
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->seen = in->a[t->slot++];
    return ready_while(t->seen != t->key && t->seen != 0);
}

#define NSD_TASK_ADDRESS(in, t) ((in)->a + (t)->slot)
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->seen ? (t)->slot : 0)
#include <nearside/bench/schedule/kernel.clh>
