/* A matrix product in register tiles of TILE_ROWS by one vector; the result has rows of `size`.
 * `a` is packed in panels of TILE_ROWS rows, and `b` in panels of LANES vectors. */
// lint: -DON_CPU=0 -DNSD_SLOTS=1
// lint: -DON_CPU=1
#include <nearside/bench/schedule/common.clh>

#define DEPTH 256
#define TILE_ROWS (ON_CPU ? 4 : 8)

typedef struct {
    word sums[TILE_ROWS];
    uint tile_row, column, depth;
} task_state;

NSD_INLINE void task_begin(const task_context *in, task_state *t, uint task)
{
    const uint columns = in->size / WORD;
    *t = (task_state){.tile_row = task / columns, .column = task % columns};
}

NSD_INLINE const __global word *right(const task_context *in, const task_state *t)
{
    return (const __global word *)in->b + first_word(t->column, DEPTH) + (size_t)t->depth * LANES;
}

NSD_INLINE nsd_step task_step(const task_context *in, task_state *t)
{
    const __global float4 *left =
        (const __global float4 *)in->a + ((size_t)t->tile_row * DEPTH + t->depth) * (TILE_ROWS / 4);
    const word factors = *right(in, t);
#pragma unroll
    for (uint row = 0; row < TILE_ROWS; row += 4) {
        const float4 four = left[row / 4];
        t->sums[row] += four.x * factors;
        t->sums[row + 1] += four.y * factors;
        t->sums[row + 2] += four.z * factors;
        t->sums[row + 3] += four.w * factors;
    }
    return ready_while(++t->depth < DEPTH);
}

NSD_INLINE void store_tile(const task_context *in, const task_state *t)
{
#pragma unroll
    for (uint row = 0; row < TILE_ROWS; row++)
        ((__global word *)
             in->out)[(t->tile_row * TILE_ROWS + row) * (in->size / WORD) + t->column] =
            t->sums[row];
}

#define NSD_TASK_ADDRESS right
#define NSD_TASK_END store_tile
#include <nearside/bench/schedule/kernel.clh>
