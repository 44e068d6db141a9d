/* Private reuse: each task looks up its own table at random. There are `size` tables. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1 -DNSD_PROFILE
#include <nearside/bench/schedule/common.clh>

#define TABLE_BITS (ON_CPU ? 12 : 7)
#define LOOKUPS (2 << TABLE_BITS)

typedef struct {
    uint task, table, random, left, sum;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, (task & (in->size - 1)) << TABLE_BITS, next_random(task), LOOKUPS, 0};
}

NSD_INLINE const __global uint *entry(const task_context *in, const task_state *t)
{
    return in->a + t->table + (t->random >> (32 - TABLE_BITS));
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    t->sum += *entry(in, t);
    t->random = next_random(t->random);
    return ready_while(--t->left);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->sum)
#include <nearside/bench/schedule/kernel.clh>
