/* An ordinary OpenCL program, which takes each argument as a step:
 *
 *   launch=N   writes 4096 bytes, launches `bump` N times and `twice` once, reads, checks, prints
 *   sleep=MS   waits
 *   input      waits for the end of its input
 *   fork       forks a child that calls exit()
 *   chdir      moves to /
 *   papi       counts its own time with PAPI
 *   kill, _exit   end it without exit()
 *
 * It takes the first device, or with TENANT_GPU set the first GPU. */
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_PAPI
#include <papi.h>
#endif

enum {
    ITEMS = 1024
};

static const char *source = "kernel void bump(global int *x) { x[get_global_id(0)] += 1; }\n"
                            "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }\n";

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(int code, const char *doing)
{
    if (code == 0)
        return;
    fprintf(stderr, "tenant: cannot %s (%d)\n", doing, code);
    exit(9);
}

static void start(void)
{
    const cl_device_type type = getenv("TENANT_GPU") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL;
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = NULL;
    cl_int code = CL_DEVICE_NOT_FOUND;
    check(clGetPlatformIDs(8, platforms, &count), "find a platform");
    for (cl_uint i = 0; i < count && i < 8 && code != CL_SUCCESS; i++)
        code = clGetDeviceIDs(platforms[i], type, 1, &device, NULL);
    check(code, "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "make a context");
    queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "make a queue");
    program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code, "make a program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
}

static void launch(const char *name, cl_mem buffer, long times)
{
    const size_t items = ITEMS;
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    check(code, "make a kernel");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "set an argument");
    for (long i = 0; i < times; i++)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
              "launch");
    clReleaseKernel(kernel);
}

static void compute(long times)
{
    cl_int values[ITEMS], code;
    for (int i = 0; i < ITEMS; i++)
        values[i] = i;
    if (!queue)
        start();
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, &code);
    check(code, "make a buffer");
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
          "write");
    launch("bump", buffer, times);
    launch("twice", buffer, 1);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
          "read");
    check(clFinish(queue), "finish");
    clReleaseMemObject(buffer);
    for (int i = 0; i < ITEMS; i++)
        check(values[i] != 2 * (i + times), "get the right values");
    printf("last %d\n", values[ITEMS - 1]);
    fflush(stdout);
}

static void fork_and_exit(void)
{
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    int ending = -1;
    waitpid(child, &ending, 0);
    check(ending, "end a child");
}

#ifdef WITH_PAPI
/* Prints what PAPI says, which depends on the machine but must not depend on the layer. */
static void count_own_time(void)
{
    int set = PAPI_NULL;
    long long nanoseconds = 0;
    check(PAPI_library_init((int)PAPI_VER_CURRENT) != (int)PAPI_VER_CURRENT, "start PAPI");
    check(PAPI_create_eventset(&set), "make an event set");
    printf("add %d\n", PAPI_add_named_event(set, "perf::TASK-CLOCK"));
    printf("start %d\n", PAPI_start(set));
    printf("stop %d\n", PAPI_stop(set, &nanoseconds));
    PAPI_shutdown();
}
#else
static void count_own_time(void)
{
    check(1, "count without PAPI");
}
#endif

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i], *equals = strchr(step, '=');
        const long number = equals ? strtol(equals + 1, NULL, 10) : 0;
        if (strncmp(step, "launch=", 7) == 0)
            compute(number);
        else if (strncmp(step, "sleep=", 6) == 0)
            usleep((useconds_t)(1000 * number));
        else if (strcmp(step, "input") == 0)
            check(getchar() != EOF, "find its input empty");
        else if (strcmp(step, "fork") == 0)
            fork_and_exit();
        else if (strcmp(step, "chdir") == 0)
            check(chdir("/"), "change the folder");
        else if (strcmp(step, "papi") == 0)
            count_own_time();
        else if (strcmp(step, "kill") == 0)
            raise(SIGKILL);
        else if (strcmp(step, "_exit") == 0)
            _exit(7);
        else
            check(1, "understand a step");
    }
    return 0;
}
