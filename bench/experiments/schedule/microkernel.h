/* The kernels of cl/bench/schedule/, each with its inputs and its reference on the host. */
#ifndef NSD_EXPERIMENTS_MICROKERNEL_H
#define NSD_EXPERIMENTS_MICROKERNEL_H

#include "host/runtime/system.h"

#include <nearside/schedule.h>

#include <string.h>

enum {
    MICRO_A,
    MICRO_B,
    MICRO_C,
    MICRO_OUT,
    MICRO_ARRAYS
};

/* One kernel's problem. All arrays are of 32-bit words. */
typedef struct {
    bool cpu;
    size_t tasks;
    uint32_t size; /* the kernel's last argument */
    size_t words[MICRO_ARRAYS];
    uint32_t *arrays[MICRO_ARRAYS];
} micro_problem;

static inline float micro_float_at(const micro_problem *p, unsigned array, size_t index)
{
    float value;
    memcpy(&value, &p->arrays[array][index], sizeof value);
    return value;
}

static inline uint32_t micro_bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

typedef struct {
    const char *name; /* of its source file, with dashes for underscores */
    enum {
        MICRO_BUILT, /* to favour some policy */
        MICRO_ORDINARY,
        MICRO_HELD_OUT /* ordinary, and kept from the predictor's fit */
    } kind;
    unsigned log_gpu_tasks;
    unsigned log_cpu_tasks; /* for two cores */
    size_t state_bytes;     /* if it stalls */
    /* Sets `size` and `words` from `tasks`. The output has a word a task unless it says otherwise.
     */
    void (*shape)(micro_problem *p);
    bool floats;                       /* inputs are small integers as floats, not random bits */
    void (*arrange)(micro_problem *p); /* optional: gives the inputs structure */
    /* A word of the output. Without it, `arrange` computes them all. */
    uint32_t (*expect)(const micro_problem *p, size_t index);
} microkernel;

enum {
    MICROKERNELS = 13
};

extern const microkernel micro_private_table, micro_private_rows, micro_shared_lines,
    micro_pointer_chase, micro_mixed_phases, micro_stalled_gather;
extern const microkernel micro_spmv, micro_kmeans, micro_stencil, micro_histogram, micro_matmul,
    micro_transpose, micro_hash_probe;
extern const microkernel *const microkernels[MICROKERNELS];

/* A microkernel that is set up on a device. */
typedef struct {
    nsd_device *device;
    const microkernel *kernel;
    size_t tasks;
    uint32_t size;
    nsd_buffer *arrays[MICRO_ARRAYS], *expected, *wrong;
    cl_kernel compare;
} micro_case;

/* After a failure the case must still be destroyed. */
nsd_status micro_create(nsd_device *device, const microkernel *kernel, bool small,
                        micro_case *made);
void micro_destroy(micro_case *test);

/* A job over the case's arrays. `window_cycles` may be 0. */
nsd_status micro_create_job(const micro_case *test, const nsd_comm *comm, unsigned window_cycles,
                            nsd_job **job);

/* The output must be cleared before the one run that is checked. */
nsd_status micro_clear(const micro_case *test);
nsd_status micro_check(const micro_case *test);

#endif
