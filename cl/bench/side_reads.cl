/* Sums a side-placed buffer, TASK_CHUNKS chunks a task. */
// lint: -DTASK_CHUNKS=16
#define NSD_TASKS_BY_SIDE
#include <nearside/partition/sides.clh>
#include <nearside/partition/tasks.clh>

#define CHUNK_WORDS (NSD_CHUNK_BYTES / sizeof(uint4))

/* Chunk k of a task is read from the other side if bit k of `crossings` is set. */
__kernel void sum_sides(__global uint *restrict sums, const __global uint4 *restrict words,
                        const __global uint *restrict map, uint crossings, NSD_TASKS)
{
    __local uint total;
    NSD_FOR_EACH_TASK (task) {
        const uint side = task >= nsd_launch.on_side_0;
        const size_t first = (task - side * nsd_launch.on_side_0) * TASK_CHUNKS;
        const uint choices = nsd_chunk_choices(map, side, first) ^ crossings;
        if (get_local_id(0) == 0)
            total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint4 sum = 0;
        for (size_t column = get_local_id(0); column < CHUNK_WORDS; column += get_local_size(0)) {
#pragma unroll
            for (uint k = 0; k < TASK_CHUNKS; k++)
                sum += words[(2 * (first + k) + (choices >> k & 1)) * CHUNK_WORDS + column];
        }
        atomic_add(&total, sum.x + sum.y + sum.z + sum.w);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            sums[task] = total;
    }
}
