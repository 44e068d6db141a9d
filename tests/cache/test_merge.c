/* Requests move the same bytes whether they are merged, bounced or left alone. */
#include "host/runtime/system.h"
#include "io/cache/merge.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_BYTES = 3 * NSD_MERGE_BUFFER_BYTES,
    BLOCK = NSD_MAX_BLOCK_BYTES
};

static char buffer[NSD_MERGE_BUFFER_BYTES], model[FILE_BYTES], memory[FILE_BYTES];
static uint64_t draws;
static int descriptor;

static size_t draw(size_t limit)
{
    return nsd_mix(draws++) % limit;
}

static void scramble(char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i += 64)
        bytes[i] = (char)(1 + draw(100));
}

static nsd_request request_at(size_t offset, size_t bytes, bool writes, bool scattered)
{
    return (nsd_request){.descriptor = descriptor,
                         .writes = writes,
                         .queues = true,
                         .scattered = scattered,
                         .offset = offset,
                         .memory = memory + offset,
                         .bytes = bytes,
                         .max_gap = writes ? 0 : NSD_REQUEST_BYTES};
}

/* They do not overlap, and range from one block to the whole buffer. */
static size_t draw_requests(nsd_request *requests)
{
    size_t count = 0;
    for (size_t offset = 0; offset < FILE_BYTES && count < NSD_MAX_REQUESTS; count++) {
        const size_t bytes =
            nsd_min((size_t)NSD_MERGE_BUFFER_BYTES >> draw(11), FILE_BYTES - offset);
        requests[count] = request_at(offset, bytes, draw(2), draw(4) > 0);
        offset += bytes + draw(3) * BLOCK;
    }
    return count;
}

static void seeded_batches_follow_a_model(void **state)
{
    for (unsigned round = 0; round < 30; round++) {
        nsd_request requests[NSD_MAX_REQUESTS];
        const size_t count = draw_requests(requests);
        scramble(memory, FILE_BYTES);
        for (const nsd_request *request = requests; request < requests + count; request++)
            if (request->writes)
                memcpy(model + request->offset, request->memory, request->bytes);
        nsd_perform_merged(round % 2 ? *state : NULL, buffer, requests, count);
        for (const nsd_request *request = requests; request < requests + count; request++) {
            assert_int_equal(request->error, 0);
            assert_true(memcmp(request->memory, model + request->offset, request->bytes) == 0);
        }
        assert_int_equal(pread(descriptor, memory, FILE_BYTES, 0), FILE_BYTES);
        assert_true(memcmp(memory, model, FILE_BYTES) == 0);
    }
}

static bool read_uses_buffer(size_t bytes, bool scattered)
{
    nsd_request request = request_at(0, bytes, false, scattered);
    buffer[0] = 0;
    nsd_perform_merged(NULL, buffer, &request, 1);
    return buffer[0] == model[0];
}

static void only_large_requests_on_scattered_memory_bounce(void **state)
{
    (void)state;
    assert_true(read_uses_buffer(1 << 20, true));
    assert_false(read_uses_buffer(1 << 20, false));
    assert_false(read_uses_buffer(BLOCK, true));
}

static void a_bounced_request_gets_its_error(void **state)
{
    nsd_request request = request_at(FILE_BYTES - (1 << 20), 1 << 20, false, true);
    request.offset += BLOCK;
    nsd_perform_merged(*state, buffer, &request, 1);
    assert_int_equal(request.error, NSD_FILE_ENDED);
}

static int set_up(void **state)
{
    *state = nsd_ring_create();
    descriptor = open(scratch_path("bytes").chars, O_RDWR | O_CREAT, 0600);
    scramble(model, FILE_BYTES);
    return pwrite(descriptor, model, FILE_BYTES, 0) != FILE_BYTES;
}

static int tear_down(void **state)
{
    nsd_ring_destroy(*state);
    return close(descriptor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_batches_follow_a_model),
        cmocka_unit_test(only_large_requests_on_scattered_memory_bounce),
        cmocka_unit_test(a_bounced_request_gets_its_error)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
