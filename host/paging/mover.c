#include "host/paging/mover.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdio.h>
#include <string.h>

/* As in cl/paging/mover.cl. */
typedef struct {
    cl_uint first, count, page_shift, frames_skew, staging_skew, to_staging;
} copy_launch;

static size_t piece_words(const nsd_mover *mover)
{
    return mover->device->info.type == NSD_DEVICE_CPU ? 32 : 1;
}

static nsd_status build_kernels(nsd_mover *mover)
{
    static const char source[] = "#include <nearside/paging/mover.cl>";
    char options[48];
    snprintf(options, sizeof options, "-DPIECE_WORDS=%zu", piece_words(mover));
    NSD_TRY(nsd_kernel_build(mover->device, source, options, "fetch_orders", &mover->fetch));
    NSD_TRY(nsd_kernel_build(mover->device, source, options, "copy_pages", &mover->copy));
    return nsd_kernel_build(mover->device, source, options, "apply_orders", &mover->apply);
}

nsd_status nsd_mover_create(nsd_device *device, nsd_area_kind shared, bool live, bool direct,
                            unsigned page_shift, uint32_t frames, uint32_t slots, nsd_mover *mover)
{
    *mover =
        (nsd_mover){.device = device, .page_shift = page_shift, .by_host = shared == NSD_AREA_SVM};
    mover->direct = direct && !mover->by_host;
    const size_t staged = mover->direct ? 1 : slots;
    NSD_TRY(nsd_area_create(device, mover->by_host ? shared : NSD_AREA_DEVICE,
                            (size_t)frames << page_shift, true, &mover->frames));
    NSD_TRY(nsd_area_create(device, shared, staged << page_shift, true, &mover->staging));
    NSD_TRY(nsd_area_create(device, shared, NSD_MOST_ORDERS * sizeof(nsd_order), false,
                            &mover->orders));
    if (mover->by_host)
        return NSD_OK;
    NSD_TRY(nsd_area_create(device, NSD_AREA_DEVICE, NSD_MOST_ORDERS * sizeof(cl_uint4), false,
                            &mover->moves));
    if (live)
        NSD_TRY(nsd_device_create_queue(device, &mover->side_queue));
    return build_kernels(mover);
}

void nsd_mover_destroy(nsd_mover *mover)
{
    if (mover->side_queue) {
        clFinish(mover->side_queue);
        clReleaseCommandQueue(mover->side_queue);
    }
    nsd_release_kernel(mover->fetch);
    nsd_release_kernel(mover->copy);
    nsd_release_kernel(mover->apply);
    nsd_area_destroy(&mover->table);
    nsd_area_destroy(&mover->frames);
    nsd_area_destroy(&mover->staging);
    nsd_area_destroy(&mover->orders);
    nsd_area_destroy(&mover->moves);
}

static bool moves_page(const nsd_order *order, bool to_staging)
{
    return to_staging ? order->kind == NSD_ORDER_CLEAN : order->kind <= NSD_ORDER_INSTALL_MARKED;
}

static void execute_on_host(const nsd_mover *mover, nsd_order *order)
{
    nsd_page_entry *entries = (nsd_page_entry *)(mover->table.host + sizeof(nsd_table_head));
    _Atomic uint32_t *word = (_Atomic uint32_t *)&entries[order->page].state;
    if (moves_page(order, false))
        entries[order->page].frame = order->frame;
    uint32_t found = atomic_load(word);
    while (nsd_state_after(order->kind, found) != found &&
           !atomic_compare_exchange_weak(word, &found, nsd_state_after(order->kind, found)))
        continue;
    order->found = found;
    /* A copy, because a file system may checksum what it writes while tasks change the page. */
    if (moves_page(order, true))
        memcpy(mover->staging.host + ((size_t)order->slot << mover->page_shift),
               mover->frames.host + ((size_t)order->frame << mover->page_shift),
               (size_t)1 << mover->page_shift);
}

static nsd_status launch(const nsd_mover *mover, cl_kernel kernel, size_t items)
{
    const size_t group_size = nsd_min(128, mover->device->info.max_group_size);
    const nsd_ordering ordering = {.queue = mover->side_queue};
    return nsd_enqueue_kernel(mover->device, kernel, nsd_divide_up(nsd_max(items, 1), group_size),
                              group_size, &ordering);
}

/* One copy for each run of neighbouring slots. */
static nsd_status mirror_slots(const nsd_mover *mover, const copy_launch *copy)
{
    const nsd_order *order = nsd_mover_orders(mover) + copy->first, *end = order + copy->count;
    for (size_t run; order < end && !mover->direct; order += run) {
        run = 1;
        if (!moves_page(order, copy->to_staging))
            continue;
        while (order + run < end && moves_page(order + run, copy->to_staging) &&
               order[run].slot == order->slot + run)
            run++;
        NSD_TRY((copy->to_staging ? nsd_area_pull : nsd_area_push)(
            &mover->staging, (size_t)order->slot << mover->page_shift, run << mover->page_shift));
    }
    return NSD_OK;
}

static copy_launch plan_copy(const nsd_mover *mover, bool to_staging)
{
    const nsd_order *orders = nsd_mover_orders(mover);
    uint32_t first = 0, end = mover->order_count;
    while (first < end && !moves_page(&orders[first], to_staging))
        first++;
    while (first < end && !moves_page(&orders[end - 1], to_staging))
        end--;
    return (copy_launch){first,
                         end - first,
                         mover->page_shift,
                         (cl_uint)mover->frames.skew,
                         (cl_uint)mover->staging.skew,
                         to_staging};
}

static nsd_status copy_pages(const nsd_mover *mover, const copy_launch *copy)
{
    const size_t items =
        ((size_t)copy->count << mover->page_shift) / sizeof(cl_uint4) / piece_words(mover);
    NSD_TRY(NSD_SET_ARGS(mover->copy, NSD_ARG(mover->moves.memory), NSD_ARG(mover->frames.memory),
                         NSD_ARG(mover->staging.memory), NSD_ARG(*copy)));
    return launch(mover, mover->copy, items);
}

static nsd_status fetch_orders(const nsd_mover *mover)
{
    NSD_TRY(NSD_SET_ARGS(mover->fetch, NSD_ARG(mover->orders.memory), NSD_ARG(mover->table.memory),
                         NSD_ARG(mover->moves.memory), NSD_ARG(mover->order_count)));
    return launch(mover, mover->fetch, mover->order_count);
}

static nsd_status enqueue_orders(const nsd_mover *mover, const uint32_t *taken)
{
    const size_t bytes = mover->order_count * sizeof(nsd_order);
    const copy_launch in = plan_copy(mover, false), out = plan_copy(mover, true);
    NSD_TRY(nsd_area_push(&mover->orders, 0, bytes));
    NSD_TRY(mirror_slots(mover, &in));
    /* With no orders they are launched empty, which loads them before any kernel waits for them. */
    const bool rehearses = mover->order_count == 0;
    if (in.count > 0 || out.count > 0 || rehearses)
        NSD_TRY(fetch_orders(mover));
    if ((in.count > 0 || rehearses) && !mover->direct)
        NSD_TRY(copy_pages(mover, &in));
    NSD_TRY(NSD_SET_ARGS(mover->apply, NSD_ARG(mover->orders.memory), NSD_ARG(mover->table.memory),
                         NSD_ARG(mover->order_count), {sizeof(cl_uint4), taken}));
    NSD_TRY(launch(mover, mover->apply, mover->order_count));
    if (out.count > 0 && !mover->direct)
        NSD_TRY(copy_pages(mover, &out));
    NSD_TRY(mirror_slots(mover, &out));
    return nsd_area_pull(&mover->orders, 0, bytes);
}

nsd_status nsd_mover_execute(nsd_mover *mover, const uint32_t taken[NSD_MISS_QUEUES])
{
    if (!mover->by_host) {
        const nsd_status status = enqueue_orders(mover, taken);
        const cl_int code = clFinish(mover->side_queue ? mover->side_queue : mover->device->queue);
        return status == NSD_OK ? nsd_opencl(code, "move pages") : status;
    }
    nsd_table_head *head = (nsd_table_head *)mover->table.host;
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        atomic_store((_Atomic uint32_t *)&head->queues[queue].taken, taken[queue]);
    for (uint32_t i = 0; i < mover->order_count; i++)
        execute_on_host(mover, nsd_mover_orders(mover) + i);
    return NSD_OK;
}
