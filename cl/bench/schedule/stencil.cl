/* The five-point Laplacian on a helical grid with rows of `size`, a vector a step. The input has
 * one more row at each end. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define STEPS (ON_CPU ? 64 : 2)

typedef struct {
    uint at, left;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    (void)in;
    *t = (task_state){first_word(task, STEPS), STEPS};
}

NSD_INLINE const __global word *middle(const task_context *in, const task_state *t)
{
    return (const __global word *)(in->a + in->size) + t->at;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const __global word *here = middle(in, t);
    const __global float *cells = (const __global float *)here;
    const int row = (int)in->size / WORD;
    ((__global word *)in->out)[t->at] =
        here[-row] + here[row] + load_word(0, cells - 1) + load_word(0, cells + 1) - 4 * *here;
    t->at += LANES;
    return ready_while(--t->left);
}

#define NSD_TASK_ADDRESS middle
#include <nearside/bench/schedule/kernel.clh>
