/* Ordinary kernels, which know nothing of managed memory. scrambled() must match the host's
 * managed_word(). */
static uint scrambled(uint index, uint seed)
{
    const uint bits = (index + seed * 0x3c6ef372U) * 0x9e3779b1U;
    return (bits ^ (bits >> 15)) * 0x85ebca6bU;
}

__kernel void fill(__global uint4 *words, uint seed)
{
    const uint first = 4 * (uint)get_global_id(0);
    words[get_global_id(0)] = (uint4)(scrambled(first, seed), scrambled(first + 1, seed),
                                      scrambled(first + 2, seed), scrambled(first + 3, seed));
}

__kernel void add(__global uint4 *words, uint amount)
{
    words[get_global_id(0)] += amount;
}

/* The second half of the words becomes a multiple of the first. */
__kernel void scale(__global uint4 *words, uint factor)
{
    words[get_global_size(0) + get_global_id(0)] = factor * words[get_global_id(0)];
}

/* One pass of a bitonic sort. `pass` is log2(block) << 8 | log2(distance). */
__kernel void order_pairs(__global uint *words, uint pass)
{
    const uint block = 1U << (pass >> 8), distance = 1U << (pass & 0xff);
    const uint pair = (uint)get_global_id(0);
    const uint low = 2 * pair - (pair & (distance - 1));
    const uint a = words[low], b = words[low + distance];
    const bool rising = !(low & block);
    words[low] = rising ? min(a, b) : max(a, b);
    words[low + distance] = rising ? max(a, b) : min(a, b);
}
