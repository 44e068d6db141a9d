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

/* Up to this much is copied in the launch's own queue. More is worth overlapping earlier kernels.
 */
static const size_t max_bytes_in_line = (size_t)4 << 20;

/* Pages that a launch may use. */
typedef struct {
    nsd_pages pages;
    bool writes;
    uint64_t transfers; /* of the allocation, before the kernel */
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

static nsd_status claim_everything(launch *next)
{
    for (size_t i = 0; i < nsd_allocation_total(); i++) {
        nsd_allocation *each = nsd_allocation_at(i);
        if (each->device->context != next->device->context || each->info.kind == NSD_PAGED_ONLY)
            continue;
        NSD_TRY(nsd_require_intact(each));
        next->claims[next->claim_count++] = (claim){.pages = nsd_all_pages(each), .writes = true};
    }
    return NSD_OK;
}

static nsd_status make_claims(launch *next)
{
    const size_t capacity = next->uses ? next->use_count : nsd_allocation_total();
    free(next->claims);
    next->claim_count = 0;
    next->claims = malloc(nsd_max(capacity, 1) * sizeof *next->claims);
    NSD_REQUIRE_MEMORY(next->claims);
    for (size_t i = 0; i < next->use_count; i++)
        NSD_TRY(add_claim(next, &next->uses[i]));
    return next->uses ? NSD_OK : claim_everything(next);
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

static nsd_status bring_unready(nsd_pages pages, nsd_touch touch)
{
    for (nsd_pages run = nsd_before(pages); nsd_next_unready(&run, pages.end, touch.writes);) {
        nsd_age_pins(run);
        NSD_TRY(nsd_move_pages(run, touch));
        nsd_note_ready(run, touch.writes);
    }
    return NSD_OK;
}

nsd_status nsd_bring_to_device(nsd_pages pages, bool writes, const nsd_device *launcher)
{
    nsd_allocation *allocation = pages.allocation;
    if (allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    size_t bytes = 0;
    for (nsd_pages run = nsd_before(pages); nsd_next_unready(&run, pages.end, writes);)
        bytes += nsd_pages_bytes(run);
    if (bytes == 0)
        return NSD_OK;
    nsd_forget_streams(allocation);
    NSD_TRY(nsd_catch_faults());
    const bool in_line = launcher == allocation->device && bytes <= max_bytes_in_line;
    const nsd_span span = nsd_span_begin("managed", "claim pages");
    const nsd_status status = bring_unready(
        pages, (nsd_touch){.by = NSD_DEVICE, .writes = writes, .in_device_queue = in_line});
    nsd_span_end(span);
    return status;
}

/* Counts the launch once for each allocation. A kernel may follow pointers only into allocations
 * that OpenCL has been told of. */
static nsd_status declare_allocations(const launch *next, uint64_t number)
{
    if (next->claim_count == 0)
        return NSD_OK;
    void **pointers = malloc(next->claim_count * sizeof *pointers);
    NSD_REQUIRE_MEMORY(pointers);
    size_t count = 0;
    for (size_t i = 0; i < next->claim_count; i++) {
        nsd_allocation *each = next->claims[i].pages.allocation;
        if (each->latest_launch == number)
            continue;
        each->latest_launch = number;
        each->launches++;
        pointers[count++] = each->storage.svm;
    }
    const cl_int code = clSetKernelExecInfo(next->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                            count * sizeof *pointers, pointers);
    free(pointers);
    return nsd_opencl(code, "give a kernel its managed memory");
}

static nsd_status prepare(const launch *next)
{
    static uint64_t launches;
    const claim *const end = next->claims + next->claim_count;
    for (const claim *each = next->claims; each < end; each++)
        NSD_TRY(require_not_held(each->pages));
    for (const claim *each = next->claims; each < end; each++)
        NSD_TRY(nsd_bring_to_device(each->pages, each->writes, next->device));
    NSD_TRY(declare_allocations(next, ++launches));
    for (const claim *each = next->claims; each < end; each++) {
        NSD_TRY(nsd_add_user(each->pages, next->device, each->writes));
        NSD_TRY(nsd_follow_transfers(each->pages.allocation, next->device));
    }
    return nsd_mark_before_launch(next->device, launches);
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

    for (claim *each = next->claims; each < end; each++) {
        each->pages.allocation->references += !is_emulated(each);
        each->transfers = each->pages.allocation->transfers.issued;
    }
    nsd_managed_unlock();
    status = nsd_first_failure(status, nsd_device_finish(next->device));
    nsd_managed_lock();
    for (const claim *each = next->claims; each < end; each++) {
        each->pages.allocation->references--;
        if (status == NSD_OK)
            nsd_retire_transfers(each->pages.allocation, each->transfers);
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
        NSD_TRY(nsd_return_pinned(next->claims[i].pages, next->device));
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
