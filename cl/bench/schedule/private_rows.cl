/* Private lines: each task hashes its own row of `size` quads, in several passes. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define PASSES 8

typedef struct {
    uint task, quad, left, hash;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, 0, PASSES * in->size, 0};
}

NSD_INLINE const __global uint4 *entry(const task_context *in, const task_state *t)
{
    return (const __global uint4 *)in->a + (size_t)t->task * in->size + t->quad;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const uint4 quad = *entry(in, t);
    t->hash = t->hash * 33 + quad.x + quad.y + quad.z + quad.w;
    t->quad = t->quad + 1 < in->size ? t->quad + 1 : 0;
    return ready_while(--t->left);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->hash)
#include <nearside/bench/schedule/kernel.clh>
