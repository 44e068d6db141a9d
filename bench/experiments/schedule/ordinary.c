/* Inputs and references for the ordinary kernels. The constants match those in their sources. */
#include "bench/experiments/schedule/microkernel.h"

#include <math.h>
#include <string.h>

/* SpMV: rows of 1 to 47 entries, within a band about the diagonal. */

enum {
    MEAN_ROW = 24,
    BAND = 2048
};

static void shape_matrix(micro_problem *p)
{
    p->words[MICRO_A] = p->tasks + 1;
    p->words[MICRO_B] = 2 * p->tasks * MEAN_ROW;
    p->words[MICRO_C] = p->tasks + BAND;
}

/* Pairs of rows have the mean length, and each row's columns ascend. */
static void arrange_matrix(micro_problem *p)
{
    uint32_t *offsets = p->arrays[MICRO_A];
    offsets[0] = 0;
    for (size_t row = 0; row < p->tasks; row++) {
        const uint32_t even = 1 + (uint32_t)(nsd_mix(row / 2) % (2 * MEAN_ROW - 1));
        const uint32_t length = row % 2 ? 2 * MEAN_ROW - even : even, gap = BAND / length;
        offsets[row + 1] = offsets[row] + length;
        for (size_t i = 0, at = offsets[row]; i < length; i++, at++)
            p->arrays[MICRO_B][2 * at] = (uint32_t)(row + i * gap) + (uint32_t)nsd_mix(at) % gap;
    }
}

static uint32_t multiply_row(const micro_problem *p, size_t row)
{
    float sum = 0;
    for (size_t at = p->arrays[MICRO_A][row]; at < p->arrays[MICRO_A][row + 1]; at++)
        sum += micro_float_at(p, MICRO_B, 2 * at + 1) *
               micro_float_at(p, MICRO_C, p->arrays[MICRO_B][2 * at]);
    return micro_bits_of(sum);
}

const microkernel micro_spmv = {
    .name = "spmv",
    .kind = MICRO_ORDINARY,
    .log_gpu_tasks = 22,
    .log_cpu_tasks = 16,
    .shape = shape_matrix,
    .floats = true,
    .arrange = arrange_matrix,
    .expect = multiply_row,
};

/* k-means */

enum {
    DIMENSIONS = 8
};

static void shape_points(micro_problem *p)
{
    p->size = 64;
    p->words[MICRO_A] = p->tasks * DIMENSIONS;
    p->words[MICRO_B] = (size_t)p->size * DIMENSIONS;
}

static uint32_t nearest_centre(const micro_problem *p, size_t point)
{
    uint32_t nearest = 0;
    float least = INFINITY;
    for (uint32_t centre = 0; centre < p->size; centre++) {
        float distance = 0;
        for (size_t i = 0; i < DIMENSIONS; i++) {
            const float apart = micro_float_at(p, MICRO_A, point * DIMENSIONS + i) -
                                micro_float_at(p, MICRO_B, (size_t)centre * DIMENSIONS + i);
            distance += apart * apart;
        }
        if (distance < least) {
            least = distance;
            nearest = centre;
        }
    }
    return nearest;
}

const microkernel micro_kmeans = {
    .name = "kmeans",
    .kind = MICRO_HELD_OUT,
    .log_gpu_tasks = 23,
    .log_cpu_tasks = 14,
    .shape = shape_points,
    .floats = true,
    .expect = nearest_centre,
};

/* The stencil */

static void shape_grid(micro_problem *p)
{
    p->size = p->cpu ? 2048 : 8192;
    p->words[MICRO_OUT] = p->tasks * (p->cpu ? 64 * 16 : 2 * 4);
    p->words[MICRO_A] = p->words[MICRO_OUT] + 2 * (size_t)p->size;
}

static uint32_t laplacian(const micro_problem *p, size_t cell)
{
    const size_t row = p->size, at = cell + row;
    return micro_bits_of(micro_float_at(p, MICRO_A, at - row) +
                         micro_float_at(p, MICRO_A, at + row) + micro_float_at(p, MICRO_A, at - 1) +
                         micro_float_at(p, MICRO_A, at + 1) - 4 * micro_float_at(p, MICRO_A, at));
}

const microkernel micro_stencil = {
    .name = "stencil",
    .kind = MICRO_ORDINARY,
    .log_gpu_tasks = 24,
    .log_cpu_tasks = 12,
    .shape = shape_grid,
    .floats = true,
    .expect = laplacian,
};

/* The histogram */

static void shape_keys(micro_problem *p)
{
    p->size = 1 << 18;
    p->words[MICRO_OUT] = p->size;
    p->words[MICRO_A] = p->tasks * (p->cpu ? 64 : 16);
}

static void count_keys(micro_problem *p)
{
    memset(p->arrays[MICRO_OUT], 0, p->size * sizeof(uint32_t));
    for (size_t i = 0; i < p->words[MICRO_A]; i++)
        p->arrays[MICRO_OUT][p->arrays[MICRO_A][i] & (p->size - 1)]++;
}

const microkernel micro_histogram = {
    .name = "histogram",
    .kind = MICRO_ORDINARY,
    .log_gpu_tasks = 22,
    .log_cpu_tasks = 12,
    .shape = shape_keys,
    .arrange = count_keys,
};

/* The matrix product */

enum {
    DEPTH = 256
};

static void shape_product(micro_problem *p)
{
    p->size = p->cpu ? 256 : 4096;
    p->words[MICRO_OUT] = p->tasks * (p->cpu ? 4 * 16 : 8 * 4);
    p->words[MICRO_A] = p->words[MICRO_OUT] / p->size * DEPTH;
    p->words[MICRO_B] = (size_t)p->size * DEPTH;
}

static uint32_t multiply_packed(const micro_problem *p, size_t index)
{
    const size_t high = p->cpu ? 4 : 8, wide = p->cpu ? 16 : 128;
    const size_t row = index / p->size, column = index % p->size;
    const size_t left = row / high * high * DEPTH + row % high;
    const size_t right = column / wide * wide * DEPTH + column % wide;
    float sum = 0;
    for (size_t k = 0; k < DEPTH; k++)
        sum += micro_float_at(p, MICRO_A, left + k * high) *
               micro_float_at(p, MICRO_B, right + k * wide);
    return micro_bits_of(sum);
}

const microkernel micro_matmul = {
    .name = "matmul",
    .kind = MICRO_ORDINARY,
    .log_gpu_tasks = 19,
    .log_cpu_tasks = 12,
    .shape = shape_product,
    .floats = true,
    .expect = multiply_packed,
};

/* The transpose. On a CPU neither side is a power of two, which would thrash the cache's sets. */

static size_t columns(const micro_problem *p)
{
    return p->cpu ? 1056 : 8192;
}

static void shape_transpose(micro_problem *p)
{
    const size_t tile_side = 32, tasks_a_tile = p->cpu ? 1 : 32, across = columns(p) / tile_side;
    const size_t down = p->tasks / tasks_a_tile / across | p->cpu;
    p->size = (uint32_t)(down * tile_side);
    p->tasks = down * across * tasks_a_tile;
    p->words[MICRO_A] = p->words[MICRO_OUT] = p->size * columns(p);
}

static uint32_t transposed(const micro_problem *p, size_t index)
{
    return p->arrays[MICRO_A][index % p->size * columns(p) + index / p->size];
}

const microkernel micro_transpose = {
    .name = "transpose",
    .kind = MICRO_HELD_OUT,
    .log_gpu_tasks = 22,
    .log_cpu_tasks = 11,
    .shape = shape_transpose,
    .expect = transposed,
};

/* The hash table: five eighths full, and about as many of the queries are present. */

static const uint32_t multiplier = 0x9e3779b1U, its_inverse = 0x0e8b2f51U;

static void shape_table(micro_problem *p)
{
    const size_t overflow = 1024;
    while ((size_t)1 << p->size < p->tasks * (p->cpu ? 64 : 4))
        p->size++;
    p->words[MICRO_A] = ((size_t)1 << p->size) + overflow;
    p->words[MICRO_B] = p->tasks;
}

/* Keys are made from their hashes in order, so that building the table misses no cache. */
static void arrange_table(micro_problem *p)
{
    uint32_t *table = p->arrays[MICRO_A], *queries = p->arrays[MICRO_B];
    const size_t slots = (size_t)1 << p->size, end = p->words[MICRO_A] - 1;
    memset(table, 0, p->words[MICRO_A] * sizeof *table);
    for (size_t home = 0, free_slot = 0; home < slots; home++) {
        const uint64_t dice = nsd_mix(home);
        const uint32_t keys = (uint32_t)__builtin_popcountll(dice & dice >> 5 & dice >> 10 & 31);
        free_slot = nsd_max(free_slot, home);
        for (uint32_t key = 1; key <= keys && free_slot < end; key++)
            table[free_slot++] = ((uint32_t)home << (32 - p->size) | key) * its_inverse;
    }
    for (size_t i = 0; i < p->tasks; i++) {
        const uint32_t present = table[queries[i] & (slots - 1)];
        queries[i] = present ? present : queries[i] | 1;
    }
}

static uint32_t look_up(const micro_problem *p, size_t query)
{
    const uint32_t key = p->arrays[MICRO_B][query], *table = p->arrays[MICRO_A];
    for (uint32_t slot = key * multiplier >> (32 - p->size); table[slot] != 0; slot++)
        if (table[slot] == key)
            return slot + 1;
    return 0;
}

const microkernel micro_hash_probe = {
    .name = "hash-probe",
    .kind = MICRO_HELD_OUT,
    .log_gpu_tasks = 24,
    .log_cpu_tasks = 16,
    .shape = shape_table,
    .arrange = arrange_table,
    .expect = look_up,
};
