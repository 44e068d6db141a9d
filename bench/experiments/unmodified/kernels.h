/* The kernels of cl/bench/unmodified.cl, each with its usual launch, inputs and reference. */
#ifndef NSD_EXPERIMENTS_UNMODIFIED_KERNELS_H
#define NSD_EXPERIMENTS_UNMODIFIED_KERNELS_H

#include "bench/experiments/harness.h"
#include "bench/experiments/schedule/microkernel.h"
#include "host/runtime/commands.h"

typedef struct {
    microkernel data; /* its name is the kernel's; its size is the range along each axis */
    cl_uint dimensions;
    size_t group[2]; /* zeros leave it to the driver */
} unmodified_kernel;

enum {
    UNMODIFIED_KERNELS = 8,
    UNMODIFIED_BATCH = 10 /* launches from one wait to the next */
};

extern const unmodified_kernel *const unmodified_kernels[UNMODIFIED_KERNELS];
extern const unmodified_kernel unmodified_tiled_matmul;

/* A kernel that is set up on a device, with its arguments set. It must not be moved. */
typedef struct {
    micro_case test;
    cl_kernel kernel;
    nsd_ndrange range;
    const size_t *group; /* as clEnqueueNDRangeKernel() takes it */
    cl_mem buffers[MICRO_ARRAYS];
    nsd_arg arguments[MICRO_ARRAYS + 2];
    cl_uint argument_count;
} unmodified_case;

/* Starts from {0}. After a failure the case must still be destroyed. */
nsd_status unmodified_create(const bench_session *session, nsd_device *device,
                             const unmodified_kernel *kernel, unmodified_case *made);
void unmodified_destroy(unmodified_case *test);

/* The launch as given, and the model of the other subjects. `context` begins with the case. */
bench_subject unmodified_subject(const bench_session *session, void *context);

/* The geometric mean of the speed-ups in `rows`, and the lowest. They leave out NULL rows and those
 * that were not measured. Each row names its `kernel`. */
void unmodified_add_mean(bench_session *session, const char *name,
                         json_t *const rows[UNMODIFIED_KERNELS]);
void unmodified_add_worst(bench_session *session, const char *name,
                          json_t *const rows[UNMODIFIED_KERNELS]);

#endif
