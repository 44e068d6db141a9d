/* What the specification promises of fine-grained buffer SVM. */
#include "tests/layer/svm_support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void free_words(void *words)
{
    clSVMFree(cl.context, words);
}

static void wait_and_release(cl_event event)
{
    assert_cl(clWaitForEvents(1, &event));
    assert_cl(clReleaseEvent(event));
}

static void set_and_release(cl_event event)
{
    assert_cl(clSetUserEventStatus(event, CL_COMPLETE));
    assert_cl(clReleaseEvent(event));
}

static void an_inner_pointer_needs_no_map(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0);
    launch_advance(&cl, cl.queue, words + 20001, 100, 1, NULL, NULL);
    assert_cl(clFinish(cl.queue));
    assert_words(words, 20001, 0, 1);
    assert_words(words + 20001, 100, advanced(20001, 1), 3);
    assert_words(words + 20101, WORDS - 20101, 20101, 1);
    free_words(words);
}

static void maps_change_nothing(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0);
    cl_event done;
    launch_advance(&cl, cl.queue, words, WORDS, 1, NULL, NULL);
    assert_cl(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_WRITE, words + 8, 40, 0, NULL, NULL));
    assert_words(words, WORDS, 1, 3);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i;
    launch_advance(&cl, cl.queue, words, WORDS, 2, NULL, NULL);
    assert_cl(clEnqueueSVMUnmap(cl.queue, words + 8, 0, NULL, &done));
    wait_and_release(done);
    assert_words(words, WORDS, 2, 3);
    free_words(words);
}

static void allocations_are_aligned(void **state)
{
    (void)state;
    for (cl_uint alignment = 0; alignment <= 128; alignment = alignment ? 8 * alignment : 2) {
        char *byte = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 1, alignment);
        assert_non_null(byte);
        assert_int_equal((uintptr_t)byte % (alignment ? alignment : 128), 0);
        free_words(byte);
    }
    assert_null(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 24));
    assert_null(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 0, 0));
    assert_null(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE_MAX - 1, 0));
    /* Mesa itself accepts these flags. */
    if (getenv("OPENCL_LAYERS"))
        assert_null(clSVMAlloc(cl.context,
                               CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                               64, 0));
}

typedef struct node {
    struct node *next;
    cl_ulong value;
} node;

/* Each node is in the middle of an allocation of its own. */
static void a_cloned_task_follows_declared_pointers(void **state)
{
    (void)state;
    node *nodes[20];
    const cl_uint count = NSD_COUNT_OF(nodes);
    for (cl_uint i = count; i-- > 0;) {
        nodes[i] = (node *)allocate_words(&cl, 0) + 7;
        *nodes[i] = (node){i + 1 < count ? nodes[i + 1] : NULL, i};
    }
    cl_kernel kernel = create_kernel(&cl, "accumulate");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, nodes[0]));
    assert_cl(clSetKernelArg(kernel, 1, sizeof count, &count));
    assert_cl(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                  sizeof nodes - sizeof(void *), nodes + 1));
    cl_int code;
    cl_kernel clone = clCloneKernel(kernel, &code);
    assert_cl(code);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clRetainKernel(clone));
    assert_cl(clReleaseKernel(clone));
    assert_cl(clEnqueueTask(cl.queue, clone, 0, NULL, NULL));
    assert_cl(clFinish(cl.queue));
    for (cl_uint i = 0; i < count; i++) {
        assert_int_equal(nodes[i]->value, i * (i + 1) / 2);
        free_words(nodes[i] - 7);
    }
    assert_cl(clReleaseKernel(clone));
}

static void launch_add(cl_uint *to, const cl_uint *from, const size_t *items)
{
    cl_kernel kernel = create_kernel(&cl, "add");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, to));
    assert_cl(clSetKernelArgSVMPointer(kernel, 1, from));
    assert_cl(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, items, NULL, 0, NULL, NULL));
    assert_cl(clReleaseKernel(kernel));
}

static void the_host_changes_read_only_memory(void **state)
{
    (void)state;
    cl_uint *sums = allocate_words(&cl, 0);
    cl_uint *terms =
        clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_READ_ONLY, BYTES, 0);
    for (cl_uint round = 1; round <= 3; round++) {
        for (cl_uint i = 0; i < WORDS; i++)
            terms[i] = round * i;
        launch_add(sums, terms, &(size_t){WORDS});
        assert_words(terms, WORDS, 0, round);
        assert_cl(clFinish(cl.queue));
    }
    assert_words(sums, WORDS, 0, 7);
    free_words(sums);
    free_words(terms);
}

static void a_launchs_size_may_be_in_its_memory(void **state)
{
    (void)state;
    cl_uint *sums = allocate_words(&cl, 0), *terms = allocate_words(&cl, 0);
    size_t *items = (size_t *)(terms + WORDS) - 1;
    *items = 1000;
    launch_add(sums, terms, items);
    launch_add(sums, terms, items);
    assert_cl(clFinish(cl.queue));
    assert_words(sums, 1000, 0, 3);
    free_words(sums);
    free_words(terms);
}

static void it_mixes_with_coarse_memory(void **state)
{
    (void)state;
    cl_uint *fine = allocate_words(&cl, 0), *coarse = clSVMAlloc(cl.context, 0, BYTES, 0);
    assert_cl(clEnqueueSVMMemcpy(cl.queue, CL_FALSE, coarse, fine, BYTES, 0, NULL, NULL));
    launch_add(coarse, fine, &(size_t){WORDS});
    launch_add(fine, coarse, &(size_t){WORDS});
    assert_cl(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, coarse, BYTES, 0, NULL, NULL));
    assert_words(coarse, WORDS, 0, 2);
    assert_words(fine, WORDS, 0, 3);
    assert_cl(clEnqueueSVMUnmap(cl.queue, coarse, 0, NULL, NULL));
    assert_cl(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, fine, coarse, BYTES, 0, NULL, NULL));
    assert_words(fine, WORDS, 0, 2);
    free_words(fine);
    free_words(coarse);
}

static void it_is_a_buffers_host_pointer(void **state)
{
    (void)state;
    cl_uint *from = allocate_words(&cl, 0), *to = allocate_words(&cl, 9);
    cl_event done;
    launch_advance(&cl, cl.queue, from, WORDS, 1, NULL, &done);
    wait_and_release(done);
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES, from, NULL);
    assert_cl(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, BYTES, to, 0, NULL, NULL));
    launch_advance(&cl, cl.queue, to, WORDS, 1, NULL, NULL);
    const size_t origin[3] = {0}, region[3] = {BYTES / 100, 100, 1};
    assert_cl(clEnqueueWriteBufferRect(cl.queue, buffer, CL_FALSE, origin, origin, region, 0, 0, 0,
                                       0, to, 0, NULL, NULL));
    assert_cl(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0,
                                      from, 0, NULL, NULL));
    assert_words(from, WORDS, 4, 9);
    assert_cl(clReleaseMemObject(buffer));
    free_words(from);
    free_words(to);
}

static void the_host_writes_before_it_sets_a_user_event(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 5), *behind = allocate_words(&cl, 5);
    cl_event start = create_user_event();
    launch_advance(&cl, cl.queue, words, WORDS, 1, start, NULL);
    launch_advance(&cl, cl.queue, behind, WORDS, 2, NULL, NULL);
    launch_advance(&cl, cl.queue, words, WORDS, 1, NULL, NULL);
    assert_cl(clFlush(cl.queue));
    usleep(20000);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = behind[i] = i;
    set_and_release(start);
    assert_cl(clFinish(cl.queue));
    assert_words(words, WORDS, 4, 9);
    assert_words(behind, WORDS, 2, 3);
    free_words(words);
    free_words(behind);
}

/* The host reads the result of a later launch, on the same memory, before it lets an earlier run.
 */
static void overtake(cl_command_queue first, cl_command_queue second)
{
    cl_uint *words = allocate_words(&cl, 0);
    cl_event start = create_user_event(), done;
    launch_advance(&cl, first, words, WORDS, 1, start, NULL);
    assert_cl(clFlush(first));
    launch_advance(&cl, second, words, WORDS, 2, NULL, &done);
    wait_and_release(done);
    assert_words(words, WORDS, 2, 3);
    set_and_release(start);
    assert_cl(clFinish(first));
    assert_words(words, WORDS, 7, 9);
    free_words(words);
    assert_cl(clReleaseCommandQueue(second));
}

static void another_queue_overtakes(void **state)
{
    (void)state;
    overtake(cl.queue, create_queue(&cl, 0));
}

/* A driver may take the property and still keep the order. */
static bool lets_commands_overtake(cl_command_queue queue)
{
    cl_mem buffer = clCreateBuffer(cl.context, 0, 2, NULL, NULL);
    cl_event start = create_user_event(), done;
    cl_int status = CL_QUEUED;
    assert_cl(clEnqueueMarkerWithWaitList(queue, 1, &start, NULL));
    assert_cl(clEnqueueFillBuffer(queue, buffer, "", 1, 0, 1, 0, NULL, &done));
    assert_cl(clFlush(queue));
    for (int i = 0; i < 1000 && status > CL_COMPLETE; i++, usleep(1000))
        clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    set_and_release(start);
    wait_and_release(done);
    assert_cl(clReleaseMemObject(buffer));
    return status == CL_COMPLETE;
}

static void a_queue_runs_out_of_order(void **state)
{
    (void)state;
    cl_command_queue queue = create_queue(&cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    skip_unless(queue && lets_commands_overtake(queue), "the driver runs every queue in order");
    overtake(queue, queue);
}

/* The boundary is inside a page. The second allocation is the host's alone. */
static void host_and_kernel_write_different_words(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0), *other = allocate_words(&cl, 0);
    cl_uint first = 0, stride = 1;
    for (cl_uint round = 0; round < 40; round++) {
        launch_advance(&cl, cl.queue, words, 30001, round, NULL, NULL);
        assert_cl(clFlush(cl.queue));
        for (size_t i = 30001; i < WORDS; i++) {
            other[i]++;
            words[i]++;
        }
        first = advanced(first, round);
        stride *= 3;
    }
    assert_cl(clFinish(cl.queue));
    assert_words(words, 30001, first, stride);
    assert_words(words + 30001, WORDS - 30001, 30041, 1);
    assert_words(other + 30001, WORDS - 30001, 30041, 1);
    free_words(words);
    free_words(other);
}

enum {
    THREADS = 4,
    SHARE = WORDS / THREADS,
    ROUNDS = 25
};

typedef struct {
    const session *in;
    cl_uint *words;
} share;

static void *advance_share(void *argument)
{
    const share *own = argument;
    cl_command_queue queue = create_queue(own->in, 0);
    for (int round = 0; round < ROUNDS; round++) {
        launch_advance(own->in, queue, own->words, SHARE, 1, NULL, NULL);
        assert_cl(clFinish(queue));
        for (size_t i = 0; i < SHARE; i++)
            own->words[i] += 2;
    }
    assert_cl(clReleaseCommandQueue(queue));
    return NULL;
}

/* Two threads share an allocation in each of two contexts. */
static void threads_and_contexts_work_at_once(void **state)
{
    (void)state;
    session second;
    open_session(&second);
    cl_uint *words[2] = {allocate_words(&cl, 0), allocate_words(&second, 0)};
    share shares[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        shares[i] = (share){i % 2 ? &second : &cl, words[i % 2] + i * SHARE};
        assert_int_equal(pthread_create(&threads[i], NULL, advance_share, &shares[i]), 0);
    }
    for (cl_uint i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cl_uint first = i * SHARE, stride = 1;
        for (int round = 0; round < ROUNDS; round++, stride *= 3)
            first = advanced(first, 1) + 2;
        assert_words(shares[i].words, SHARE, first, stride);
    }
    free_words(words[0]);
    clSVMFree(second.context, words[1]);
    close_session(&second);
}

typedef struct {
    cl_uint *words;
    cl_uint last;
    sem_t called;
} reading;

static void CL_CALLBACK read_last(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status;
    reading *wanted = data;
    wanted->last = wanted->words[WORDS - 1];
    sem_post(&wanted->called);
}

static void a_callback_reads_the_result(void **state)
{
    (void)state;
    static reading wanted;
    wanted.words = allocate_words(&cl, 0);
    sem_init(&wanted.called, 0, 0);
    cl_event start = create_user_event(), done;
    launch_advance(&cl, cl.queue, wanted.words, WORDS, 1, start, &done);
    assert_cl(clSetEventCallback(done, CL_COMPLETE, read_last, &wanted));
    assert_cl(clReleaseEvent(done));
    assert_cl(clFlush(cl.queue));
    set_and_release(start);
    sem_wait(&wanted.called);
    assert_int_equal(wanted.last, advanced(WORDS - 1, 1));
    free_words(wanted.words);
}

static void CL_CALLBACK read_and_free(cl_command_queue queue, cl_uint count, void *pointers[],
                                      void *last)
{
    (void)queue;
    *(cl_uint *)last = ((cl_uint *)pointers[count - 1])[WORDS - 1];
    for (cl_uint i = 0; i < count; i++)
        free_words(pointers[i]);
}

static void an_enqueued_free_keeps_its_place(void **state)
{
    (void)state;
    void *first[] = {allocate_words(&cl, 0), clSVMAlloc(cl.context, 0, BYTES, 0)};
    void *second[] = {allocate_words(&cl, 0)};
    cl_uint last = 0;
    cl_event start = create_user_event(), done;
    assert_cl(clEnqueueSVMFree(cl.queue, 2, first, NULL, NULL, 1, &start, NULL));
    launch_advance(&cl, cl.queue, second[0], WORDS, 1, NULL, NULL);
    assert_cl(clEnqueueSVMFree(cl.queue, 1, second, read_and_free, &last, 0, NULL, &done));
    assert_cl(clFlush(cl.queue));
    usleep(20000);
    assert_words(first[0], WORDS, 0, 1);
    set_and_release(start);
    wait_and_release(done);
    assert_int_equal(last, advanced(WORDS - 1, 1));
}

static void synchronize(int way, cl_event done)
{
    cl_int status = CL_QUEUED;
    cl_uint word = 0;
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, sizeof word, &word, NULL);
    assert_cl(clFlush(cl.queue));
    if (way == 0)
        assert_cl(clFinish(cl.queue));
    if (way == 1)
        assert_cl(clWaitForEvents(1, &done));
    if (way == 2)
        assert_cl(
            clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
    while (way == 3 && status > CL_COMPLETE)
        assert_cl(
            clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    assert_cl(clReleaseEvent(done));
    assert_cl(clReleaseMemObject(buffer));
}

/* The host itself never touches the allocation. */
static void system_calls_work_after_any_wait(void **state)
{
    (void)state;
    static cl_uint plain[WORDS];
    cl_uint *words = clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    FILE *file = tmpfile();
    for (cl_uint way = 0; way < 32; way++) {
        for (cl_uint i = 0; i < WORDS; i++)
            plain[i] = way + i;
        assert_int_equal(pwrite(fileno(file), plain, BYTES, 0), BYTES);
        assert_int_equal(pread(fileno(file), words, BYTES, 0), BYTES);
        cl_event start = way / 4 % 2 ? create_user_event() : NULL, done;
        launch_advance(&cl, cl.queue, words, WORDS, 1, start, &done);
        if (start)
            set_and_release(start);
        synchronize((int)way % 4, done);
        assert_int_equal(pwrite(fileno(file), words, BYTES, 0), BYTES);
        assert_int_equal(pread(fileno(file), plain, BYTES, 0), BYTES);
        assert_words(plain, WORDS, advanced(way, 1), 3);
    }
    fclose(file);
    free_words(words);
}

static void a_refused_launch_leaves_the_memory_usable(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0);
    cl_kernel kernel = create_kernel(&cl, "advance");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, words));
    assert_cl(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){1}));
    cl_event unset = NULL;
    for (int round = 0; round < 2; round++) {
        assert_int_equal(
            clEnqueueNDRangeKernel(cl.queue, kernel, 0, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
            CL_INVALID_WORK_DIMENSION);
        assert_words(words, WORDS, 0, 1);
        unset = unset ? unset : create_user_event();
    }
    set_and_release(unset);
    assert_cl(clFinish(cl.queue));
    assert_cl(clReleaseKernel(kernel));
    free_words(words);
}

/* This comes last, so that the process ends with memory that the device had last. */
static void it_need_not_be_freed(void **state)
{
    (void)state;
    cl_uint *words = allocate_words(&cl, 0);
    cl_event done;
    launch_advance(&cl, cl.queue, words, WORDS, 1, NULL, NULL);
    assert_cl(clEnqueueSVMMigrateMem(cl.queue, 1, (const void *[]){words}, NULL,
                                     CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, &done));
    wait_and_release(done);
    assert_words(words, WORDS, 1, 3);
    /* The leak checker would read the protected pages. */
#ifndef __SANITIZE_ADDRESS__
    assert_cl(clEnqueueSVMMigrateMem(cl.queue, 1, (const void *[]){words}, NULL, 0, 0, NULL, NULL));
    assert_cl(clFinish(cl.queue));
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inner_pointer_needs_no_map),
        cmocka_unit_test(maps_change_nothing),
        cmocka_unit_test(allocations_are_aligned),
        cmocka_unit_test(a_cloned_task_follows_declared_pointers),
        cmocka_unit_test(the_host_changes_read_only_memory),
        cmocka_unit_test(a_launchs_size_may_be_in_its_memory),
        cmocka_unit_test(it_mixes_with_coarse_memory),
        cmocka_unit_test(it_is_a_buffers_host_pointer),
        cmocka_unit_test(the_host_writes_before_it_sets_a_user_event),
        cmocka_unit_test(another_queue_overtakes),
        cmocka_unit_test(a_queue_runs_out_of_order),
        cmocka_unit_test(host_and_kernel_write_different_words),
        cmocka_unit_test(threads_and_contexts_work_at_once),
        cmocka_unit_test(a_callback_reads_the_result),
        cmocka_unit_test(an_enqueued_free_keeps_its_place),
        cmocka_unit_test(system_calls_work_after_any_wait),
        cmocka_unit_test(a_refused_launch_leaves_the_memory_usable),
        cmocka_unit_test(it_need_not_be_freed),
    };
    return run_svm_tests(tests, NSD_COUNT_OF(tests), argv);
}
