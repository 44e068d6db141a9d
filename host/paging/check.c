/* The self-check of paging, and nsd_pager_create(), which it guards. */
#include "host/paging/check.h"

#include "host/paging/coherence.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "host/runtime/system.h"
#include "host/schedule/job.h"
#include "host/schedule/setting.h"

#include <stdio.h>
#include <string.h>

enum {
    FRAMES = 4,
    TASKS = 400 /* they touch twice as many pages as there are frames */
};

typedef struct {
    nsd_device *device;
    nsd_paging_mode mode;
    nsd_pager *pager;
    nsd_job *job;
    uint32_t words[3 * TASKS];
} paging_check;

static void copy_memory(void *context, unsigned worker, nsd_transfer *batch, size_t count)
{
    (void)context, (void)worker;
    for (const nsd_transfer *each = batch; each < batch + count; each++) {
        char *stored = (char *)each->object + each->offset;
        memcpy(each->writes ? stored : each->memory, each->writes ? each->memory : stored,
               each->bytes);
    }
}

nsd_status nsd_tiny_pager_create(nsd_device *device, nsd_paging_mode mode, void *memory,
                                 size_t bytes, nsd_pager **pager, nsd_space **space)
{
    const nsd_pager_options options = {.bytes = (size_t)FRAMES * NSD_MIN_PAGE_BYTES,
                                       .page_bytes = NSD_MIN_PAGE_BYTES,
                                       .mode = mode,
                                       .store = {.transfer = copy_memory, .workers = 1}};
    const nsd_space_options whole = {
        .bytes = bytes, .object = memory, .name = "the check's array", .writable = true};
    NSD_TRY(nsd_pager_create_unchecked(device, &options, pager));
    return nsd_pager_add(*pager, &whole, space);
}

static uint32_t first_value(size_t index)
{
    return (uint32_t)nsd_mix(index);
}

void nsd_paging_check_fill(uint32_t *words, size_t tasks)
{
    for (size_t i = 0; i < 3 * tasks; i++)
        words[i] = first_value(i);
}

nsd_status nsd_paging_check_verify(const uint32_t *words, size_t tasks)
{
    for (size_t i = 0; i < 3 * tasks; i++) {
        const size_t part = i / tasks, place = i % tasks;
        uint32_t expected = first_value(part == 1 ? tasks - 1 - place : i);
        for (size_t task = 2 * place; part == 2 && task < nsd_min(2 * place + 2, tasks); task++)
            expected += first_value(tasks - 1 - task);
        NSD_REQUIRE(words[i] == expected, NSD_BAD_DATA,
                    "word %zu of a paged array is %u instead of %u", i, words[i], expected);
    }
    return NSD_OK;
}

/* One policy makes one program. This one uses all that the plain launch does, and leaves room on a
 * GPU for the kernels that serve it. */
static nsd_status run_and_verify(paging_check *check)
{
    static const nsd_schedule greedy = {
        .size = sizeof greedy, .policy = NSD_GTO, .slots = 2, .active = 1, .warps = 16};
    const nsd_label policy = nsd_schedule_options(check->device, &greedy, true);
    const nsd_job_options options = {.size = sizeof options, .build_options = policy.chars};
    nsd_space *space;
    nsd_paging_check_fill(check->words, TASKS);
    NSD_TRY(nsd_tiny_pager_create(check->device, check->mode, check->words, sizeof check->words,
                                  &check->pager, &space));
    NSD_TRY(nsd_pager_create_job(check->pager, NSD_PAGING_CHECK_SOURCE, NSD_PAGING_CHECK_KERNEL,
                                 &options, &check->job));
    check->job->has_own_policy = true;
    NSD_TRY(nsd_space_set_arg(space, check->job, 0));
    const nsd_status status = nsd_pager_run(check->pager, check->job, TASKS, &greedy);
    /* A right kernel makes no access out of range. */
    NSD_TRY(status == NSD_BAD_ARGUMENT ? NSD_BAD_DATA : status);
    NSD_TRY(nsd_space_write_back(space, 0, sizeof check->words));
    return nsd_paging_check_verify(check->words, TASKS);
}

static nsd_status run_check(void *context)
{
    paging_check *check = context;
    const nsd_status status = run_and_verify(check);
    nsd_job_destroy(check->job);
    nsd_pager_destroy(check->pager);
    return status;
}

nsd_status nsd_self_check_paged(nsd_device *device, nsd_paging_mode mode, const char *family,
                                const char *code, nsd_status (*check)(void *context), void *context)
{
    nsd_coherence_mode coherence;
    char all_code[512];
    NSD_TRY(nsd_coherence_mode_of(device, &coherence));
    if (mode == NSD_PAGING_AUTO)
        mode = coherence.kind == NSD_AREA_MIRRORED ? NSD_PAGING_REPLAY : NSD_PAGING_LIVE;
    snprintf(all_code, sizeof all_code,
             "/* %s %d %s */\n#include <nearside/paging/commands.cl>\n%s",
             nsd_paging_mode_name(mode), coherence.kind, coherence.options, code);
    return nsd_self_check(device, family, all_code, check, context);
}

nsd_status nsd_check_paging(nsd_device *device, nsd_paging_mode mode)
{
    paging_check check = {.device = device, .mode = mode};
    return nsd_self_check_paged(device, mode, "paging", NSD_PAGING_CHECK_SOURCE, run_check, &check);
}

/* The check comes first, because the caller's frames may fill the device. */
nsd_status nsd_pager_create(nsd_device *device, const nsd_pager_options *options, nsd_pager **pager)
{
    *pager = NULL;
    NSD_TRY(nsd_check_paging(device, options->mode));
    return nsd_pager_create_unchecked(device, options, pager);
}
