/* A radix sort of words. */
#ifndef NSD_RUNTIME_SORT_H
#define NSD_RUNTIME_SORT_H

#include <stdint.h>

/* Sorts by the bits of `mask`, and keeps the order of words that agree in those. `spare` has room
 * for as many words. Returns whichever of the two holds the result. */
uint64_t *nsd_radix_sort(uint64_t *words, uint64_t *spare, uint32_t count, uint64_t mask);

#endif
