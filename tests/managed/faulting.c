#include "tests/managed/faulting.h"

#include "host/runtime/system.h"

enum {
    TASK_WORDS = 1000
};

static const char source[] =
    "#include <nearside/paging/array.clh>\n"
    "typedef struct { nsd_array words; uint4 params; __global uint *total; } task_context;"
    "typedef struct { uint next, end; } task_state;"
    "void task_begin(const task_context *c, task_state *s, ulong task) {"
    "    s->next = c->params.x + 1000 * task;"
    "    s->end = min(s->next + 1000, c->params.y);"
    "}"
    "nsd_step task_step(const task_context *c, task_state *s) {"
    "    nsd_cursor cursor = NSD_NO_CURSOR;"
    "    __global uint *word = NSD_SEEK(uint, &c->words, &cursor, s->next, c->params.z != 0);"
    "    if (!word)"
    "        return NSD_STALLED;"
    "    const uint count = min(NSD_SPAN(uint, &c->words, s->next), s->end - s->next);"
    "    uint sum = 0;"
    "    for (uint i = 0; i < count; i++) {"
    "        sum += word[i];"
    "        if (c->params.z)"
    "            word[i] += c->params.w;"
    "    }"
    "    nsd_release(&c->words, &cursor);"
    "    atomic_add(c->total, sum);"
    "    s->next += count;"
    "    return s->next == s->end ? NSD_DONE : NSD_READY;"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void visit(nsd_array_id words, uint4 params, __global uint *total, NSD_PAGING,"
    "                    NSD_SCHEDULE) {"
    "    const task_context context = {NSD_ARRAY(words), params, total};"
    "    NSD_RUN_TASKS(&context);"
    "}";

static faulting job_on(nsd_device *device, nsd_managed_cache *cache)
{
    faulting kernel = {0};
    assert_ok(nsd_managed_job_create(cache, source, "visit", NULL, &kernel.job));
    assert_ok(nsd_buffer_create(device, sizeof(uint32_t), &kernel.total));
    assert_ok(nsd_job_set_buffer(nsd_managed_job_get(kernel.job), 2, kernel.total));
    return kernel;
}

faulting make_faulting(nsd_device *device, size_t frames, nsd_paging_mode mode)
{
    nsd_managed_cache *cache;
    nsd_managed_cache_options options = NSD_MANAGED_CACHE_OPTIONS_INIT;
    options.mode = mode;
    assert_ok(nsd_managed_cache_create(device, frames << 16, &options, &cache));
    faulting kernel = job_on(device, cache);
    kernel.cache = cache;
    return kernel;
}

faulting share_cache(nsd_device *device, const faulting *owner)
{
    return job_on(device, owner->cache);
}

void free_faulting(const faulting *kernel)
{
    nsd_managed_cache_destroy(kernel->cache);
    nsd_managed_job_destroy(kernel->job);
    nsd_buffer_destroy(kernel->total);
}

nsd_status run_faulting(const faulting *kernel, const void *start, size_t first, size_t count,
                        bool writes, uint32_t amount, uint32_t *sum)
{
    const cl_uint4 params = {{(cl_uint)first, (cl_uint)(first + count), writes, amount}};
    *sum = 0;
    NSD_TRY(nsd_buffer_write(kernel->total, 0, sizeof *sum, sum));
    NSD_TRY(nsd_managed_job_set_array(kernel->job, 0, start));
    NSD_TRY(nsd_job_set_arg(nsd_managed_job_get(kernel->job), 1, sizeof params, &params));
    NSD_TRY(nsd_managed_job_run(kernel->job, nsd_divide_up(count, TASK_WORDS), NULL));
    return nsd_buffer_read(kernel->total, 0, sizeof *sum, sum);
}
