#include "bench/experiments/blas.h"

#include "host/runtime/clblast.h"

nsd_status blas_saxpy(nsd_device *device, size_t count, float alpha, cl_mem x, cl_mem y)
{
    cl_command_queue queue = nsd_device_queue(device);
    return NSD_CLBLAST(CLBlastSaxpy(count, alpha, x, 0, 1, y, 0, 1, &queue, NULL), "Saxpy");
}

nsd_status blas_sgemm(nsd_device *device, size_t order, cl_mem a, cl_mem b, cl_mem c)
{
    cl_command_queue queue = nsd_device_queue(device);
    return NSD_CLBLAST(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo,
                                    order, order, order, 1, a, 0, order, b, 0, order, 0, c, 0,
                                    order, &queue, NULL),
                       "Sgemm");
}

nsd_status blas_batched_cgemm(nsd_device *device, size_t order, size_t columns, size_t count,
                              cl_mem a, cl_mem b, cl_mem c)
{
    const cl_float2 one = {{1, 0}}, zero = {{0, 0}};
    const size_t stride = order * columns;
    cl_command_queue queue = nsd_device_queue(device);
    return NSD_CLBLAST(CLBlastCgemmStridedBatched(CLBlastLayoutColMajor, CLBlastTransposeNo,
                                                  CLBlastTransposeNo, order, columns, order, one, a,
                                                  0, order, order * order, b, 0, order, stride,
                                                  zero, c, 0, order, stride, count, &queue, NULL),
                       "CgemmStridedBatched");
}
