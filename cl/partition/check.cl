/* The self-check of the task queue. Each work-item adds its place, from 1, to its task's word. */
#include <nearside/partition/tasks.clh>

__kernel void check_tasks(__global uint *words, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task)
        atomic_add(&words[task], (uint)get_local_id(0) + 1);
}
