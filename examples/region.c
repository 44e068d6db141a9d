/* Measures a kernel of your own: its time, counters and energy, each with its source. With a file
 * name as argument, it also writes a trace. */
#include <nearside/kernel.h>
#include <nearside/measure.h>

#include <stdio.h>
#include <stdlib.h>

static const char source[] = "__kernel void halve(__global float *x) {"
                             "    x[get_global_id(0)] = 0.5f * x[get_global_id(0)] + 1;"
                             "}";

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_figures(const nsd_region *region)
{
    const nsd_figure *figure;
    for (size_t i = 0; (figure = nsd_region_figure(region, i)); i++)
        if (figure->source)
            printf("%-20s%-12.4g%s\n", figure->name, figure->value, figure->source);
        else
            printf("%-20s%-12s%s\n", figure->name, "-", figure->reason);
}

int main(int argc, char **argv)
{
    const size_t groups = 16384, group_size = 64;
    nsd_device *device;
    nsd_buffer *x;
    cl_kernel kernel;
    check(nsd_device_open(NULL, &device));
    check(nsd_buffer_create(device, groups * group_size * sizeof(float), &x));
    check(nsd_kernel_build(device, source, NULL, "halve", &kernel));
    cl_mem memory = nsd_buffer_mem(x);
    clSetKernelArg(kernel, 0, sizeof memory, &memory);
    /* Some drivers finish compiling at the first launch. */
    check(nsd_kernel_launch(device, kernel, groups, group_size));

    nsd_region *region;
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.counters = "cycles,perf::PAGE-FAULTS,launches";
    check(nsd_trace_begin());
    check(nsd_region_begin(device, &options, &region));
    for (int i = 0; i < 100; i++)
        check(nsd_kernel_launch(device, kernel, groups, group_size));
    check(nsd_region_end(region));
    check(nsd_trace_end(argc > 1 ? argv[1] : NULL));
    print_figures(region);

    nsd_region_destroy(region);
    clReleaseKernel(kernel);
    nsd_buffer_destroy(x);
    nsd_device_close(device);
    return EXIT_SUCCESS;
}
