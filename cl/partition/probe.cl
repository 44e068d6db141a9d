/* Finds NUMA sides by timing atomics, which are served where the memory lives and never from a
 * nearer copy. Groups are single work-items, and adding zero leaves the data as it is. */
// lint: -DNSD_PTX -target nvptx64-nvidia-nvcl
#include <nearside/partition/sides.clh>

#define CHUNK_WORDS (NSD_CHUNK_BYTES / 4)
#define LINE_WORDS 32

/* The store makes the second clock reading wait for the atomic. The first attempt brings the line
 * into the cache, and the fastest attempt is free of queueing. */
NSD_INLINE uint latency(volatile __global uint *word, volatile __local uint *loaded)
{
    uint best = UINT_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        const uint start = nsd_cycles();
        *loaded = atomic_add(word, 0);
        best = min(best, nsd_cycles() - start);
    }
    return best;
}

/* The first group on each unit times all `chunks`, into that unit's row of `cycles`. */
__kernel void time_units(__global uint *memory, uint chunks, __global uint *claimed,
                         __global uint *cycles)
{
    __local uint loaded;
    const uint unit = nsd_unit_id();
    if (atomic_xchg(&claimed[unit], 1))
        return;
    /* Units start apart and use different lines, so as not to wait for each other. */
    const uint line = unit * LINE_WORDS % CHUNK_WORDS;
    for (uint step = 0; step < chunks; step++) {
        const uint chunk = (unit + step) % chunks;
        cycles[unit * chunks + chunk] = latency(memory + chunk * CHUNK_WORDS + line, &loaded);
    }
}

/* For each pair of chunks, which of the two is on side 0; 2 if the pairs are not aligned. */
__kernel void sort_pairs(__global uint *memory, uint pairs, const __global uchar *side_of_unit,
                         __global uchar *choice)
{
    __local uint loaded;
    const uint side = side_of_unit[nsd_unit_id()];
    for (size_t pair = get_global_id(0); pair < pairs; pair += get_global_size(0)) {
        __global uint *first = memory + 2 * pair * CHUNK_WORDS;
        const uint nearer = latency(first + CHUNK_WORDS, &loaded) < latency(first, &loaded);
        choice[pair] = (size_t)first % (2 * NSD_CHUNK_BYTES) ? 2 : nearer ^ side;
    }
}
