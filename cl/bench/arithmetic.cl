/* A tenant that needs arithmetic and next to no memory: 64 independent chains of multiply-adds a
 * work-item, enough to fill a CPU core's pipelines too. */
#include <nearside/partition/tasks.clh>

__kernel void iterate(__global float *out, float factor, uint steps, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        const size_t item = task * get_local_size(0) + get_local_id(0);
        const float16 lane = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        float16 a = lane + (float)(item % 1021), b = a + 16, c = a + 32, d = a + 48;
        for (uint step = 0; step < steps; step++) {
            a = a * factor + 1;
            b = b * factor + 1;
            c = c * factor + 1;
            d = d * factor + 1;
        }
        const float16 all = a + b + c + d;
        const float4 four = all.lo.lo + all.lo.hi + all.hi.lo + all.hi.hi;
        out[item] = (four.x + four.y + four.z + four.w) / 64;
    }
}
