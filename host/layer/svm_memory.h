/* The SVM stage's allocations, and the devices on which it makes them. */
#ifndef NSD_LAYER_SVM_MEMORY_H
#define NSD_LAYER_SVM_MEMORY_H

#include "host/layer/stage.h"

#include <stdatomic.h>

/* The stage's files share one table. */
extern cl_icd_dispatch nsd_svm_below;
#define below nsd_svm_below

typedef struct nsd_svm_context nsd_svm_context;

typedef struct nsd_svm_block {
    char *start;
    size_t bytes;
    char *alias;    /* the host's copy, for the driver's own copies */
    bool read_only; /* for kernels */
    nsd_svm_context *context;
    atomic_uint references;

    /* These belong to svm_commands.c. A block is away once a command has used it on the device. */
    bool is_away, is_freed;
    struct nsd_svm_block *next_away;
} nsd_svm_block;

/* Set by the first allocation. Until then the stage only passes calls on. */
extern atomic_bool nsd_svm_in_use;

bool nsd_svm_is_emulated_on(cl_device_id device);

/* Whether the stage, rather than the driver, answers for fine-grained SVM in this context. */
bool nsd_svm_is_emulated_in(cl_context context);

/* As clSVMAlloc(). The pages start on the host. The summary says why an allocation failed. */
void *nsd_svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment);

/* Each returns a reference, or NULL. The first takes any pointer into a block or to its end. The
 * second takes only a block's start, and the block can then no longer be found. */
nsd_svm_block *nsd_svm_find(const void *pointer);
nsd_svm_block *nsd_svm_remove(const void *start);

/* The last reference frees the memory. */
void nsd_svm_release(nsd_svm_block *block);

/* Call when the program releases a context. The stage lets go of it once it has no blocks. */
void nsd_svm_leave_context(cl_context context);

#endif
