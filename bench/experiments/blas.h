/* The CLBlast routines that serve as outside references. They enqueue on the device's own queue,
 * past the library, so neither regions nor traces see their kernels. The first call compiles. */
#ifndef NSD_EXPERIMENTS_BLAS_H
#define NSD_EXPERIMENTS_BLAS_H

#include <nearside/device.h>

/* y += alpha x */
nsd_status blas_saxpy(nsd_device *device, size_t count, float alpha, cl_mem x, cl_mem y);

/* c = a b, for square matrices stored by rows. */
nsd_status blas_sgemm(nsd_device *device, size_t order, cl_mem a, cl_mem b, cl_mem c);

/* c = a b for each of `count` complex square matrices a, with `columns` in b and c. All are stored
 * by columns, one after the other. */
nsd_status blas_batched_cgemm(nsd_device *device, size_t order, size_t columns, size_t count,
                              cl_mem a, cl_mem b, cl_mem c);

#endif
