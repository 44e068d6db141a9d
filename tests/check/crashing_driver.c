/* Preloaded, this ends the process at the kernel that CRASH_AT names, by CRASH_SIGNAL. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    const char *fatal = getenv("CRASH_AT"), *number = getenv("CRASH_SIGNAL");
    if (fatal && number && strcmp(kernel_name, fatal) == 0)
        raise((int)strtol(number, NULL, 10));
    cl_kernel (*real)(cl_program, const char *, cl_int *);
    *(void **)&real = dlsym(RTLD_NEXT, "clCreateKernel");
    return real(program, kernel_name, errcode_ret);
}
