/* Transposes a matrix of `size` rows in tiles of 32 by 32. A step turns a block of 4 by 4 in
 * registers, so that all loads and stores are 16 bytes wide. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define COLUMNS (ON_CPU ? 1056 : 8192)
#define SIDE 8 /* of a tile, in blocks */

typedef struct {
    uint top, left, block;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    (void)in;
    const uint tile = task / LANES, across = COLUMNS / 4 / SIDE;
    *t = (task_state){tile / across * SIDE, tile % across * SIDE, task % LANES};
}

NSD_INLINE const __global uint4 *source(const task_context *in, const task_state *t)
{
    const uint row = t->top + t->block / SIDE, column = t->left + t->block % SIDE;
    return (const __global uint4 *)in->a + row * COLUMNS + column;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const uint row = t->top + t->block / SIDE, column = t->left + t->block % SIDE;
    const size_t from_pitch = COLUMNS / 4, to_pitch = in->size / 4;
    const __global uint4 *from = source(in, t);
    __global uint4 *to = (__global uint4 *)in->out + column * in->size + row;
    const uint4 p = from[0], q = from[from_pitch], r = from[2 * from_pitch],
                s = from[3 * from_pitch];
    to[0] = (uint4)(p.x, q.x, r.x, s.x);
    to[to_pitch] = (uint4)(p.y, q.y, r.y, s.y);
    to[2 * to_pitch] = (uint4)(p.z, q.z, r.z, s.z);
    to[3 * to_pitch] = (uint4)(p.w, q.w, r.w, s.w);
    t->block += LANES;
    return ready_while(t->block < SIDE * SIDE);
}

#define NSD_TASK_ADDRESS source
#include <nearside/bench/schedule/kernel.clh>
