/* Runs a kernel of your own in two partitions of one device at the same time. */
#include <nearside/partition.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    TASKS = 1000,
    GROUP_SIZE = 32
};

static const char source[] = "#include <nearside/partition/tasks.clh>\n"
                             "__kernel void square(__global int *out, NSD_TASKS) {\n"
                             "    NSD_FOR_EACH_TASK (task) {\n"
                             "        const int i = task * get_local_size(0) + get_local_id(0);\n"
                             "        out[i] = i * i;\n"
                             "    }\n"
                             "}\n";

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    static int squares[TASKS * GROUP_SIZE];
    nsd_device *device, *parts[2];
    nsd_buffer *out[2];
    check(nsd_device_open(NULL, &device));
    check(nsd_partition_equally(device, 2, parts));

    for (int p = 0; p < 2; p++) {
        cl_kernel kernel;
        check(nsd_buffer_create(parts[p], sizeof squares, &out[p]));
        check(nsd_kernel_build(parts[p], source, NULL, "square", &kernel));
        cl_mem memory = nsd_buffer_mem(out[p]);
        clSetKernelArg(kernel, 0, sizeof memory, &memory);
        check(nsd_tasks_launch(parts[p], kernel, TASKS, GROUP_SIZE));
        clFlush(nsd_device_queue(parts[p]));
        clReleaseKernel(kernel);
    }

    int wrong = 0;
    for (int p = 0; p < 2; p++) {
        check(nsd_buffer_read(out[p], 0, sizeof squares, squares));
        for (int i = 0; i < TASKS * GROUP_SIZE; i++)
            wrong += squares[i] != i * i;
        printf("partition %d has %u units: %s\n", p, nsd_device_get_info(parts[p])->compute_units,
               nsd_partition_get_info(parts[p])->guarantee);
        nsd_buffer_destroy(out[p]);
        nsd_device_close(parts[p]);
    }
    nsd_device_close(device);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
