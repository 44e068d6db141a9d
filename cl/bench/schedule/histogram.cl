/* Counts keys into `size` bins, too many for local memory, four keys a step. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define STEPS (ON_CPU ? 16 : 4)

typedef struct {
    uint at, left;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    (void)in;
    *t = (task_state){first_word(task, STEPS), STEPS};
}

NSD_INLINE const __global uint4 *keys(const task_context *in, const task_state *t)
{
    return (const __global uint4 *)in->a + t->at;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const uint4 bins = *keys(in, t) & (in->size - 1);
    atomic_inc(in->out + bins.x);
    atomic_inc(in->out + bins.y);
    atomic_inc(in->out + bins.z);
    atomic_inc(in->out + bins.w);
    t->at += LANES;
    return ready_while(--t->left);
}

#define NSD_TASK_ADDRESS keys
#include <nearside/bench/schedule/kernel.clh>
