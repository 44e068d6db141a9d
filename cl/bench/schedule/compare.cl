/* Counts the words of an output that differ from the host's reference. */
__kernel void count_wrong(const __global uint *out, const __global uint *expected, uint words,
                          __global uint *wrong)
{
    const size_t i = get_global_id(0);
    if (i < words && out[i] != expected[i])
        atomic_inc(wrong);
}
