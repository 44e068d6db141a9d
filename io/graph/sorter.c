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

/* A sorted run in the spill file, and the buffer through which it is read. */
typedef struct {
    uint64_t next, end; /* pairs of the file that are yet to be read */
    nsd_pair *window, *head, *window_end;
} run;

struct nsd_sorter {
    nsd_pair *pairs, *scratch;
    size_t capacity, count;
    const char *beside;
    nsd_draft spill; /* runs of `capacity` pairs */
    uint64_t spilled;
};

nsd_status nsd_sorter_create(uint64_t memory_bytes, const char *beside, nsd_sorter **sorter)
{
    nsd_sorter *made = *sorter = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    made->beside = beside;
    made->spill.descriptor = -1;
    made->capacity = nsd_max(memory_bytes / 2 / sizeof(nsd_pair), MIN_PAIRS);
    const uint64_t bytes = made->capacity * sizeof(nsd_pair);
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

static size_t digit_of(nsd_pair pair, bool of_first, unsigned shift)
{
    return (of_first ? pair.first : pair.second) >> shift & (DIGITS - 1);
}

static void sort_by_digit(nsd_sorter *sorter, bool of_first, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    nsd_pair *from = sorter->pairs, *to = sorter->scratch;
    for (size_t i = 0; i < sorter->count; i++)
        starts[digit_of(from[i], of_first, shift) + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < sorter->count; i++)
        to[starts[digit_of(from[i], of_first, shift)]++] = from[i];
    sorter->pairs = to;
    sorter->scratch = from;
}

/* A radix sort that skips the digits that are 0 in every id. */
static void sort_in_memory(nsd_sorter *sorter)
{
    nsd_pair used = {0, 0};
    for (size_t i = 0; i < sorter->count; i++) {
        used.first |= sorter->pairs[i].first;
        used.second |= sorter->pairs[i].second;
    }
    for (int of_first = 0; of_first < 2; of_first++)
        for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
            if (digit_of(used, of_first, shift))
                sort_by_digit(sorter, of_first, shift);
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
    NSD_TRY(nsd_draft_write(&sorter->spill, sorter->spilled * sizeof(nsd_pair), sorter->pairs,
                            sorter->count * sizeof(nsd_pair)));
    sorter->spilled += sorter->count;
    sorter->count = 0;
    return NSD_OK;
}

nsd_status nsd_sorter_add(nsd_sorter *sorter, nsd_pair pair)
{
    if (sorter->count == sorter->capacity)
        NSD_TRY(spill_run(sorter));
    sorter->pairs[sorter->count++] = pair;
    return NSD_OK;
}

typedef struct {
    nsd_sorter *sorter;
    run *heap; /* a min-heap by each run's next pair */
    size_t runs, window_pairs;
    uint64_t total;
} merge;

static nsd_status refill(const merge *all, run *each)
{
    nsd_draft *spill = &all->sorter->spill;
    const nsd_file file = {.path = spill->path, .plain = spill->descriptor};
    const size_t count = nsd_min(all->window_pairs, each->end - each->next);
    NSD_TRY(nsd_file_read(&file, each->next * sizeof(nsd_pair), count * sizeof(nsd_pair),
                          each->window));
    each->next += count;
    each->head = each->window;
    each->window_end = each->window + count;
    return NSD_OK;
}

static bool precedes(const nsd_pair *a, const nsd_pair *b)
{
    return a->first != b->first ? a->first < b->first : a->second < b->second;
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
        each->window = sorter->scratch + all->runs * all->window_pairs;
        NSD_TRY(refill(all, each));
    }
    if (sorter->count > 0)
        all->heap[all->runs++] =
            (run){.head = sorter->pairs, .window_end = sorter->pairs + sorter->count};
    for (size_t index = all->runs; index-- > 0;)
        sift_down(all, index);
    return NSD_OK;
}

static nsd_status take_least(merge *all, nsd_pair *least)
{
    run *top = &all->heap[0];
    *least = *top->head++;
    if (top->head == top->window_end && top->next < top->end)
        NSD_TRY(refill(all, top));
    else if (top->head == top->window_end)
        *top = all->heap[--all->runs];
    sift_down(all, 0);
    return NSD_OK;
}

nsd_status nsd_sorter_drain(nsd_sorter *sorter, nsd_status (*take)(void *context, nsd_pair pair),
                            void *context, const nsd_graph_options *options)
{
    merge all = {.sorter = sorter, .total = sorter->spilled + sorter->count};
    nsd_status status = begin_merge(&all);
    nsd_pair pair = {0, 0};
    for (uint64_t done = 0; status == NSD_OK && all.runs > 0; done++) {
        const nsd_pair previous = pair;
        if (done % PAIRS_PER_REPORT == 0)
            nsd_report_progress(options, "sorting the edges", (double)done / (double)all.total);
        status = take_least(&all, &pair);
        if (status == NSD_OK && (done == 0 || precedes(&previous, &pair)))
            status = take(context, pair);
    }
    free(all.heap);
    return status;
}
