/* A plain OpenCL program that needs fine-grained buffer SVM. The host builds linked lists, a kernel
 * reverses them, and the host walks them again, with no map or unmap. NVIDIA's driver refuses it,
 * but it runs as `nearside run -- example-fine_svm`. It takes the first GPU, else any device. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LISTS = 256,
    LENGTH = 100,
    NODES = LISTS * LENGTH,
    REFUSED = 77
};

typedef struct node {
    struct node *next;
    cl_long value;
} node;

/* A list's head is a node that comes to hold the sum of the others. */
static const char *source = "typedef struct node { global struct node *next; long value; } node;\n"
                            "kernel void reverse(global node *heads, int length) {\n"
                            "    global node *head = heads + get_global_id(0), *at = head->next;\n"
                            "    head->next = 0;\n"
                            "    for (int i = 0; at && i < length; i++) {\n"
                            "        global node *rest = at->next;\n"
                            "        at->next = head->next;\n"
                            "        head->next = at;\n"
                            "        head->value += at->value;\n"
                            "        at = rest;\n"
                            "    }\n"
                            "}\n";

static void check(cl_int code, const char *doing)
{
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", doing, code);
    exit(EXIT_FAILURE);
}

static cl_device_id find_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    check(clGetPlatformIDs(16, platforms, &count), "find a platform");
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    check(CL_DEVICE_NOT_FOUND, "find a device");
    return NULL;
}

static node *allocate(cl_context context, cl_device_id device, size_t count)
{
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    node *nodes = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                      ? clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, count * sizeof *nodes, 0)
                      : NULL;
    if (nodes)
        return nodes;
    fputs("the device refuses fine-grained SVM: try this program under `nearside run`\n", stderr);
    exit(REFUSED);
}

static void reverse(cl_context context, cl_device_id device, node *heads, node *nodes)
{
    const size_t items = LISTS;
    const cl_int length = LENGTH;
    cl_int code;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &code);
    check(code, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code ? code : clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "reverse", &code);
    check(code, "create the kernel");
    check(clSetKernelArgSVMPointer(kernel, 0, heads), "pass the heads");
    check(clSetKernelArg(kernel, 1, sizeof length, &length), "pass the length");
    /* The kernel reaches the nodes only through pointers, so they must be declared. */
    check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *), &nodes),
          "declare the nodes");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launch");
    check(clFinish(queue), "finish");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
}

/* List i was built with the largest of its values first: i + LISTS * k for k below LENGTH. */
static int is_reversed(const node *head, cl_long list)
{
    cl_long count = 0, sum = 0;
    for (const node *at = head->next; at; at = at->next, count++) {
        if (at->value != list + LISTS * count)
            return 0;
        sum += at->value;
    }
    return count == LENGTH && sum == head->value;
}

int main(void)
{
    cl_device_id device = find_device();
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "create a context");
    node *heads = allocate(context, device, LISTS), *nodes = allocate(context, device, NODES);
    for (int i = 0; i < LISTS; i++)
        heads[i] = (node){NULL, 0};
    for (int i = 0; i < NODES; i++) {
        nodes[i] = (node){heads[i % LISTS].next, i};
        heads[i % LISTS].next = &nodes[i];
    }

    reverse(context, device, heads, nodes);

    int right = 0;
    for (int i = 0; i < LISTS; i++)
        right += is_reversed(&heads[i], i);
    printf("%d of %d lists were reversed and summed\n", right, LISTS);
    clSVMFree(context, nodes);
    clSVMFree(context, heads);
    clReleaseContext(context);
    return right == LISTS ? EXIT_SUCCESS : EXIT_FAILURE;
}
