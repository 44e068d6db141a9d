/* Launches unmodified kernels. They cannot fault, so all pages that they may use migrate first. */
#include "host/managed/cache/requests.h"
#include "host/managed/claims.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/hold.h"
#include "host/managed/vm/faults.h"
#include "host/measure/trace.h"
#include "host/runtime/device.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_device *device;
    cl_kernel kernel;
    const nsd_managed_use *uses; /* a copy of the caller's, or NULL for everything */
    size_t use_count;
    nsd_status (*enqueue)(const void *launch);
    size_t groups, group_size;
    cl_int (*callers_enqueue)(cl_command_queue queue, cl_kernel kernel, void *context);
    void *context;

    nsd_claims claims;
    char *staging; /* the staged bytes, in the order of their claims */
} launch;

#define FOR_EACH_CLAIM(each, next)                                                                 \
    for (nsd_claim(*(each)) = (next)->claims.items;                                                \
         (each) < (next)->claims.items + (next)->claims.count; (each)++)

static nsd_status check_argument(const void *pointer)
{
    nsd_pages pages;
    NSD_TRY(nsd_locate_use(&(nsd_managed_use){.pointer = pointer}, &pages));
    return nsd_require_intact(pages.allocation);
}

nsd_status nsd_managed_set_arg(cl_kernel kernel, unsigned index, const void *pointer)
{
    NSD_REQUIRE_GIVEN(kernel);
    if (pointer)
        NSD_TRY_LOCKED(check_argument(pointer));
    return nsd_explain_argument(clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index,
                                sizeof pointer);
}

/* Counts the launch once for each allocation. A kernel may follow pointers only into allocations
 * that OpenCL has been told of. */
static nsd_status declare_allocations(const launch *next, uint64_t number)
{
    if (next->claims.count == 0)
        return NSD_OK;
    void **pointers = malloc(next->claims.count * sizeof *pointers);
    NSD_REQUIRE_MEMORY(pointers);
    size_t count = 0;
    FOR_EACH_CLAIM (each, next) {
        nsd_allocation *allocation = each->pages.allocation;
        if (allocation->latest_launch == number)
            continue;
        allocation->latest_launch = number;
        allocation->launches++;
        pointers[count++] = allocation->storage.svm;
    }
    const cl_int code = clSetKernelExecInfo(next->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                            count * sizeof *pointers, pointers);
    free(pointers);
    return nsd_opencl(code, "give a kernel its managed memory");
}

static nsd_status prepare(const launch *next)
{
    static uint64_t launches;
    FOR_EACH_CLAIM (each, next)
        if (!nsd_is_exclusive(each))
            NSD_TRY(nsd_bring_to_device(each->pages, each->writes, next->device));
    NSD_TRY(declare_allocations(next, ++launches));
    FOR_EACH_CLAIM (each, next) {
        NSD_TRY(nsd_add_user(each->pages, next->device, each->writes));
        NSD_TRY(nsd_follow_transfers(each->pages.allocation, next->device));
    }
    return nsd_mark_before_launch(next->device, launches);
}

/* A CPU device's kernel uses a staged allocation where it is. */
static size_t bytes_to_stage(const nsd_claim *claim)
{
    return nsd_is_emulated(claim->pages) ? 0 : claim->staged_bytes;
}

static nsd_status enqueue_staged_copies(const launch *next, nsd_location to)
{
    char *copy = next->staging;
    FOR_EACH_CLAIM (each, next) {
        const size_t bytes = bytes_to_stage(each);
        if (bytes && to == NSD_DEVICE)
            memcpy(copy, each->staged, bytes);
        if (bytes && (to == NSD_DEVICE || each->writes))
            NSD_TRY(nsd_enqueue_svm_copy(next->device, each->staged, bytes, copy, to == NSD_HOST,
                                         NULL));
        copy += bytes;
    }
    return NSD_OK;
}

static void keep_staged_results(const launch *next)
{
    const char *copy = next->staging;
    FOR_EACH_CLAIM (each, next) {
        if (bytes_to_stage(each) && each->writes)
            memcpy(each->staged, copy, bytes_to_stage(each));
        copy += bytes_to_stage(each);
    }
}

/* Keeps the claims as they are while the lock is released. A CPU device's kernel runs in the host's
 * address space, so emulated pages map the device's copy. */
static nsd_status take_claims(const launch *next)
{
    nsd_status status = NSD_OK;
    FOR_EACH_CLAIM (each, next) {
        nsd_allocation *allocation = each->pages.allocation;
        allocation->references++;
        allocation->requests += nsd_is_exclusive(each);
        each->transfers = allocation->transfers.issued;
        if (each->staged)
            nsd_add_holds(each->pages);
        else if (nsd_is_emulated(each->pages))
            status = nsd_first_failure(status, nsd_expose(each->pages));
    }
    return status;
}

static nsd_status release_claims(const launch *next, nsd_status status)
{
    FOR_EACH_CLAIM (each, next) {
        nsd_allocation *allocation = each->pages.allocation;
        if (status == NSD_OK)
            nsd_retire_transfers(allocation, each->transfers);
        allocation->references--;
        allocation->requests -= nsd_is_exclusive(each);
        if (each->staged)
            nsd_drop_holds(each->pages);
        else if (nsd_is_emulated(each->pages))
            status = nsd_first_failure(status, nsd_conceal(each->pages));
        if (allocation->has_waiter)
            nsd_ring_doorbell();
    }
    nsd_managed_broadcast();
    return status;
}

static nsd_status run_to_end(const launch *next)
{
    nsd_status status = take_claims(next);
    if (status == NSD_OK)
        status = enqueue_staged_copies(next, NSD_DEVICE);
    if (status == NSD_OK)
        status = next->enqueue(next);
    if (status == NSD_OK)
        status = enqueue_staged_copies(next, NSD_HOST);
    nsd_managed_unlock();
    status = nsd_first_failure(status, nsd_device_finish(next->device));
    nsd_managed_lock();
    if (status == NSD_OK)
        keep_staged_results(next);
    return release_claims(next, status);
}

static nsd_status run(launch *next)
{
    bool waits = false;
    size_t staged_bytes = 0;
    FOR_EACH_CLAIM (each, next) {
        waits |= each->staged || nsd_is_emulated(each->pages);
        staged_bytes += bytes_to_stage(each);
    }
    if (!waits)
        return next->enqueue(next);
    next->staging = malloc(nsd_max(staged_bytes, 1));
    NSD_REQUIRE_MEMORY(next->staging);
    return run_to_end(next);
}

static nsd_status launch_locked(launch *next)
{
    NSD_TRY(nsd_claim_uses(next->device, next->uses, next->use_count, &next->claims));
    NSD_TRY(prepare(next));
    NSD_TRY(run(next));
    FOR_EACH_CLAIM (each, next)
        NSD_TRY(nsd_return_pinned(each->pages, next->device));
    return NSD_OK;
}

static nsd_status launch_with(launch *next, const nsd_managed_use *uses, size_t use_count)
{
    NSD_REQUIRE(uses || use_count == 0, NSD_BAD_ARGUMENT, "%zu uses were given as NULL", use_count);
    nsd_managed_use *copy = NULL;
    if (uses) {
        copy = calloc(nsd_max(use_count, 1), sizeof *uses);
        NSD_REQUIRE_MEMORY(copy);
        next->uses = memcpy(copy, uses, use_count * sizeof *uses);
        next->use_count = use_count;
    }
    nsd_managed_lock();
    const nsd_status status = launch_locked(next);
    nsd_managed_unlock();
    free(copy);
    free(next->claims.items);
    free(next->staging);
    return status;
}

static nsd_status enqueue_groups(const void *context)
{
    const launch *next = context;
    return nsd_kernel_launch(next->device, next->kernel, next->groups, next->group_size);
}

nsd_status nsd_managed_launch(nsd_device *device, cl_kernel kernel, size_t groups,
                              size_t group_size, const nsd_managed_use *uses, size_t use_count)
{
    NSD_REQUIRE_GIVEN(device && kernel);
    launch next = {.device = device,
                   .kernel = kernel,
                   .enqueue = enqueue_groups,
                   .groups = groups,
                   .group_size = group_size};
    return launch_with(&next, uses, use_count);
}

static nsd_status enqueue_by_caller(const void *context)
{
    const launch *next = context;
    const nsd_span span = nsd_span_begin("managed", "launch by the caller");
    const nsd_status status =
        nsd_enqueue_by_callback(next->device, next->kernel, next->callers_enqueue, next->context);
    nsd_span_end(span);
    return status;
}

nsd_status nsd_managed_enqueue(
    nsd_device *device, cl_kernel kernel, const nsd_managed_use *uses, size_t use_count,
    cl_int (*enqueue)(cl_command_queue queue, cl_kernel kernel, void *context), void *context)
{
    NSD_REQUIRE_GIVEN(device && kernel && enqueue);
    launch next = {.device = device,
                   .kernel = kernel,
                   .enqueue = enqueue_by_caller,
                   .callers_enqueue = enqueue,
                   .context = context};
    return launch_with(&next, uses, use_count);
}
