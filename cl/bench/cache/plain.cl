/* The baselines' kernels, which see plain buffers. A tile begins `skew` bytes into its buffer, and
 * holds `stride` bytes of each stream. */
// lint: -DLANES=32
#include <nearside/bench/cache/blocks.clh>
#include <nearside/bench/cache/query.clh>

#define TILE_PARAMETERS __global uchar *tile, uint skew, ulong stride, ulong offset, ulong bytes
#define STREAM(type, number) ((__global type *)(tile + skew + (number)*stride))

__kernel void sum_blocks(const __global uint4 *restrict words, __global uint *restrict sums)
{
    sums[get_global_id(0)] = sum_task(words + first_word_of(get_global_id(0)));
}

__kernel void add_tile(TILE_PARAMETERS)
{
    (void)offset;
    const size_t i = get_global_id(0);
    if (i < bytes / sizeof(uint4))
        STREAM(uint4, 2)[i] = STREAM(uint4, 0)[i] + STREAM(uint4, 1)[i];
}

__kernel void query_tile(TILE_PARAMETERS, __global uint *sums, ulong2 filter)
{
    (void)offset;
    const size_t row = get_global_id(0) * RUN_ROWS;
    if (row >= bytes / sizeof(ulong))
        return;
    const ulong selected = select_rows(STREAM(ulong, 0) + row, filter);
    for (uint column = 0; selected && column < SUMMED_COLUMNS; column++)
        add_selected(STREAM(ulong, column + 1) + row, selected, &sums[column]);
}
