/* Launches unmodified kernels. They cannot fault, so all pages that they may use migrate first. */
#include "host/managed/launch.h"

#include "host/managed/cache/requests.h"
#include "host/managed/coherence/migrate.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/vm/faults.h"
#include "host/measure/trace.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

/* Pages that a launch may use. */
typedef struct {
    nsd_pages pages;
    bool writes;
} claim;

typedef struct {
    nsd_device *device;
    cl_kernel kernel;
    nsd_managed_use *uses; /* a copy of the caller's, or NULL for everything */
    size_t use_count;
    nsd_status (*enqueue)(const void *launch);
    size_t groups, group_size;
    cl_int (*callers_enqueue)(cl_command_queue queue, cl_kernel kernel, void *context);
    void *context;

    claim *claims;
    size_t claim_count;
} launch;

static nsd_status require_addressable(const nsd_allocation *allocation)
{
    NSD_REQUIRE(allocation->info.kind != NSD_PAGED_ONLY, NSD_UNSUPPORTED,
                "only kernels that fault can use this managed memory, since %s",
                allocation->info.reason);
    return NSD_OK;
}

static nsd_status check_argument(const void *pointer)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_pages(pointer, 1, &pages));
    return require_addressable(pages.allocation);
}

nsd_status nsd_managed_set_arg(cl_kernel kernel, unsigned index, const void *pointer)
{
    NSD_REQUIRE_GIVEN(kernel);
    if (pointer)
        NSD_TRY_LOCKED(check_argument(pointer));
    return nsd_explain_argument(clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index,
                                sizeof pointer);
}

nsd_status nsd_locate_use(const nsd_managed_use *use, nsd_pages *pages)
{
    NSD_REQUIRE(use->access == NSD_MANAGED_READ || use->access == NSD_MANAGED_READ_WRITE,
                NSD_BAD_ARGUMENT, "%d is no kind of access", use->access);
    NSD_TRY(nsd_locate_pages(use->pointer, nsd_max(use->bytes, 1), pages));
    if (use->bytes == 0)
        pages->end = pages->allocation->page_count;
    return require_addressable(pages->allocation);
}

static nsd_status add_claim(launch *next, const nsd_managed_use *use)
{
    claim *added = &next->claims[next->claim_count];
    NSD_TRY(nsd_locate_use(use, &added->pages));
    NSD_TRY(nsd_require_intact(added->pages.allocation));
    NSD_TRY(nsd_require_usable_by(added->pages.allocation, next->device));
    added->writes = use->access == NSD_MANAGED_READ_WRITE;
    next->claim_count++;
    return NSD_OK;
}

static nsd_status make_claims(launch *next)
{
    size_t capacity = next->use_count + 1;
    for (const nsd_allocation *each = nsd_first_allocation(); each; each = each->next)
        capacity += !next->uses;
    free(next->claims);
    next->claim_count = 0;
    next->claims = malloc(capacity * sizeof *next->claims);
    NSD_REQUIRE_MEMORY(next->claims);
    for (size_t i = 0; i < next->use_count; i++)
        NSD_TRY(add_claim(next, &next->uses[i]));
    for (nsd_allocation *each = nsd_first_allocation(); each && !next->uses; each = each->next)
        if (each->device->context == next->device->context && each->info.kind != NSD_PAGED_ONLY)
            NSD_TRY(add_claim(next, &(nsd_managed_use){.pointer = each->info.start}));
    return NSD_OK;
}

/* Waits once, or takes one allocation out of its cache. That releases the lock, so unless
 * `are_free` is set the claims must be made again. */
static nsd_status wait_or_detach(const launch *next, bool for_faults, bool *are_free)
{
    bool busy = false;
    *are_free = false;
    for (size_t i = 0; i < next->claim_count; i++) {
        nsd_allocation *each = next->claims[i].pages.allocation;
        if (each->member && !each->requests)
            return nsd_leave_cache(each, true);
        busy |= each->requests || (for_faults && each->has_waiter);
    }
    if (busy)
        nsd_managed_wait();
    *are_free = !busy;
    return NSD_OK;
}

static nsd_status claim_when_free(launch *next)
{
    const double until = nsd_now() + NSD_FAULT_PRIORITY_SECONDS;
    for (bool are_free = false; !are_free;) {
        NSD_TRY(make_claims(next));
        NSD_TRY(wait_or_detach(next, nsd_now() < until, &are_free));
    }
    return NSD_OK;
}

static nsd_status require_not_held(nsd_pages pages)
{
    const nsd_allocation *allocation = pages.allocation;
    if (!allocation->held_pages || allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    for (const nsd_page *page = allocation->pages + pages.first;
         page < allocation->pages + pages.end; page++)
        NSD_REQUIRE(!page->holds || nsd_page_would_map(page, allocation->info.maps),
                    NSD_BAD_ARGUMENT,
                    "the launch would take a held page from the host: release it first, or name "
                    "the launch's uses");
    return NSD_OK;
}

/* A range with pinned pages is never ready, since each launch ages them and may return them. */
static void note_ready(nsd_pages pages, bool writes)
{
    nsd_pages *ready = &pages.allocation->ready[writes];
    for (size_t i = pages.first; i < pages.end; i++)
        if (pages.allocation->pages[i].pinned)
            return;
    if (pages.first <= ready->end && ready->first <= pages.end) {
        pages.first = nsd_min(pages.first, ready->first);
        pages.end = nsd_max(pages.end, ready->end);
    }
    *ready = pages;
}

nsd_status nsd_bring_to_device(nsd_pages pages, bool writes)
{
    nsd_allocation *allocation = pages.allocation;
    if (nsd_is_ready(pages, writes) || allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    nsd_age_pins(pages);
    nsd_forget_streams(allocation);
    NSD_TRY(nsd_catch_faults());
    const nsd_span span = nsd_span_begin("managed", "claim pages");
    const nsd_status status = nsd_move_pages(pages, (nsd_touch){NSD_DEVICE, writes, false});
    nsd_span_end(span);
    if (status == NSD_OK)
        note_ready(pages, writes);
    return status;
}

/* A kernel may follow pointers only into allocations that OpenCL has been told of. */
static nsd_status declare_allocations(const launch *next)
{
    if (next->claim_count == 0)
        return NSD_OK;
    void **pointers = malloc(next->claim_count * sizeof *pointers);
    NSD_REQUIRE_MEMORY(pointers);
    for (size_t i = 0; i < next->claim_count; i++)
        pointers[i] = next->claims[i].pages.allocation->storage.svm;
    const cl_int code = clSetKernelExecInfo(next->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                            next->claim_count * sizeof *pointers, pointers);
    free(pointers);
    return nsd_opencl(code, "give a kernel its managed memory");
}

static bool claims(const launch *next, const nsd_allocation *allocation)
{
    for (size_t i = 0; i < next->claim_count; i++)
        if (next->claims[i].pages.allocation == allocation)
            return true;
    return false;
}

static nsd_status prepare(const launch *next)
{
    const claim *const end = next->claims + next->claim_count;
    for (const claim *each = next->claims; each < end; each++)
        NSD_TRY(require_not_held(each->pages));
    NSD_TRY(declare_allocations(next));
    for (const claim *each = next->claims; each < end; each++)
        NSD_TRY(nsd_bring_to_device(each->pages, each->writes));
    for (nsd_allocation *each = nsd_first_allocation(); each; each = each->next) {
        const bool claimed = claims(next, each);
        each->launches += claimed;
        NSD_TRY(claimed ? nsd_follow_transfers(each, next->device)
                        : nsd_mark_users(each, next->device));
    }
    for (const claim *each = next->claims; each < end; each++)
        NSD_TRY(nsd_note_user(each->pages, next->device, each->writes));
    return NSD_OK;
}

static bool is_emulated(const claim *each)
{
    return each->pages.allocation->info.kind == NSD_EMULATED_COPIES;
}

/* A CPU device's kernel runs in the host's address space. So emulated pages map the device's copy
 * while it runs, and the caller waits for it. */
static nsd_status run(const launch *next)
{
    const claim *const end = next->claims + next->claim_count;
    nsd_status status = NSD_OK;
    bool emulated = false;
    for (const claim *each = next->claims; each < end; each++)
        if (is_emulated(each)) {
            emulated = true;
            each->pages.allocation->references++;
            status = nsd_first_failure(status, nsd_expose(each->pages));
        }
    if (status == NSD_OK)
        status = next->enqueue(next);
    if (!emulated)
        return status;

    for (const claim *each = next->claims; each < end; each++)
        each->pages.allocation->references += !is_emulated(each);
    nsd_managed_unlock();
    status = nsd_first_failure(status, nsd_device_finish(next->device));
    nsd_managed_lock();
    for (const claim *each = next->claims; each < end; each++) {
        each->pages.allocation->references--;
        if (is_emulated(each))
            status = nsd_first_failure(status, nsd_conceal(each->pages));
    }
    nsd_managed_broadcast();
    return status;
}

static nsd_status launch_locked(launch *next)
{
    NSD_TRY(claim_when_free(next));
    NSD_TRY(prepare(next));
    NSD_TRY(run(next));
    for (size_t i = 0; i < next->claim_count; i++)
        NSD_TRY(nsd_return_pinned(next->claims[i].pages));
    return NSD_OK;
}

static nsd_status launch_with(launch *next, const nsd_managed_use *uses, size_t use_count)
{
    NSD_REQUIRE(uses || use_count == 0, NSD_BAD_ARGUMENT, "%zu uses were given as NULL", use_count);
    if (uses) {
        next->uses = calloc(nsd_max(use_count, 1), sizeof *uses);
        NSD_REQUIRE_MEMORY(next->uses);
        memcpy(next->uses, uses, use_count * sizeof *uses);
        next->use_count = use_count;
    }
    nsd_managed_lock();
    const nsd_status status = launch_locked(next);
    nsd_managed_unlock();
    free(next->uses);
    free(next->claims);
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
