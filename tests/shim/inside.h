/* What the shim's files share. */
#ifndef NSD_TESTS_SHIM_INSIDE_H
#define NSD_TESTS_SHIM_INSIDE_H

#include "tests/shim/shim.h"

#include <CL/cl.h>
#include <dlfcn.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

extern shim_limits shim_played;

/* Whether the sweep fails this call. */
bool shim_fails(const char *call);

typedef enum {
    CONTEXTS,
    QUEUES,
    BUFFERS,
    SVM_BLOCKS,
    PROGRAMS,
    KERNELS,
    EVENTS,
    KINDS
} shim_kind;

/* Counts a new reference, unless `object` is NULL, and returns it. */
void *shim_counted(shim_kind kind, void *object);
void shim_uncount(shim_kind kind);

#endif
