/* Inputs and references for the kernels that are built to favour a policy. The constants match
 * those in the kernels' sources. */
#include "bench/experiments/schedule/microkernel.h"

static const uint32_t golden = 0x9e3779b1U;

static unsigned table_bits(const micro_problem *p)
{
    return p->cpu ? 12 : 7;
}

static void shape_tables(micro_problem *p)
{
    p->size = (uint32_t)(p->cpu ? p->tasks : p->tasks / 2);
    p->words[MICRO_A] = (size_t)p->size << table_bits(p);
}

static uint32_t sum_lookups(const micro_problem *p, size_t task)
{
    const unsigned bits = table_bits(p);
    uint32_t random = (uint32_t)task, sum = 0;
    for (unsigned i = 0; i < 2U << bits; i++) {
        random = random * 1664525U + 1013904223U;
        sum += p->arrays[MICRO_A][(task % p->size << bits) + (random >> (32 - bits))];
    }
    return sum;
}

const microkernel micro_private_table = {
    .name = "private-table",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 21,
    .log_cpu_tasks = 8,
    .shape = shape_tables,
    .expect = sum_lookups,
};

static uint32_t sum_strided(const uint32_t *first, size_t count, size_t stride)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += first[i * stride];
    return sum;
}

/* An odd number of quads keeps the rows in different banks of a GPU's cache. */
static void shape_rows(micro_problem *p)
{
    p->size = 17;
    p->words[MICRO_A] = p->tasks * p->size * 4;
}

static uint32_t hash_row(const micro_problem *p, size_t task)
{
    uint32_t hash = 0;
    for (int pass = 0; pass < 8; pass++)
        for (size_t quad = 0; quad < p->size; quad++)
            hash = hash * 33 + sum_strided(p->arrays[MICRO_A] + (task * p->size + quad) * 4, 4, 1);
    return hash;
}

const microkernel micro_private_rows = {
    .name = "private-rows",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 21,
    .log_cpu_tasks = 13,
    .shape = shape_rows,
    .expect = hash_row,
};

static size_t rows(const micro_problem *p)
{
    return p->cpu ? 2048 : 128;
}

/* Rows are padded, so that a column does not fall into one cache set. */
static void shape_columns(micro_problem *p)
{
    p->size = (uint32_t)p->tasks + (p->cpu ? 16 : 32);
    p->words[MICRO_A] = (size_t)p->size * rows(p);
}

static uint32_t sum_column(const micro_problem *p, size_t task)
{
    return sum_strided(p->arrays[MICRO_A] + task, rows(p), p->size);
}

const microkernel micro_shared_lines = {
    .name = "shared-lines",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 21,
    .log_cpu_tasks = 10,
    .shape = shape_columns,
    .expect = sum_column,
};

static void shape_phases(micro_problem *p)
{
    shape_columns(p);
    p->words[MICRO_A] = p->words[MICRO_B] = (size_t)p->size * rows(p) / 2;
}

static uint32_t sum_row_and_column(const micro_problem *p, size_t task)
{
    const size_t phase = rows(p) / 2;
    return sum_strided(p->arrays[MICRO_A] + task * phase, phase, 1) +
           sum_strided(p->arrays[MICRO_B] + task, phase, p->size);
}

const microkernel micro_mixed_phases = {
    .name = "mixed-phases",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 21,
    .log_cpu_tasks = 10,
    .shape = shape_phases,
    .expect = sum_row_and_column,
};

static void shape_links(micro_problem *p)
{
    p->words[MICRO_A] = p->tasks * (p->cpu ? 512 : 64);
    p->size = (uint32_t)p->words[MICRO_A];
}

static uint32_t follow_links(const micro_problem *p, size_t task)
{
    uint32_t node = (uint32_t)task * golden % p->size;
    for (int hop = 0; hop < 16; hop++)
        node = p->arrays[MICRO_A][node] % p->size;
    return node;
}

const microkernel micro_pointer_chase = {
    .name = "pointer-chase",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 20,
    .log_cpu_tasks = 13,
    .shape = shape_links,
    .expect = follow_links,
};

enum {
    RECORD_WORDS = 16
};

static void shape_records(micro_problem *p)
{
    shape_links(p);
    p->size /= RECORD_WORDS;
}

static uint32_t visit_records(const micro_problem *p, size_t task)
{
    uint32_t hash = (uint32_t)task, record = hash * golden % p->size;
    for (int visit = 0; visit < 8; visit++, record = hash % p->size)
        for (size_t word = 0; word < RECORD_WORDS; word += 4)
            hash = hash * 33 +
                   sum_strided(p->arrays[MICRO_A] + (size_t)record * RECORD_WORDS + word, 4, 1);
    return hash;
}

const microkernel micro_stalled_gather = {
    .name = "stalled-gather",
    .kind = MICRO_BUILT,
    .log_gpu_tasks = 20,
    .log_cpu_tasks = 13,
    .state_bytes = 20,
    .shape = shape_records,
    .expect = visit_records,
};
