#include "host/runtime/sort.h"

static void sort_by_byte(const uint64_t *from, uint64_t *to, uint32_t count, uint64_t mask,
                         unsigned shift)
{
    uint32_t starts[UINT8_MAX + 2] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(uint8_t)((from[i] & mask) >> shift) + 1]++;
    for (unsigned byte = 1; byte <= UINT8_MAX; byte++)
        starts[byte] += starts[byte - 1];
    for (uint32_t i = 0; i < count; i++)
        to[starts[(uint8_t)((from[i] & mask) >> shift)]++] = from[i];
}

uint64_t *nsd_radix_sort(uint64_t *words, uint64_t *spare, uint32_t count, uint64_t mask)
{
    uint64_t varying = 0;
    for (uint32_t i = 1; i < count; i++)
        varying |= (words[i] ^ words[0]) & mask;
    while (varying) {
        const unsigned shift = (unsigned)__builtin_ctzll(varying);
        uint64_t *sorted = spare;
        sort_by_byte(words, sorted, count, mask, shift);
        varying &= ~((uint64_t)UINT8_MAX << shift);
        spare = words;
        words = sorted;
    }
    return words;
}
