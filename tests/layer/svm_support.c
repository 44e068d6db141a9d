#include "tests/layer/svm_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

session cl;

static const char *source = "kernel void advance(global uint *words, uint step) {\n"
                            "    words[get_global_id(0)] = 3 * words[get_global_id(0)] + step;\n"
                            "}\n"
                            "kernel void add(global uint *to, global const uint *from) {\n"
                            "    to[get_global_id(0)] += from[get_global_id(0)];\n"
                            "}\n"
                            "typedef struct node { global struct node *next; ulong value; } node;\n"
                            "kernel void accumulate(global node *at, uint most) {\n"
                            "    for (uint i = 0; at->next && i < most; i++, at = at->next)\n"
                            "        at->next->value += at->value;\n"
                            "}\n";

void open_session(session *opened)
{
    cl_int code;
    opened->device = cl.device;
    opened->context = clCreateContext(NULL, 1, &opened->device, NULL, NULL, &code);
    assert_cl(code);
    opened->queue = create_queue(opened, 0);
    opened->program = clCreateProgramWithSource(opened->context, 1, &source, NULL, &code);
    assert_cl(code);
    assert_cl(clBuildProgram(opened->program, 0, NULL, "", NULL, NULL));
}

void close_session(const session *opened)
{
    assert_cl(clReleaseProgram(opened->program));
    assert_cl(clReleaseCommandQueue(opened->queue));
    assert_cl(clReleaseContext(opened->context));
}

int run_svm_tests(const struct CMUnitTest *tests, size_t count, char **argv)
{
    alarm(200);
    setvbuf(stdout, NULL, _IOLBF, 0);
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    const bool offered = nsd_device_get_info(device)->fine_svm;
    cl.device = nsd_device_id(device);
    nsd_device_close(device);
    if (!offered) {
        puts("skipped: the device has no fine-grained SVM");
        return EXIT_SKIPPED;
    }
    if (argv[1])
        cmocka_set_test_filter(argv[1]);
    open_session(&cl);
    const int failed = _cmocka_run_group_tests("svm", tests, count, NULL, NULL);
    close_session(&cl);
    return failed != 0;
}

cl_command_queue create_queue(const session *in, cl_command_queue_properties properties)
{
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(in->context, in->device, properties, &code);
    assert_true(queue || (properties && code == CL_INVALID_QUEUE_PROPERTIES));
    return queue;
}

cl_kernel create_kernel(const session *in, const char *name)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(in->program, name, &code);
    assert_cl(code);
    return kernel;
}

cl_event create_user_event(void)
{
    cl_int code;
    cl_event event = clCreateUserEvent(cl.context, &code);
    assert_cl(code);
    return event;
}

cl_uint *allocate_words(const session *in, cl_uint first)
{
    cl_uint *words = clSVMAlloc(in->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    assert_that(words, "fine-grained SVM was refused");
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = first + i;
    return words;
}

void launch_advance(const session *in, cl_command_queue queue, cl_uint *words, size_t count,
                    cl_uint step, cl_event after, cl_event *done)
{
    /* One size of group, so that no driver compiles another. */
    const size_t group = 1;
    cl_kernel kernel = create_kernel(in, "advance");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, words));
    assert_cl(clSetKernelArg(kernel, 1, sizeof step, &step));
    assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, after != NULL,
                                     after ? &after : NULL, done));
    assert_cl(clReleaseKernel(kernel));
}

void check_words(const cl_uint *words, size_t count, cl_uint first, cl_uint stride,
                 const char *file, int line)
{
    for (cl_uint i = 0; i < count; i++)
        if (words[i] != first + stride * i)
            fail_at(file, line, "word %u is %u instead of %u", i, words[i], first + stride * i);
}
