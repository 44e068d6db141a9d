/* Where emulated fine-grained SVM differs from the real thing. */
#include "tests/layer/svm_support.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t count_managed_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    assert_that(tasks, "cannot list the threads");
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        count += fgets(name, sizeof name, file) && !strcmp(name, "nsd-managed\n");
        fclose(file);
    }
    closedir(tasks);
    return count;
}

/* This comes first. */
static void nothing_starts_before_the_first_allocation(void **state)
{
    (void)state;
    struct sigaction before, after;
    cl_uint *coarse = clSVMAlloc(cl.context, 0, BYTES, 0);
    launch_advance(&cl, cl.queue, coarse, WORDS, 1, NULL, NULL);
    assert_cl(clFinish(cl.queue));
    clSVMFree(cl.context, coarse);
    assert_int_equal(count_managed_threads(), 0);
    sigaction(SIGSEGV, NULL, &before);
    clSVMFree(cl.context, allocate_words(&cl, 0));
    sigaction(SIGSEGV, NULL, &after);
    assert_true(count_managed_threads() > 0);
    assert_true(before.sa_sigaction != after.sa_sigaction);
}

static void atomics_are_refused(void **state)
{
    (void)state;
    cl_device_svm_capabilities svm;
    assert_cl(clGetDeviceInfo(cl.device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL));
    assert_int_equal(svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    assert_null(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 64, 0));
}

static void a_buffer_cannot_use_it(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0);
    cl_int code;
    assert_null(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, BYTES, words, &code));
    assert_int_equal(code, CL_INVALID_HOST_PTR);
    clSVMFree(cl.context, words);
}

static void bad_commands_change_nothing(void **state)
{
    (void)state;
    static cl_uint plain[WORDS];
    cl_uint *words = allocate_words(&cl, 0);
    const void *all[] = {words};
    assert_int_equal(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, words + 1, plain, BYTES, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueSVMMemFill(cl.queue, words + WORDS, plain, 4, 4, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(
        clEnqueueSVMMigrateMem(cl.queue, 1, all, &(size_t){BYTES + 1}, 0, 0, NULL, NULL),
        CL_INVALID_VALUE);
    assert_int_equal(clEnqueueSVMMigrateMem(cl.queue, 1, all, NULL, 1 << 9, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueSVMUnmap(cl.queue, words, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_cl(clFinish(cl.queue));
    assert_words(words, WORDS, 0, 1);
    clSVMFree(cl.context, words);
}

static bool is_on_host(const cl_uint *word)
{
    FILE *file = tmpfile();
    const bool written = write(fileno(file), word, sizeof *word) == sizeof *word;
    assert_true(written || errno == EFAULT);
    fclose(file);
    return written;
}

static void migrate(const void *pointer, size_t bytes, cl_mem_migration_flags flags)
{
    assert_cl(clEnqueueSVMMigrateMem(cl.queue, 1, &pointer, &bytes, flags, 0, NULL, NULL));
    assert_cl(clFinish(cl.queue));
}

static void a_migration_moves_just_its_range(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0), *last = words + WORDS - 1;
    migrate(last, sizeof *last, 0);
    assert_true(is_on_host(words) && !is_on_host(last));
    migrate(words, 0, 0);
    migrate(last, sizeof *last, CL_MIGRATE_MEM_OBJECT_HOST);
    assert_true(!is_on_host(words) && is_on_host(last));
    assert_words(words, WORDS, 0, 1);
    clSVMFree(cl.context, words);
}

static void on_demand_a_system_call_needs_a_map(void **state)
{
    (void)state;
    setenv("NEARSIDE_SVM_ON_DEMAND", "1", 1);
    cl_uint *words = allocate_words(&cl, 0), *other = allocate_words(&cl, 0);
    launch_advance(&cl, cl.queue, words, WORDS, 1, NULL, NULL);
    assert_cl(clFinish(cl.queue));
    assert_true(!is_on_host(words) && is_on_host(other));
    assert_cl(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, words, 4, 0, NULL, NULL));
    assert_true(is_on_host(words) && !is_on_host(words + WORDS - 1));
    assert_words(words, WORDS, 1, 3);
    clSVMFree(cl.context, words);
    clSVMFree(cl.context, other);
    unsetenv("NEARSIDE_SVM_ON_DEMAND");
}

/* On a CPU a kernel would also find memory that stayed on the host, so its results cannot tell. */
static void a_launch_takes_just_what_its_kernel_was_given(void **state)
{
    (void)state;
    setenv("NEARSIDE_SVM_ON_DEMAND", "1", 1);
    cl_uint *given[] = {allocate_words(&cl, 0), allocate_words(&cl, 0), allocate_words(&cl, 0)};
    cl_uint *replaced = allocate_words(&cl, 0);
    const void *declared[] = {given[1] + 5, given[2] + WORDS - 1};
    cl_kernel kernel = create_kernel(&cl, "add");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, replaced));
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, given[0]));
    assert_cl(clSetKernelArgSVMPointer(kernel, 1, given[0]));
    assert_cl(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof declared, declared));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clRetainKernel(clone));
    assert_cl(clReleaseKernel(clone));
    assert_cl(clEnqueueTask(cl.queue, clone, 0, NULL, NULL));
    assert_cl(clFinish(cl.queue));
    assert_true(is_on_host(replaced));
    for (size_t i = 0; i < NSD_COUNT_OF(given); i++) {
        assert_false(is_on_host(given[i]));
        clSVMFree(cl.context, given[i]);
    }
    clSVMFree(cl.context, replaced);
    assert_cl(clReleaseKernel(clone));
    unsetenv("NEARSIDE_SVM_ON_DEMAND");
}

static void a_free_may_come_before_its_launch_ends(void **state)
{
    (void)state;
    static cl_uint plain[WORDS];
    cl_uint *words = allocate_words(&cl, 0);
    cl_event start = create_user_event();
    launch_advance(&cl, cl.queue, words, WORDS, 1, start, NULL);
    assert_cl(clEnqueueSVMMemcpy(cl.queue, CL_FALSE, plain, words, BYTES, 0, NULL, NULL));
    clSVMFree(cl.context, words);
    assert_cl(clSetUserEventStatus(start, CL_COMPLETE));
    assert_cl(clFinish(cl.queue));
    assert_cl(clReleaseEvent(start));
    assert_words(plain, WORDS, 1, 3);
}

static void a_failed_user_event_ends_its_launch(void **state)
{
    (void)state;
    /* When an event fails, PoCL takes its own locks in the reverse order. */
    skip_under_thread_sanitizer();
    cl_command_queue queue = create_queue(&cl, 0);
    cl_uint *words = allocate_words(&cl, 0);
    cl_event start = create_user_event(), done;
    launch_advance(&cl, queue, words, WORDS, 1, start, &done);
    assert_cl(clSetUserEventStatus(start, -1));
    assert_int_equal(clWaitForEvents(1, &done), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_words(words, WORDS, 0, 1);
    clSVMFree(cl.context, words);
    assert_cl(clReleaseEvent(done));
    assert_cl(clReleaseEvent(start));
    assert_cl(clReleaseCommandQueue(queue));
}

static cl_uint references_of(cl_context context)
{
    cl_uint count;
    assert_cl(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void a_released_context_is_let_go(void **state)
{
    (void)state;
    const session own = {.context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, NULL)};
    assert_cl(clRetainContext(own.context));
    clSVMFree(own.context, allocate_words(&own, 0));
    assert_cl(clReleaseContext(own.context));
    /* A driver's threads may drop their references late. */
    while (references_of(own.context) > 1)
        usleep(1000);
    assert_cl(clReleaseContext(own.context));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_starts_before_the_first_allocation),
        cmocka_unit_test(atomics_are_refused),
        cmocka_unit_test(a_buffer_cannot_use_it),
        cmocka_unit_test(bad_commands_change_nothing),
        cmocka_unit_test(a_migration_moves_just_its_range),
        cmocka_unit_test(on_demand_a_system_call_needs_a_map),
        cmocka_unit_test(a_launch_takes_just_what_its_kernel_was_given),
        cmocka_unit_test(a_free_may_come_before_its_launch_ends),
        cmocka_unit_test(a_released_context_is_let_go),
        cmocka_unit_test(a_failed_user_event_ends_its_launch),
    };
    return run_svm_tests(tests, NSD_COUNT_OF(tests), argv);
}
