/* A user's program, in C that is C++ too. It sums the squares below 1000 with a kernel that
 * includes one of the library's device headers. */
#include <nearside/nearside.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    TASKS = 125,
    GROUP_SIZE = 8
};

static const char source[] = "#include <nearside/partition/tasks.clh>\n"
                             "__kernel void square(__global int *out, NSD_TASKS) {\n"
                             "    NSD_FOR_EACH_TASK (task) {\n"
                             "        const int i = task * get_local_size(0) + get_local_id(0);\n"
                             "        out[i] = i * i;\n"
                             "    }\n"
                             "}\n";

static nsd_status square(nsd_device *device, nsd_buffer *out)
{
    cl_kernel kernel;
    nsd_status status = nsd_kernel_build(device, source, NULL, "square", &kernel);
    if (status != NSD_OK)
        return status;
    cl_mem memory = nsd_buffer_mem(out);
    clSetKernelArg(kernel, 0, sizeof memory, &memory);
    status = nsd_tasks_launch(device, kernel, TASKS, GROUP_SIZE);
    clReleaseKernel(kernel);
    return status;
}

int main(void)
{
    static int squares[TASKS * GROUP_SIZE];
    nsd_device *device = NULL;
    nsd_buffer *out = NULL;
    const bool done = nsd_device_open(NULL, &device) == NSD_OK &&
                      nsd_buffer_create(device, sizeof squares, &out) == NSD_OK &&
                      square(device, out) == NSD_OK &&
                      nsd_buffer_read(out, 0, sizeof squares, squares) == NSD_OK;
    long sum = 0;
    for (int i = 0; i < TASKS * GROUP_SIZE; i++)
        sum += squares[i];
    if (done)
        printf("nearside %s: %ld\n", nsd_version(), sum);
    else
        fprintf(stderr, "%s\n", nsd_last_error());
    nsd_buffer_destroy(out);
    nsd_device_close(device);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
