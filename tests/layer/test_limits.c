/* What a program sees under --partition 1/2 --memory 8M. */
#include "cl/partition/protocol.clh"
#include "tests/layer/probes.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20
};

static cl_device_id device;
static cl_context context;

static int set_up(void **state)
{
    (void)state;
    cl_platform_id platform;
    device = device_under_layer();
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    context = clCreateContextFromType(properties, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
    return !context;
}

static int tear_down(void **state)
{
    (void)state;
    return clReleaseContext(context);
}

/* The driver's own answer, through the table that every handle begins with. */
static cl_uint driver_units(cl_device_id id)
{
    cl_uint units = 0;
    assert_cl(((*(cl_icd_dispatch **)id)->clGetDeviceInfo)(id, CL_DEVICE_MAX_COMPUTE_UNITS,
                                                           sizeof units, &units, NULL));
    return units;
}

static void the_part_looks_like_a_whole_device(void **state)
{
    (void)state;
    cl_device_id found = device;
    cl_ulong bytes;
    assert_int_equal(units_of(device), driver_units(device) / 2);
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof found, &found, NULL));
    assert_null(found);
    assert_cl(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof found, &found, NULL));
    assert_ptr_equal(found, device);
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    assert_int_equal(bytes, 8 * MIB);
}

static void kernels_run_on_the_part(void **state)
{
    (void)state;
    cl_program program = build_probes(context);
    cl_kernel kernel = clCreateKernel(program, "barriers", NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    bool used[NSD_MAX_UNITS] = {0};
    probe own;
    probe_begin(context, PROBE_BARRIERS, &(nsd_ndrange){2, {0}, {640, 400, 1}, {32, 8, 1}}, &own);
    assert_cl(probe_enqueue(&own, queue, kernel, NULL, NULL));
    probe_end(&own, queue, 1, used);
    cl_device_id queued_on;
    assert_cl(((*(cl_icd_dispatch **)queue)->clGetCommandQueueInfo)(
        queue, CL_QUEUE_DEVICE, sizeof queued_on, &queued_on, NULL));
    if (queued_on != device)
        assert_int_equal(driver_units(queued_on), units_of(device));
    for (unsigned unit = 0; probes_know_units(device) && unit < NSD_MAX_UNITS; unit++)
        assert_int_equal(used[unit], unit / units_of(device) == 1);
    assert_cl(clReleaseCommandQueue(queue) | clReleaseKernel(kernel) | clReleaseProgram(program));
}

static cl_int try_buffer(size_t bytes)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, 0, bytes, NULL, &code);
    return buffer ? clReleaseMemObject(buffer) : code;
}

static void buffers_obey_the_budget(void **state)
{
    (void)state;
    assert_int_equal(try_buffer(8 * MIB + 1), CL_INVALID_BUFFER_SIZE);
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem held = clCreateBuffer(other, 0, (size_t)5 * MIB, NULL, NULL);
    const cl_buffer_region region = {0, (size_t)4 * MIB};
    cl_mem view = clCreateSubBuffer(held, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    assert_cl(try_buffer((size_t)3 * MIB));
    assert_cl(clReleaseMemObject(held));
    assert_int_equal(try_buffer(3 * MIB + 1), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_cl(clReleaseMemObject(view) | clReleaseContext(other));
    for (int again = 0; again < 20; again++)
        assert_cl(try_buffer((size_t)8 * MIB));
}

static void images_obey_the_budget(void **state)
{
    (void)state;
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 512, .image_height = 640};
    cl_int code;
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, &code);
    skip_unless(code != CL_INVALID_OPERATION, "the device has no images");
    assert_cl(code);
    assert_null(clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, &code));
    assert_int_equal(code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_cl(clReleaseMemObject(image));
    assert_cl(try_buffer((size_t)8 * MIB));
}

static void images_are_copied_in_order(void **state)
{
    (void)state;
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 256, .image_height = 256};
    const size_t origin[3] = {0}, corner[] = {255, 255, 0}, all[] = {256, 256, 1},
                 one[] = {1, 1, 1};
    cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    skip_unless(image, "the device has no images");
    cl_mem buffer = clCreateBuffer(context, 0, MIB, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_uint word = 77, pixel[4] = {0};
    assert_cl(clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, MIB, 1, &gate, NULL));
    assert_cl(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, all, 0, NULL, NULL));
    word = 0;
    assert_cl(clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, MIB, 0, NULL, NULL));
    assert_cl(clEnqueueReadImage(queue, image, CL_FALSE, corner, one, 0, 0, pixel, 0, NULL, NULL));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
    assert_int_equal(pixel[3], 77);
    assert_cl(clReleaseEvent(gate) | clReleaseCommandQueue(queue) | clReleaseMemObject(buffer) |
              clReleaseMemObject(image));
}

static void svm_obeys_the_budget(void **state)
{
    (void)state;
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    skip_unless(svm, "the device has no SVM");
    void *held = clSVMAlloc(context, CL_MEM_READ_WRITE, (size_t)6 * MIB, 0);
    assert_non_null(held);
    assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE, (size_t)3 * MIB, 0));
    assert_int_equal(try_buffer((size_t)3 * MIB), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    clSVMFree(context, held);
    assert_cl(try_buffer((size_t)8 * MIB));
}

/* Intel's events keep their buffers, so the layer must not keep those of commands that ended. */
static void a_waiting_queue_holds_no_other_memory(void **state)
{
    (void)state;
    cl_command_queue waiting = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue busy = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_mem small = clCreateBuffer(context, 0, sizeof(cl_uint), NULL, NULL);
    const cl_uint word = 1;
    assert_cl(
        clEnqueueWriteBuffer(waiting, small, CL_FALSE, 0, sizeof word, &word, 1, &gate, NULL));
    for (int round = 0; round < 4; round++) {
        cl_mem large = clCreateBuffer(context, 0, (size_t)5 * MIB, NULL, NULL);
        assert_non_null(large);
        assert_cl(clEnqueueFillBuffer(busy, large, &word, sizeof word, 0, MIB, 0, NULL, NULL));
        assert_cl(clFinish(busy) | clReleaseMemObject(large));
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(waiting));
    assert_cl(clReleaseEvent(gate) | clReleaseMemObject(small) | clReleaseCommandQueue(busy) |
              clReleaseCommandQueue(waiting));
}

static void intel_shared_memory_obeys_the_budget(void **state)
{
    (void)state;
    cl_platform_id platform;
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    void *(*allocate)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clDeviceMemAllocINTEL");
    cl_int (*release)(cl_context, void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clMemBlockingFreeINTEL");
    skip_unless(allocate && release, "the driver lacks Intel's unified shared memory");
    void *held = allocate(context, device, NULL, (size_t)6 * MIB, 0, NULL);
    assert_non_null(held);
    assert_null(allocate(context, device, NULL, (size_t)3 * MIB, 0, NULL));
    assert_cl(release(context, held));
    assert_cl(try_buffer((size_t)8 * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_part_looks_like_a_whole_device),
        cmocka_unit_test(kernels_run_on_the_part),
        cmocka_unit_test(buffers_obey_the_budget),
        cmocka_unit_test(images_obey_the_budget),
        cmocka_unit_test(images_are_copied_in_order),
        cmocka_unit_test(svm_obeys_the_budget),
        cmocka_unit_test(a_waiting_queue_holds_no_other_memory),
        cmocka_unit_test(intel_shared_memory_obeys_the_budget),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
