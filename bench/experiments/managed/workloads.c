#include "bench/experiments/managed/workloads.h"

#include "host/runtime/system.h"

#include <stdlib.h>

enum {
    FACTOR = 3,
    RANDOM_ROUNDS = 4,
    RANDOM_UPDATES = 32,
    PING_PONG_ROUNDS = 32,
    PING_PONG_WORDS = 1024
};

static void fill_words(uint32_t *words, size_t count, uint32_t seed)
{
    for (size_t i = 0; i < count; i++)
        words[i] = managed_word(i, seed);
}

/* A checksum that depends on the order of the words. */
static uint64_t digest_of(const uint32_t *words, size_t count)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest += (uint64_t)words[i] * (uint32_t)(i + 1);
    return digest;
}

static nsd_status take_to_host(const workspace *space, size_t first, size_t count)
{
    NSD_TRY(workspace_hand_over(space, NSD_HOST, first, count));
    return nsd_device_finish(space->device);
}

static nsd_status sort(const workspace *space, uint32_t seed, uint64_t *digest)
{
    fill_words(space->words, space->count, seed);
    NSD_TRY(workspace_hand_over(space, NSD_DEVICE, 0, space->count));
    for (uint32_t block = 1; (size_t)1 << block <= space->count; block++)
        for (uint32_t distance = block; distance-- > 0;)
            NSD_TRY(workspace_launch(space, ORDER_PAIRS, space->count, block << 8 | distance));
    NSD_TRY(take_to_host(space, 0, space->count));
    *digest = digest_of(space->words, space->count);
    return NSD_OK;
}

static int by_value(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static nsd_status expect_sort(size_t count, uint32_t seed, uint64_t *digest)
{
    uint32_t *words = malloc(count * sizeof *words);
    NSD_REQUIRE_MEMORY(words);
    fill_words(words, count, seed);
    qsort(words, count, sizeof *words, by_value);
    *digest = digest_of(words, count);
    free(words);
    return NSD_OK;
}

/* The host makes the first half, the device makes the second of it, and the host reads both. */
static nsd_status stream(const workspace *space, uint32_t seed, uint64_t *digest)
{
    const size_t half = space->count / 2;
    fill_words(space->words, half, seed);
    NSD_TRY(workspace_hand_over(space, NSD_DEVICE, 0, half));
    NSD_TRY(workspace_launch(space, SCALE, space->count, FACTOR));
    NSD_TRY(take_to_host(space, half, half));
    *digest = digest_of(space->words, space->count);
    return NSD_OK;
}

static nsd_status expect_stream(size_t count, uint32_t seed, uint64_t *digest)
{
    *digest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t word = managed_word(i % (count / 2), seed) * (i < count / 2 ? 1 : FACTOR);
        *digest += (uint64_t)word * (i + 1);
    }
    return NSD_OK;
}

/* Each update of a round falls in its own range of the table, so no two collide. */
static size_t place_of(size_t count, uint32_t seed, size_t round, size_t update)
{
    const size_t stretch = count / RANDOM_UPDATES;
    return update * 13 % RANDOM_UPDATES * stretch +
           nsd_mix((uint64_t)seed << 32 | (round * RANDOM_UPDATES + update)) % stretch;
}

static nsd_status update_some(const workspace *space, uint32_t seed, size_t round, uint64_t *digest)
{
    size_t places[RANDOM_UPDATES];
    for (size_t i = 0; i < RANDOM_UPDATES; i++) {
        places[i] = place_of(space->count, seed, round, i);
        NSD_TRY(workspace_hand_over(space, NSD_HOST, places[i], 1));
    }
    NSD_TRY(nsd_device_finish(space->device));
    for (size_t i = 0; i < RANDOM_UPDATES; i++) {
        *digest += space->words[places[i]]++;
        NSD_TRY(workspace_hand_over(space, NSD_DEVICE, places[i], 1));
    }
    return NSD_OK;
}

/* The device sweeps a table, and between sweeps the host updates a few words of it. Two rounds in a
 * row update the same ones, so the second sees whether the first's reached the device. */
static nsd_status scatter(const workspace *space, uint32_t seed, uint64_t *digest)
{
    *digest = 0;
    NSD_TRY(workspace_launch(space, FILL, space->count, seed));
    for (size_t round = 0; round < RANDOM_ROUNDS; round++) {
        NSD_TRY(workspace_launch(space, ADD, space->count, 1));
        NSD_TRY(update_some(space, seed, round / 2, digest));
    }
    return nsd_device_finish(space->device);
}

static nsd_status expect_scatter(size_t count, uint32_t seed, uint64_t *digest)
{
    *digest = 0;
    for (uint32_t round = 0; round < RANDOM_ROUNDS; round++)
        for (size_t i = 0; i < RANDOM_UPDATES; i++) {
            const size_t place = place_of(count, seed, round / 2, i);
            uint32_t word = managed_word(place, seed) + round + 1;
            for (size_t earlier = 0; earlier < round; earlier++)
                word += place_of(count, seed, earlier / 2, i) == place;
            *digest += word;
        }
    return NSD_OK;
}

/* The host and the device take turns on one word. */
static nsd_status ping_pong(const workspace *space, uint32_t seed, uint64_t *digest)
{
    space->words[0] = seed;
    for (size_t round = 0; round < PING_PONG_ROUNDS; round++) {
        NSD_TRY(workspace_hand_over(space, NSD_DEVICE, 0, 1));
        NSD_TRY(workspace_launch(space, ADD, PING_PONG_WORDS, 1));
        NSD_TRY(take_to_host(space, 0, 1));
        space->words[0] *= FACTOR;
    }
    *digest = space->words[0];
    return NSD_OK;
}

static nsd_status expect_ping_pong(size_t count, uint32_t seed, uint64_t *digest)
{
    (void)count;
    for (size_t round = 0; round < PING_PONG_ROUNDS; round++)
        seed = (seed + 1) * FACTOR;
    *digest = seed;
    return NSD_OK;
}

const workload managed_workloads[WORKLOADS] = {
    {"sort", 10, 17, 21, sort, expect_sort},
    {"streaming", 18, 22, 24, stream, expect_stream},
    {"random", 18, 22, 24, scatter, expect_scatter},
    {"ping-pong", 14, 14, 14, ping_pong, expect_ping_pong},
};
