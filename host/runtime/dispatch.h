/* Routes the library's OpenCL calls through a dispatch table, so that a layer can use the library
 * without re-entering itself. A function that the library starts to use needs a line here and an
 * entry in NSD_OPENCL_FUNCTIONS, and if it returns no cl_int, a line in enter_child() of
 * dispatch.c. CLBlast is not routed: it always calls the loader. */
#ifndef NSD_RUNTIME_DISPATCH_H
#define NSD_RUNTIME_DISPATCH_H

#include <nearside/device.h>

#include <CL/cl_icd.h>

/* The table in use. At first it holds the loader's entry points. */
extern const cl_icd_dispatch *nsd_dispatch;

/* Sends all later calls to `table`, which must stay valid; NULL means the loader. No other thread
 * may be inside the library. */
void nsd_use_dispatch(const cl_icd_dispatch *table);

/* What every call returns in the forked child of a process that had started OpenCL. */
#define NSD_CL_FORKED (-9000)

/* Notes that this process uses OpenCL, and returns CL_SUCCESS or NSD_CL_FORKED. Call it before
 * waiting for a lock or a thread, which a forked child may never get. */
cl_int nsd_enter_opencl(void);

// clang-format off
#define NSD_OPENCL_FUNCTIONS(X) \
    X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) \
    X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) \
    X(clCreateSubDevices) X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) \
    X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) X(clEnqueueMarkerWithWaitList) \
    X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueSVMMap) X(clEnqueueSVMMemFill) \
    X(clEnqueueSVMMemcpy) X(clEnqueueSVMUnmap) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) \
    X(clFinish) X(clFlush) X(clGetCommandQueueInfo) X(clGetContextInfo) X(clGetDeviceIDs) \
    X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) \
    X(clGetExtensionFunctionAddressForPlatform) X(clGetKernelArgInfo) X(clGetKernelInfo) \
    X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) \
    X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clReleaseCommandQueue) X(clReleaseContext) \
    X(clReleaseDevice) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject) \
    X(clReleaseProgram) X(clRetainCommandQueue) X(clRetainContext) X(clRetainDevice) \
    X(clRetainEvent) X(clRetainKernel) X(clRetainProgram) X(clSVMAlloc) X(clSVMFree) \
    X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) \
    X(clSetMemObjectDestructorCallback) X(clWaitForEvents)
// clang-format on

#define clBuildProgram(...) nsd_dispatch->clBuildProgram(__VA_ARGS__)
#define clCreateBuffer(...) nsd_dispatch->clCreateBuffer(__VA_ARGS__)
#define clCreateCommandQueue(...) nsd_dispatch->clCreateCommandQueue(__VA_ARGS__)
#define clCreateContext(...) nsd_dispatch->clCreateContext(__VA_ARGS__)
#define clCreateKernel(...) nsd_dispatch->clCreateKernel(__VA_ARGS__)
#define clCreateProgramWithBinary(...) nsd_dispatch->clCreateProgramWithBinary(__VA_ARGS__)
#define clCreateProgramWithSource(...) nsd_dispatch->clCreateProgramWithSource(__VA_ARGS__)
#define clCreateSubDevices(...) nsd_dispatch->clCreateSubDevices(__VA_ARGS__)
#define clEnqueueBarrierWithWaitList(...) nsd_dispatch->clEnqueueBarrierWithWaitList(__VA_ARGS__)
#define clEnqueueCopyBuffer(...) nsd_dispatch->clEnqueueCopyBuffer(__VA_ARGS__)
#define clEnqueueFillBuffer(...) nsd_dispatch->clEnqueueFillBuffer(__VA_ARGS__)
#define clEnqueueMapBuffer(...) nsd_dispatch->clEnqueueMapBuffer(__VA_ARGS__)
#define clEnqueueMarkerWithWaitList(...) nsd_dispatch->clEnqueueMarkerWithWaitList(__VA_ARGS__)
#define clEnqueueNDRangeKernel(...) nsd_dispatch->clEnqueueNDRangeKernel(__VA_ARGS__)
#define clEnqueueReadBuffer(...) nsd_dispatch->clEnqueueReadBuffer(__VA_ARGS__)
#define clEnqueueSVMMap(...) nsd_dispatch->clEnqueueSVMMap(__VA_ARGS__)
#define clEnqueueSVMMemFill(...) nsd_dispatch->clEnqueueSVMMemFill(__VA_ARGS__)
#define clEnqueueSVMMemcpy(...) nsd_dispatch->clEnqueueSVMMemcpy(__VA_ARGS__)
#define clEnqueueSVMUnmap(...) nsd_dispatch->clEnqueueSVMUnmap(__VA_ARGS__)
#define clEnqueueUnmapMemObject(...) nsd_dispatch->clEnqueueUnmapMemObject(__VA_ARGS__)
#define clEnqueueWriteBuffer(...) nsd_dispatch->clEnqueueWriteBuffer(__VA_ARGS__)
#define clFinish(...) nsd_dispatch->clFinish(__VA_ARGS__)
#define clFlush(...) nsd_dispatch->clFlush(__VA_ARGS__)
#define clGetCommandQueueInfo(...) nsd_dispatch->clGetCommandQueueInfo(__VA_ARGS__)
#define clGetContextInfo(...) nsd_dispatch->clGetContextInfo(__VA_ARGS__)
#define clGetDeviceIDs(...) nsd_dispatch->clGetDeviceIDs(__VA_ARGS__)
#define clGetDeviceInfo(...) nsd_dispatch->clGetDeviceInfo(__VA_ARGS__)
#define clGetEventInfo(...) nsd_dispatch->clGetEventInfo(__VA_ARGS__)
#define clGetEventProfilingInfo(...) nsd_dispatch->clGetEventProfilingInfo(__VA_ARGS__)
#define clGetExtensionFunctionAddressForPlatform(...)                                              \
    nsd_dispatch->clGetExtensionFunctionAddressForPlatform(__VA_ARGS__)
#define clGetKernelArgInfo(...) nsd_dispatch->clGetKernelArgInfo(__VA_ARGS__)
#define clGetKernelInfo(...) nsd_dispatch->clGetKernelInfo(__VA_ARGS__)
#define clGetKernelWorkGroupInfo(...) nsd_dispatch->clGetKernelWorkGroupInfo(__VA_ARGS__)
#define clGetMemObjectInfo(...) nsd_dispatch->clGetMemObjectInfo(__VA_ARGS__)
#define clGetPlatformIDs(...) nsd_dispatch->clGetPlatformIDs(__VA_ARGS__)
#define clGetPlatformInfo(...) nsd_dispatch->clGetPlatformInfo(__VA_ARGS__)
#define clGetProgramBuildInfo(...) nsd_dispatch->clGetProgramBuildInfo(__VA_ARGS__)
#define clGetProgramInfo(...) nsd_dispatch->clGetProgramInfo(__VA_ARGS__)
#define clReleaseCommandQueue(...) nsd_dispatch->clReleaseCommandQueue(__VA_ARGS__)
#define clReleaseContext(...) nsd_dispatch->clReleaseContext(__VA_ARGS__)
#define clReleaseDevice(...) nsd_dispatch->clReleaseDevice(__VA_ARGS__)
#define clReleaseEvent(...) nsd_dispatch->clReleaseEvent(__VA_ARGS__)
#define clReleaseKernel(...) nsd_dispatch->clReleaseKernel(__VA_ARGS__)
#define clReleaseMemObject(...) nsd_dispatch->clReleaseMemObject(__VA_ARGS__)
#define clReleaseProgram(...) nsd_dispatch->clReleaseProgram(__VA_ARGS__)
#define clRetainCommandQueue(...) nsd_dispatch->clRetainCommandQueue(__VA_ARGS__)
#define clRetainContext(...) nsd_dispatch->clRetainContext(__VA_ARGS__)
#define clRetainDevice(...) nsd_dispatch->clRetainDevice(__VA_ARGS__)
#define clRetainEvent(...) nsd_dispatch->clRetainEvent(__VA_ARGS__)
#define clRetainKernel(...) nsd_dispatch->clRetainKernel(__VA_ARGS__)
#define clRetainProgram(...) nsd_dispatch->clRetainProgram(__VA_ARGS__)
#define clSVMAlloc(...) nsd_dispatch->clSVMAlloc(__VA_ARGS__)
#define clSVMFree(...) nsd_dispatch->clSVMFree(__VA_ARGS__)
#define clSetKernelArg(...) nsd_dispatch->clSetKernelArg(__VA_ARGS__)
#define clSetKernelArgSVMPointer(...) nsd_dispatch->clSetKernelArgSVMPointer(__VA_ARGS__)
#define clSetKernelExecInfo(...) nsd_dispatch->clSetKernelExecInfo(__VA_ARGS__)
#define clSetMemObjectDestructorCallback(...)                                                      \
    nsd_dispatch->clSetMemObjectDestructorCallback(__VA_ARGS__)
#define clWaitForEvents(...) nsd_dispatch->clWaitForEvents(__VA_ARGS__)

#endif
