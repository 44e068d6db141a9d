#include "host/paging/commands.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdio.h>
#include <string.h>

/* As in cl/paging/commands.cl. */
typedef struct {
    cl_uint first, count, page_shift, frames_skew, staging_skew, to_staging;
} copy_launch;

static size_t piece_words(const nsd_page_commands *commands)
{
    return commands->device->traits.simd_width == 1 ? 32 : 1;
}

static nsd_status build_kernels(nsd_page_commands *commands)
{
    static const char source[] = "#include <nearside/paging/commands.cl>";
    char options[48];
    snprintf(options, sizeof options, "-DPIECE_WORDS=%zu", piece_words(commands));
    NSD_TRY(
        nsd_kernel_build(commands->device, source, options, "fetch_commands", &commands->fetch));
    NSD_TRY(nsd_kernel_build(commands->device, source, options, "copy_pages", &commands->copy));
    return nsd_kernel_build(commands->device, source, options, "apply_commands", &commands->apply);
}

nsd_status nsd_commands_create(nsd_device *device, nsd_area_kind shared, bool live, bool direct,
                               unsigned page_shift, uint32_t frames, uint32_t slots,
                               nsd_page_commands *commands)
{
    *commands = (nsd_page_commands){
        .device = device, .page_shift = page_shift, .by_host = shared == NSD_AREA_SVM};
    commands->direct = direct && !commands->by_host;
    const size_t staged = commands->direct ? 1 : slots;
    NSD_TRY(nsd_area_create(device, commands->by_host ? shared : NSD_AREA_DEVICE,
                            (size_t)frames << page_shift, true, &commands->frames));
    NSD_TRY(nsd_area_create(device, shared, staged << page_shift, true, &commands->staging));
    NSD_TRY(nsd_area_create(device, shared, NSD_MAX_PAGE_COMMANDS * sizeof(nsd_page_command), false,
                            &commands->batch));
    if (commands->by_host)
        return NSD_OK;
    NSD_TRY(nsd_area_create(device, NSD_AREA_DEVICE, NSD_MAX_PAGE_COMMANDS * sizeof(cl_uint4),
                            false, &commands->moves));
    if (live)
        NSD_TRY(nsd_device_create_queue(device, &commands->side_queue));
    return build_kernels(commands);
}

void nsd_commands_destroy(nsd_page_commands *commands)
{
    if (commands->side_queue) {
        clFinish(commands->side_queue);
        clReleaseCommandQueue(commands->side_queue);
    }
    nsd_release_kernel(commands->fetch);
    nsd_release_kernel(commands->copy);
    nsd_release_kernel(commands->apply);
    nsd_area_destroy(&commands->table);
    nsd_area_destroy(&commands->frames);
    nsd_area_destroy(&commands->staging);
    nsd_area_destroy(&commands->batch);
    nsd_area_destroy(&commands->moves);
}

static nsd_status copy_table(const nsd_page_commands *commands, const nsd_area *larger)
{
    if (!commands->table.memory)
        return NSD_OK;
    NSD_TRY(nsd_enqueue_copy(commands->device, commands->table.memory, 0, larger->memory, 0,
                             nsd_entry_offset(commands->table_pages), NULL));
    return nsd_device_finish(commands->device);
}

nsd_status nsd_commands_grow_table(nsd_page_commands *commands, uint32_t pages)
{
    if (pages <= commands->table_pages)
        return NSD_OK;
    const size_t bytes = nsd_entry_offset(pages);
    NSD_TRY(nsd_device_require_room(commands->device, bytes, bytes,
                                    "a page table of such small pages"));
    nsd_area table;
    nsd_status status = nsd_area_create(
        commands->device, commands->by_host ? NSD_AREA_SVM : NSD_AREA_DEVICE, bytes, false, &table);
    if (status == NSD_OK)
        status = copy_table(commands, &table);
    nsd_area_destroy(status == NSD_OK ? &commands->table : &table);
    NSD_TRY(status);
    commands->table = table;
    commands->table_pages = pages;
    return NSD_OK;
}

static bool moves_page(const nsd_page_command *command, bool to_staging)
{
    return to_staging ? command->kind == NSD_CMD_CLEAN : command->kind <= NSD_CMD_INSTALL_MARKED;
}

static void execute_on_host(const nsd_page_commands *commands, nsd_page_command *command)
{
    nsd_page_entry *entries = (nsd_page_entry *)(commands->table.host + sizeof(nsd_table_head));
    _Atomic uint32_t *word = (_Atomic uint32_t *)&entries[command->page].state;
    if (moves_page(command, false))
        entries[command->page].frame = command->frame;
    uint32_t found = atomic_load(word);
    while (nsd_state_after(command->kind, found) != found &&
           !atomic_compare_exchange_weak(word, &found, nsd_state_after(command->kind, found)))
        continue;
    command->found = found;
    /* Staged, because a file system may checksum what it writes while tasks change the page. */
    if (moves_page(command, true))
        memcpy(commands->staging.host + ((size_t)command->slot << commands->page_shift),
               commands->frames.host + ((size_t)command->frame << commands->page_shift),
               (size_t)1 << commands->page_shift);
}

static nsd_status launch(const nsd_page_commands *commands, cl_kernel kernel, size_t items)
{
    const size_t group_size = nsd_min(128, commands->device->info.max_group_size);
    const nsd_ordering ordering = {.queue = commands->side_queue};
    return nsd_enqueue_kernel(commands->device, kernel,
                              nsd_divide_up(nsd_max(items, 1), group_size), group_size, &ordering);
}

/* Mirrors the staging area, with one copy for each run of consecutive slots. */
static nsd_status mirror_slots(const nsd_page_commands *commands, const copy_launch *copy)
{
    const nsd_page_command *command = nsd_commands_batch(commands) + copy->first,
                           *end = command + copy->count;
    for (size_t run; command < end && !commands->direct; command += run) {
        run = 1;
        if (!moves_page(command, copy->to_staging))
            continue;
        while (command + run < end && moves_page(command + run, copy->to_staging) &&
               command[run].slot == command->slot + run)
            run++;
        NSD_TRY((copy->to_staging ? nsd_area_pull : nsd_area_push)(
            &commands->staging, (size_t)command->slot << commands->page_shift,
            run << commands->page_shift));
    }
    return NSD_OK;
}

static copy_launch plan_copy(const nsd_page_commands *commands, bool to_staging)
{
    const nsd_page_command *batch = nsd_commands_batch(commands);
    uint32_t first = 0, end = commands->count;
    while (first < end && !moves_page(&batch[first], to_staging))
        first++;
    while (first < end && !moves_page(&batch[end - 1], to_staging))
        end--;
    return (copy_launch){first,
                         end - first,
                         commands->page_shift,
                         (cl_uint)commands->frames.skew,
                         (cl_uint)commands->staging.skew,
                         to_staging};
}

static nsd_status copy_pages(const nsd_page_commands *commands, const copy_launch *copy)
{
    const size_t items =
        ((size_t)copy->count << commands->page_shift) / sizeof(cl_uint4) / piece_words(commands);
    NSD_TRY(NSD_SET_ARGS(commands->copy, NSD_ARG(commands->moves.memory),
                         NSD_ARG(commands->frames.memory), NSD_ARG(commands->staging.memory),
                         NSD_ARG(*copy)));
    return launch(commands, commands->copy, items);
}

static nsd_status fetch_commands(const nsd_page_commands *commands)
{
    NSD_TRY(NSD_SET_ARGS(commands->fetch, NSD_ARG(commands->batch.memory),
                         NSD_ARG(commands->table.memory), NSD_ARG(commands->moves.memory),
                         NSD_ARG(commands->count)));
    return launch(commands, commands->fetch, commands->count);
}

static nsd_status enqueue_commands(const nsd_page_commands *commands, const uint32_t *taken)
{
    const size_t bytes = commands->count * sizeof(nsd_page_command);
    const copy_launch in = plan_copy(commands, false), out = plan_copy(commands, true);
    NSD_TRY(nsd_area_push(&commands->batch, 0, bytes));
    NSD_TRY(mirror_slots(commands, &in));
    /* An empty batch launches every kernel, which loads them before any task waits for them. */
    const bool warms_up = commands->count == 0;
    if (in.count > 0 || out.count > 0 || warms_up)
        NSD_TRY(fetch_commands(commands));
    if ((in.count > 0 || warms_up) && !commands->direct)
        NSD_TRY(copy_pages(commands, &in));
    NSD_TRY(NSD_SET_ARGS(commands->apply, NSD_ARG(commands->batch.memory),
                         NSD_ARG(commands->table.memory), NSD_ARG(commands->count),
                         {sizeof(cl_uint4), taken}));
    NSD_TRY(launch(commands, commands->apply, commands->count));
    if (out.count > 0 && !commands->direct)
        NSD_TRY(copy_pages(commands, &out));
    NSD_TRY(mirror_slots(commands, &out));
    return nsd_area_pull(&commands->batch, 0, bytes);
}

nsd_status nsd_commands_execute(nsd_page_commands *commands, const uint32_t taken[NSD_MISS_QUEUES])
{
    if (!commands->by_host) {
        const nsd_status status = enqueue_commands(commands, taken);
        const cl_int code =
            clFinish(commands->side_queue ? commands->side_queue : commands->device->queue);
        return status == NSD_OK ? nsd_opencl(code, "move pages") : status;
    }
    nsd_table_head *head = (nsd_table_head *)commands->table.host;
    for (unsigned queue = 0; queue < NSD_MISS_QUEUES; queue++)
        atomic_store((_Atomic uint32_t *)&head->queues[queue].taken, taken[queue]);
    for (uint32_t i = 0; i < commands->count; i++)
        execute_on_host(commands, nsd_commands_batch(commands) + i);
    return NSD_OK;
}
