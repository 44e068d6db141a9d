/* Random chains of commands on fine-grained SVM, against the same steps on plain arrays. */
#include "host/runtime/system.h"
#include "tests/layer/svm_support.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARRAYS = 3,
    QUEUES = 3,
    CHAINS = 120,
    MAX_STEPS = 8
};

typedef enum {
    LAUNCH,
    COPY,
    FILL,
    THROUGH_BUFFER,
    MIGRATE,
    MAP,
    KINDS
} step_kind;

typedef struct {
    step_kind kind;
    cl_uint value;
    size_t queue, array, other, at, other_at, count;
} step;

static struct {
    uint64_t seed;
    cl_uint *arrays[ARRAYS];
    cl_uint model[ARRAYS][WORDS];
    cl_command_queue queues[QUEUES];
    cl_mem buffer;
} world;

static size_t below(size_t limit)
{
    return nsd_mix(world.seed++) % limit;
}

static step random_step(void)
{
    step next = {.kind = (step_kind)below(KINDS)};
    next.queue = below(QUEUES);
    next.array = below(ARRAYS);
    next.other = (next.array + 1 + below(ARRAYS - 1)) % ARRAYS;
    next.count = 1 + below(below(2) ? WORDS : 100);
    next.at = below(WORDS - next.count + 1);
    next.other_at = below(WORDS - next.count + 1);
    next.value = (cl_uint)below(UINT32_MAX);
    return next;
}

static void apply_to_model(const step *next)
{
    cl_uint *to = world.model[next->array] + next->at;
    if (next->kind == COPY || next->kind == THROUGH_BUFFER)
        memcpy(to, world.model[next->other] + next->other_at, next->count * sizeof *to);
    for (size_t i = 0; i < next->count && next->kind == LAUNCH; i++)
        to[i] = advanced(to[i], next->value);
    for (size_t i = 0; i < next->count && next->kind == FILL; i++)
        to[i] = next->value;
}

/* Enqueues a step after `after`, which may be NULL, and returns its event. */
static cl_event enqueue(const step *next, cl_event after)
{
    cl_command_queue queue = world.queues[next->queue];
    cl_uint *to = world.arrays[next->array] + next->at;
    const cl_uint *from = world.arrays[next->other] + next->other_at;
    const size_t bytes = next->count * sizeof *to;
    const cl_uint waits = after != NULL;
    const cl_event *list = after ? &after : NULL;
    cl_event half = NULL, done;
    if (next->kind == LAUNCH) {
        launch_advance(&cl, queue, to, next->count, next->value, after, &done);
    } else if (next->kind == COPY) {
        assert_cl(clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, bytes, waits, list, &done));
    } else if (next->kind == FILL) {
        assert_cl(
            clEnqueueSVMMemFill(queue, to, &next->value, sizeof *to, bytes, waits, list, &done));
    } else if (next->kind == THROUGH_BUFFER) {
        assert_cl(clEnqueueWriteBuffer(queue, world.buffer, CL_FALSE, 0, bytes, from, waits, list,
                                       &half));
        assert_cl(
            clEnqueueReadBuffer(queue, world.buffer, CL_FALSE, 0, bytes, to, 1, &half, &done));
    } else if (next->kind == MIGRATE) {
        assert_cl(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){to}, &bytes,
                                         next->value % 2 ? CL_MIGRATE_MEM_OBJECT_HOST : 0, waits,
                                         list, &done));
    } else {
        assert_cl(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, to, bytes, waits, list, &half));
        assert_cl(clEnqueueSVMUnmap(queue, to, 1, &half, &done));
    }
    assert_cl(clFlush(queue));
    assert_cl(half ? clReleaseEvent(half) : CL_SUCCESS);
    assert_cl(after ? clReleaseEvent(after) : CL_SUCCESS);
    return done;
}

static void write_on_host(void)
{
    const step next = random_step();
    for (size_t i = next.at; i < next.at + next.count; i++) {
        world.arrays[next.array][i] += next.value;
        world.model[next.array][i] += next.value;
    }
}

static void compare(size_t array)
{
    for (size_t i = 0; i < WORDS; i++)
        assert_that(world.arrays[array][i] == world.model[array][i],
                    "word %zu of array %zu differs before seed %llu", i, array,
                    (unsigned long long)world.seed);
}

/* Half of the chains start with a user event, and the host writes after it has enqueued them. */
static void run_chain(void)
{
    step steps[MAX_STEPS];
    const size_t count = 1 + below(MAX_STEPS);
    cl_event start = below(2) ? create_user_event() : NULL, last = start;
    assert_cl(start ? clRetainEvent(start) : CL_SUCCESS);
    for (size_t i = 0; i < count; i++) {
        steps[i] = random_step();
        last = enqueue(&steps[i], last);
    }
    if (start) {
        write_on_host();
        assert_cl(clSetUserEventStatus(start, CL_COMPLETE));
        assert_cl(clReleaseEvent(start));
    }
    for (size_t i = 0; i < count; i++)
        apply_to_model(&steps[i]);
    assert_cl(clWaitForEvents(1, &last));
    assert_cl(clReleaseEvent(last));
    if (below(2))
        write_on_host();
    if (below(2))
        compare(below(ARRAYS));
}

static void run_chains(uint64_t seed)
{
    world.seed = seed;
    world.buffer = clCreateBuffer(cl.context, 0, BYTES, NULL, NULL);
    for (size_t i = 0; i < ARRAYS; i++) {
        world.arrays[i] = allocate_words(&cl, (cl_uint)below(UINT32_MAX));
        memcpy(world.model[i], world.arrays[i], BYTES);
    }
    for (size_t i = 0; i < QUEUES; i++) {
        world.queues[i] = create_queue(&cl, i ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        if (!world.queues[i])
            world.queues[i] = create_queue(&cl, 0);
    }
    for (int i = 0; i < CHAINS; i++)
        run_chain();
    for (size_t i = 0; i < ARRAYS; i++) {
        compare(i);
        clSVMFree(cl.context, world.arrays[i]);
    }
    for (size_t i = 0; i < QUEUES; i++)
        assert_cl(clReleaseCommandQueue(world.queues[i]));
    assert_cl(clReleaseMemObject(world.buffer));
}

static void chains_match_the_model(void **state)
{
    (void)state;
    run_chains(1ULL << 32);
}

static void chains_match_the_model_on_demand(void **state)
{
    (void)state;
    setenv("NEARSIDE_SVM_ON_DEMAND", "1", 1);
    run_chains(2ULL << 32);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_match_the_model),
        cmocka_unit_test(chains_match_the_model_on_demand),
    };
    return run_svm_tests(tests, NSD_COUNT_OF(tests), argv);
}
