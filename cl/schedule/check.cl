/* The self-check of the scheduler: one kernel for each kind of policy, in one program. A task takes
 * up to four steps, and stalls before those of `open` and above. Two tasks in three also stall once
 * before each step, so that stalls end within a launch too. */
// lint: -DNSD_STATE_BYTES=16
#include <nearside/schedule/step.clh>

typedef struct {
    __global uint *sums;
    uint open;
} task_context;

typedef struct {
    uint number, steps, sum, has_stalled;
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *task, ulong number)
{
    (void)context;
    *task = (task_state){(uint)number, 0, 1, false};
}

NSD_INLINE nsd_step task_step(const task_context *context, task_state *task)
{
    if (task->steps >= context->open)
        return NSD_STALLED;
    task->has_stalled = !task->has_stalled && task->number % 3 != 0;
    if (task->has_stalled)
        return NSD_STALLED;
    task->sum = 3 * task->sum + task->number;
    return task->steps++ == task->number % 4 ? NSD_DONE : NSD_READY;
}

#define NSD_TASK_END(context, task) atomic_add(&(context)->sums[(task)->number], (task)->sum)

#define DEFINE_CHECK(name)                                                                         \
    __kernel void name(__global uint *sums, uint open, NSD_SCHEDULE)                               \
    {                                                                                              \
        const task_context context = {sums, open};                                                 \
        NSD_RUN_TASKS(&context);                                                                   \
    }

#include <nearside/schedule/run.clh>
DEFINE_CHECK(check_plain)

/* As in host/schedule/check.c. */
#define NSD_SLOTS 4
#define NSD_ACTIVE 2

#define nsd_schedule schedule_greedily
#include <nearside/schedule/greedy.clh>
DEFINE_CHECK(check_greedy)

#undef nsd_schedule
#define nsd_schedule schedule_in_turns
#include <nearside/schedule/turns.clh>
DEFINE_CHECK(check_turns)
