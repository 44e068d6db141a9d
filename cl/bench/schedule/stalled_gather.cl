/* Stalls: each task visits a chain of records among `size`. It asks for a record ahead of use,
 * stalls once as it would on a page, and then hashes the record, which names the next. */
// lint: -DON_CPU=0 -DNSD_STATE_BYTES=24 -DNSD_SLOTS=8
// lint: -DON_CPU=1 -DNSD_STATE_BYTES=24 -DNSD_SLOTS=8 -DNSD_ACTIVE=2
#include <nearside/bench/schedule/common.clh>

#define VISITS 8
#define RECORD_QUADS 4

typedef struct {
    uint task, record, steps, hash, asked;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    *t = (task_state){task, task * 0x9e3779b1U & (in->size - 1), 0, task, false};
}

NSD_INLINE const __global uint4 *entry(const task_context *in, const task_state *t)
{
    return (const __global uint4 *)in->a + t->record * RECORD_QUADS + t->steps % RECORD_QUADS;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    if (!t->asked) {
        NSD_PREFETCH(entry(in, t));
        t->asked = true;
        return NSD_STALLED;
    }
    const uint4 quad = *entry(in, t);
    t->hash = t->hash * 33 + quad.x + quad.y + quad.z + quad.w;
    if (++t->steps % RECORD_QUADS == 0) {
        t->record = t->hash & (in->size - 1);
        t->asked = false;
    }
    return ready_while(t->steps < VISITS * RECORD_QUADS);
}

#define NSD_TASK_ADDRESS entry
#define NSD_TASK_END(in, t) ((in)->out[(t)->task] = (t)->hash)
#include <nearside/bench/schedule/kernel.clh>
