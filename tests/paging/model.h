/* One kernel that does what a list of operations says, and the host's model of the same. */
#ifndef NSD_TESTS_PAGING_MODEL_H
#define NSD_TESTS_PAGING_MODEL_H

#include "tests/support/support.h"

#include <nearside/paging.h>

enum {
    RANGE_WORDS = 160
};

/* A task does one operation on words of the array. */
typedef enum {
    OP_READ,       /* answer = words[index] */
    OP_WRITE,      /* words[index] = value */
    OP_WRITE_BYTE, /* the second byte of words[index] = value */
    OP_ADD,        /* words[index] += value, atomically */
    OP_ADD_FLOAT,  /* the same, as floats */
    OP_SUM_SPAN,   /* answer = the sum of `value` words from index, through a cursor */
    OP_COUNT_UP,   /* adds 1 to each of `value` words from index: a step and a side effect each */
    OP_READ_PAIR,  /* answer = words[index] + words[value], in one step */
    OP_HOLD_AND_READ, /* the same, keeping the first page pinned while it waits for the second */
    OP_CHASE, /* answer = the last of `value` words, each of which places the next, in one step */
    OP_AWAIT, /* stalls until words[index] == value */
    OP_READ_AND_SIGNAL, /* answer = words[index], and words[0] += 1 */
    OP_READ_TRIPLE,     /* answer = words[3 * index], from an element that may straddle pages */
    /* Ranges of `value` words from index, up to RANGE_WORDS, each in one step. */
    OP_SUM_RANGE,   /* answer = the sum of word i times i + 1 */
    OP_ADD_RANGE,   /* adds i + 1 to word i */
    OP_WRITE_RANGE, /* each word becomes its index times `factor` */
    OP_MIN          /* words[index] = the lesser of itself and value */
} operation_kind;

typedef struct {
    cl_ulong index;
    cl_uint kind, value, answer, factor;
} operation;

/* Its kernel "operate" takes the array and a buffer of operations. */
extern const char operations_source[];

/* Runs the job, whose array is set. */
typedef nsd_status (*job_runner)(void *context, nsd_job *job, uint64_t count);

typedef struct {
    nsd_device *device;
    nsd_job *job;
    job_runner run;
    void *context;
} job_driver;

/* Fills in the answers. */
nsd_status operate(const job_driver *with, operation *operations, size_t count);

/* Runs one round of seeded operations, whose order cannot matter, on the device and on `words`, and
 * asserts that the answers agree. */
void operate_at_random(const job_driver *with, uint64_t seed, uint32_t *words, size_t word_count,
                       size_t count);

/* Word `index` of test data. */
uint32_t pattern_at(uint64_t index);
uint32_t *pattern_of(size_t bytes);

#endif
