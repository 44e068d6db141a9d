#include "bench/experiments/blas.h"

#include "host/runtime/error.h"

#include <clblast_c.h>

/* CLBlast passes OpenCL's codes on, and adds its own from -1007 down. */
static nsd_status status_of(CLBlastStatusCode code, const char *routine)
{
    if (code == CLBlastSuccess)
        return NSD_OK;
    const bool own = code <= CLBlastInsufficientMemoryY;
    const bool unfit = code == CLBlastOpenCLBuildProgramFailure ||
                       code == CLBlastInvalidLocalThreadsTotal ||
                       code == CLBlastInvalidLocalThreadsDim;
    NSD_REQUIRE(!own && !unfit, NSD_UNSUPPORTED, "CLBlast cannot run %s on this device (status %d)",
                routine, code);
    return nsd_opencl(code, "run a CLBlast routine");
}

nsd_status blas_saxpy(nsd_device *device, size_t count, float alpha, cl_mem x, cl_mem y)
{
    cl_command_queue queue = nsd_device_queue(device);
    return status_of(CLBlastSaxpy(count, alpha, x, 0, 1, y, 0, 1, &queue, NULL), "Saxpy");
}

nsd_status blas_sgemm(nsd_device *device, size_t order, cl_mem a, cl_mem b, cl_mem c)
{
    cl_command_queue queue = nsd_device_queue(device);
    return status_of(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo,
                                  order, order, order, 1, a, 0, order, b, 0, order, 0, c, 0, order,
                                  &queue, NULL),
                     "Sgemm");
}
