/* The references that the program holds. */
#include "tests/shim/inside.h"

#include <stdatomic.h>

static atomic_long references[KINDS];

void *shim_counted(shim_kind kind, void *object)
{
    atomic_fetch_add(&references[kind], object != NULL);
    return object;
}

void shim_uncount(shim_kind kind)
{
    atomic_fetch_sub(&references[kind], 1);
}

const char *shim_unbalanced(void)
{
    static const char *const names[KINDS] = {"contexts", "queues",  "buffers", "SVM blocks",
                                             "programs", "kernels", "events"};
    for (size_t kind = 0; kind < KINDS; kind++)
        if (atomic_load(&references[kind]) != 0)
            return names[kind];
    return NULL;
}

#define COUNT_REFERENCES(Name, type, parameter, kind)                                              \
    cl_int clRetain##Name(type parameter)                                                          \
    {                                                                                              \
        return REAL(clRetain##Name)(shim_counted(kind, parameter));                                \
    }                                                                                              \
    cl_int clRelease##Name(type parameter)                                                         \
    {                                                                                              \
        shim_uncount(kind);                                                                        \
        return REAL(clRelease##Name)(parameter);                                                   \
    }

COUNT_REFERENCES(Context, cl_context, context, CONTEXTS)
COUNT_REFERENCES(CommandQueue, cl_command_queue, command_queue, QUEUES)
COUNT_REFERENCES(MemObject, cl_mem, memobj, BUFFERS)
COUNT_REFERENCES(Program, cl_program, program, PROGRAMS)
COUNT_REFERENCES(Kernel, cl_kernel, kernel, KERNELS)
COUNT_REFERENCES(Event, cl_event, event, EVENTS)

void clSVMFree(cl_context context, void *svm_pointer)
{
    shim_uncount(SVM_BLOCKS);
    shim_svm_free(context, svm_pointer);
}
