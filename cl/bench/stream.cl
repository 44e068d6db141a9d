/* Kernels that do little but move memory. A work-group covers a contiguous span, in STEPS words a
 * work-item: one 16-byte word on a GPU, and a long run of cache lines on a CPU. */
// lint: -DLANES=4 -DSTEPS=1 -DSUM_STEPS=32
// lint: -DLANES=16 -DSTEPS=1024 -DSUM_STEPS=1024
#include <nearside/runtime/vendor.clh>

#if LANES == 16
typedef float16 word;
typedef uint16 word_bits;
#define fold_to_four(bits) ((bits).lo.lo + (bits).lo.hi + (bits).hi.lo + (bits).hi.hi)
#else
typedef float4 word;
typedef uint4 word_bits;
#define fold_to_four(bits) (bits)
#endif

NSD_INLINE size_t word_at(uint step, uint steps)
{
    return (get_group_id(0) * steps + step) * get_local_size(0) + get_local_id(0);
}

/* Random bits, since they draw more power than zeros. This must match the host's stream_value(). */
__kernel void fill(__global float *out, uint seed)
{
    uint bits = ((uint)get_global_id(0) + seed * 0x3c6ef372U) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
    out[get_global_id(0)] = (float)((int)(bits >> 8 | 1) - 0x800000) * 0x1p-23F;
}

/* A CPU's ordinary store first reads the line, which is traffic that the count leaves out. */
__kernel void copy(__global word *restrict out, const __global word *restrict a)
{
    for (uint step = 0; step < STEPS; step++) {
        const size_t i = word_at(step, STEPS);
        NSD_STORE_VECTOR_ONCE(out + i, a[i]);
    }
}

__kernel void triad(__global word *restrict out, const __global word *restrict a,
                    const __global word *restrict b)
{
    for (uint step = 0; step < STEPS; step++) {
        const size_t i = word_at(step, STEPS);
        NSD_STORE_VECTOR_ONCE(out + i, 2 * a[i] + b[i]);
    }
}

__kernel void axpy(__global word *restrict out, const __global word *restrict a)
{
    for (uint step = 0; step < STEPS; step++) {
        const size_t i = word_at(step, STEPS);
        out[i] += 2 * a[i];
    }
}

/* Sums bit patterns, which is exact in any order. */
__kernel void sum(__global uint *restrict out, const __global word_bits *restrict a)
{
    word_bits total = 0;
    for (uint step = 0; step < SUM_STEPS; step++)
        total += a[word_at(step, SUM_STEPS)];
    const uint4 four = fold_to_four(total);
    out[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
