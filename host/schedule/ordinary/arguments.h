/* A record of a kernel's arguments. OpenCL cannot read them back, and a rewritten form of the
 * kernel needs the same ones. */
#ifndef NSD_SCHEDULE_ORDINARY_ARGUMENTS_H
#define NSD_SCHEDULE_ORDINARY_ARGUMENTS_H

#include <nearside/device.h>

typedef enum {
    NSD_PLAIN_ARGUMENT,
    NSD_SVM_ARGUMENT, /* the value is the pointer */
    NSD_EXEC_INFO     /* the index is the key of clSetKernelExecInfo() */
} nsd_argument_kind;

/* It starts as {0}. */
typedef struct {
    struct nsd_argument *entries;
    unsigned count;
    bool incomplete; /* one could not be recorded */
} nsd_arguments;

void nsd_arguments_note(nsd_arguments *arguments, nsd_argument_kind kind, cl_uint index,
                        size_t bytes, const void *value);
void nsd_arguments_copy(const nsd_arguments *from, nsd_arguments *to);
void nsd_arguments_clear(nsd_arguments *arguments);

/* A hash of those that cannot be handles or addresses, which differ from run to run. */
uint64_t nsd_arguments_hash(const nsd_arguments *arguments);

/* Bit i % 64 is set if argument i is an SVM pointer. */
uint64_t nsd_arguments_svm_mask(const nsd_arguments *arguments);

/* Gives them to `kernel`, and fails unless they are all of its first `count`. */
nsd_status nsd_arguments_apply(const nsd_arguments *arguments, cl_uint count, cl_kernel kernel);

#endif
