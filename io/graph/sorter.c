#include "io/graph/sorter.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "io/cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    MIN_PAIRS = 1024,
    PAIRS_PER_REPORT = 1 << 20
};

/* A pair is stored as these words. Only a weighted sorter has the last. */
enum {
    FIRST,
    SECOND,
    WEIGHT
};

/* A sorted run in the spill file, and the buffer through which it is read. */
typedef struct {
    uint64_t next, end; /* pairs of the file that are yet to be read */
    uint64_t *window, *head, *window_end;
} run;

struct nsd_sorter {
    uint64_t *pairs, *scratch;
    size_t words; /* of a pair */
    size_t capacity, count;
    const char *beside;
    nsd_draft spill; /* runs of `capacity` pairs */
    uint64_t spilled, conflicts;
};

static uint64_t bytes_of(const nsd_sorter *sorter, uint64_t pairs)
{
    return pairs * sorter->words * sizeof(uint64_t);
}

nsd_status nsd_sorter_create(uint64_t memory_bytes, bool weighted, const char *beside,
                             nsd_sorter **sorter)
{
    nsd_sorter *made = *sorter = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->beside = beside;
    made->spill.descriptor = -1;
    made->words = weighted ? WEIGHT + 1 : WEIGHT;
    made->capacity = nsd_max(memory_bytes / 2 / bytes_of(made, 1), MIN_PAIRS);
    const uint64_t bytes = bytes_of(made, made->capacity);
    NSD_TRY(nsd_host_allocate(bytes, "sorting edges", (void **)&made->pairs));
    return nsd_host_allocate(bytes, "sorting edges", (void **)&made->scratch);
}

void nsd_sorter_destroy(nsd_sorter *sorter)
{
    if (!sorter)
        return;
    if (sorter->spill.descriptor >= 0)
        close(sorter->spill.descriptor);
    free(sorter->pairs);
    free(sorter->scratch);
    free(sorter);
}

static size_t digit_of(uint64_t id, unsigned shift)
{
    return id >> shift & (DIGITS - 1);
}

static void sort_by_digit(nsd_sorter *sorter, unsigned key, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    const size_t words = sorter->words;
    uint64_t *from = sorter->pairs, *to = sorter->scratch;
    const uint64_t *end = from + sorter->count * words;
    for (const uint64_t *pair = from; pair < end; pair += words)
        starts[digit_of(pair[key], shift) + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (const uint64_t *pair = from; pair < end; pair += words) {
        uint64_t *place = to + starts[digit_of(pair[key], shift)]++ * words;
        memcpy(place, pair, WEIGHT * sizeof *pair);
        if (words > WEIGHT)
            place[WEIGHT] = pair[WEIGHT];
    }
    sorter->pairs = to;
    sorter->scratch = from;
}

/* A radix sort that skips the digits that are 0 in every id. */
static void sort_in_memory(nsd_sorter *sorter)
{
    uint64_t used[2] = {0, 0};
    for (size_t i = 0; i < sorter->count; i++) {
        used[FIRST] |= sorter->pairs[i * sorter->words + FIRST];
        used[SECOND] |= sorter->pairs[i * sorter->words + SECOND];
    }
    for (unsigned key = SECOND + 1; key-- > FIRST;)
        for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
            if (digit_of(used[key], shift))
                sort_by_digit(sorter, key, shift);
}

static nsd_status open_spill(nsd_sorter *sorter)
{
    nsd_draft *file = &sorter->spill;
    snprintf(file->path, sizeof file->path, "%s.sort-XXXXXX", sorter->beside);
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
    NSD_REQUIRE(file->descriptor >= 0, NSD_IO_ERROR, "cannot write beside %s: %s", sorter->beside,
                strerror(errno));
    unlink(file->path);
    return NSD_OK;
}

static nsd_status spill_run(nsd_sorter *sorter)
{
    if (sorter->spill.descriptor < 0)
        NSD_TRY(open_spill(sorter));
    sort_in_memory(sorter);
    NSD_TRY(nsd_draft_write(&sorter->spill, bytes_of(sorter, sorter->spilled), sorter->pairs,
                            bytes_of(sorter, sorter->count)));
    sorter->spilled += sorter->count;
    sorter->count = 0;
    return NSD_OK;
}

nsd_status nsd_sorter_add(nsd_sorter *sorter, nsd_pair pair)
{
    if (sorter->count == sorter->capacity)
        NSD_TRY(spill_run(sorter));
    uint64_t *place = sorter->pairs + sorter->count++ * sorter->words;
    place[FIRST] = pair.first;
    place[SECOND] = pair.second;
    if (sorter->words > WEIGHT) {
        place[WEIGHT] = 0;
        memcpy(&place[WEIGHT], &pair.weight, sizeof pair.weight);
    }
    return NSD_OK;
}

typedef struct {
    nsd_sorter *sorter;
    run *heap; /* a min-heap by each run's next pair */
    size_t runs, window_pairs;
    uint64_t taken, total;
} merge;

static nsd_status refill(const merge *all, run *each)
{
    nsd_draft *spill = &all->sorter->spill;
    const nsd_file file = {.path = spill->path, .plain = spill->descriptor};
    const size_t count = nsd_min(all->window_pairs, each->end - each->next);
    NSD_TRY(nsd_file_read(&file, bytes_of(all->sorter, each->next), bytes_of(all->sorter, count),
                          each->window));
    each->next += count;
    each->head = each->window;
    each->window_end = each->window + count * all->sorter->words;
    return NSD_OK;
}

static bool precedes(const uint64_t *a, const uint64_t *b)
{
    return a[FIRST] != b[FIRST] ? a[FIRST] < b[FIRST] : a[SECOND] < b[SECOND];
}

static void sift_down(const merge *all, size_t index)
{
    run *heap = all->heap;
    for (size_t child; (child = 2 * index + 1) < all->runs; index = child) {
        child += child + 1 < all->runs && precedes(heap[child + 1].head, heap[child].head);
        if (!precedes(heap[child].head, heap[index].head))
            return;
        const run parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

/* The pairs still in memory are the last run, and the scratch array buffers the other runs. */
static nsd_status begin_merge(merge *all)
{
    nsd_sorter *sorter = all->sorter;
    const size_t spilled_runs = sorter->spilled / sorter->capacity;
    NSD_REQUIRE(spilled_runs <= sorter->capacity, NSD_OUT_OF_MEMORY,
                "too little memory was allowed to sort so many edges");
    all->heap = calloc(spilled_runs + 1, sizeof *all->heap);
    NSD_REQUIRE_MEMORY(all->heap);
    all->window_pairs = sorter->capacity / nsd_max(spilled_runs, 1);
    sort_in_memory(sorter);
    for (; all->runs < spilled_runs; all->runs++) {
        run *each = &all->heap[all->runs];
        each->next = all->runs * sorter->capacity;
        each->end = each->next + sorter->capacity;
        each->window = sorter->scratch + all->runs * all->window_pairs * sorter->words;
        NSD_TRY(refill(all, each));
    }
    if (sorter->count > 0)
        all->heap[all->runs++] = (run){.head = sorter->pairs,
                                       .window_end = sorter->pairs + sorter->count * sorter->words};
    for (size_t index = all->runs; index-- > 0;)
        sift_down(all, index);
    return NSD_OK;
}

static nsd_status take_least(merge *all, nsd_pair *least)
{
    run *top = &all->heap[0];
    *least = (nsd_pair){top->head[FIRST], top->head[SECOND], 0};
    if (all->sorter->words > WEIGHT)
        memcpy(&least->weight, &top->head[WEIGHT], sizeof least->weight);
    all->taken++;
    top->head += all->sorter->words;
    if (top->head == top->window_end && top->next < top->end)
        NSD_TRY(refill(all, top));
    else if (top->head == top->window_end)
        *top = all->heap[--all->runs];
    sift_down(all, 0);
    return NSD_OK;
}

static nsd_status take_with_repeats(merge *all, nsd_pair *pair)
{
    NSD_TRY(take_least(all, pair));
    for (nsd_pair repeat; all->runs > 0 && all->heap->head[FIRST] == pair->first &&
                          all->heap->head[SECOND] == pair->second;) {
        NSD_TRY(take_least(all, &repeat));
        all->sorter->conflicts += repeat.weight != pair->weight && pair->first < pair->second;
        if (repeat.weight < pair->weight)
            pair->weight = repeat.weight;
    }
    return NSD_OK;
}

nsd_status nsd_sorter_drain(nsd_sorter *sorter, nsd_status (*take)(void *context, nsd_pair pair),
                            void *context, const nsd_graph_options *options)
{
    merge all = {.sorter = sorter, .total = sorter->spilled + sorter->count};
    nsd_status status = begin_merge(&all);
    for (uint64_t distinct = 0; status == NSD_OK && all.runs > 0; distinct++) {
        nsd_pair pair;
        if (distinct % PAIRS_PER_REPORT == 0)
            nsd_report_progress(options, "sorting the edges",
                                (double)all.taken / (double)all.total);
        status = take_with_repeats(&all, &pair);
        if (status == NSD_OK)
            status = take(context, pair);
    }
    free(all.heap);
    return status;
}

uint64_t nsd_sorter_conflicts(const nsd_sorter *sorter)
{
    return sorter->conflicts;
}
