/* Which call fails next. */
#include "tests/shim/inside.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STACKS = 4096,
    MAX_STACK_DEPTH = 48
};

typedef struct {
    uint64_t hash;
    unsigned seen;   /* in this run */
    unsigned failed; /* in the sweep */
} call_stack;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sweep {
    call_stack stacks[MAX_STACKS];
    size_t stack_count;
    shim_plan plan;
    bool running;
    const char *failed_call;
} sweep;

void shim_begin_sweep(shim_plan plan)
{
    pthread_mutex_lock(&lock);
    sweep = (struct sweep){.plan = plan};
    pthread_mutex_unlock(&lock);
}

void shim_begin_run(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < sweep.stack_count; i++)
        sweep.stacks[i].seen = 0;
    sweep.failed_call = NULL;
    sweep.running = true;
    pthread_mutex_unlock(&lock);
}

const char *shim_end_run(void)
{
    pthread_mutex_lock(&lock);
    sweep.running = false;
    const char *call = sweep.failed_call;
    pthread_mutex_unlock(&lock);
    return call;
}

static call_stack *current_stack(void)
{
    void *frames[MAX_STACK_DEPTH];
    uint64_t hash = 0;
    for (int i = backtrace(frames, MAX_STACK_DEPTH); i-- > 0;)
        hash = (hash ^ (uintptr_t)frames[i]) * UINT64_C(0x100000001b3);
    for (size_t i = 0; i < sweep.stack_count; i++)
        if (sweep.stacks[i].hash == hash)
            return &sweep.stacks[i];
    if (sweep.stack_count == MAX_STACKS)
        abort();
    sweep.stacks[sweep.stack_count] = (call_stack){.hash = hash};
    return &sweep.stacks[sweep.stack_count++];
}

static bool has_its_turn(const char *call)
{
    if (sweep.failed_call)
        return sweep.plan.lasting;
    if (sweep.plan.spared && strcmp(call, sweep.plan.spared) == 0)
        return false;
    call_stack *stack = current_stack();
    if (stack->seen++ != stack->failed || stack->failed == sweep.plan.repeats)
        return false;
    stack->failed++;
    sweep.failed_call = call;
    return true;
}

bool shim_fails(const char *call)
{
    pthread_mutex_lock(&lock);
    const bool fails = sweep.running && has_its_turn(call);
    pthread_mutex_unlock(&lock);
    return fails;
}
