/* The assignment of k-means: the nearest of `size` centres in `b`, for each point of `a`. The point
 * stays in registers, and a step tries one centre. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

typedef struct {
    float8 point;
    float least;
    uint task, centre, nearest;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){((const __global float8 *)in->a)[task], INFINITY, task, 0, 0};
}

NSD_INLINE const __global float8 *centre(const task_context *in, const task_state *t)
{
    return (const __global float8 *)in->b + t->centre;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const float8 apart = t->point - *centre(in, t);
    const float4 squares = apart.lo * apart.lo + apart.hi * apart.hi;
    const float2 halves = squares.lo + squares.hi;
    const float distance = halves.x + halves.y;
    t->nearest = distance < t->least ? t->centre : t->nearest;
    t->least = distance < t->least ? distance : t->least;
    return ready_while(++t->centre < in->size);
}

#define NSD_TASK_ADDRESS centre
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->nearest)
#include <nearside/bench/schedule/kernel.clh>
