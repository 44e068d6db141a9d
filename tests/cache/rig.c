#include "tests/cache/rig.h"

#include "host/runtime/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rig shared_rig;

static nsd_status run_job(void *cache, nsd_job *job, uint64_t count)
{
    return nsd_cache_run(cache, job, count, NULL);
}

rig *set_up_cache(void **state, nsd_cache_options options)
{
    rig *r = *state;
    options.size = sizeof options;
    options.mode = r->mode;
    const nsd_status status = nsd_cache_create(r->device, &options, &r->cache);
    skip_unless(status != NSD_UNSUPPORTED, nsd_last_error());
    assert_ok(status);
    r->with = (job_driver){.device = r->device, .run = run_job, .context = r->cache};
    assert_ok(nsd_cache_create_job(r->cache, operations_source, "operate", NULL, &r->with.job));
    return r;
}

void open_array(rig *r, const char *path, nsd_array_options options)
{
    options.size = sizeof options;
    assert_ok(nsd_array_open(r->cache, path, &options, &r->array));
    assert_ok(nsd_job_set_array(r->with.job, 0, r->array));
}

/* With a length, other bytes follow the array. */
static size_t stored_bytes(const rig_plan *plan)
{
    return plan->array.offset + plan->bytes + (plan->array.length ? 2 * PAGE : 0);
}

/* Writes the file's stripes of the model, or else compares them. */
static void walk_file(const rig *r, unsigned index, bool writes)
{
    const rig_plan *plan = &r->plan;
    const size_t total = stored_bytes(plan);
    const size_t stripe = plan->files > 1 ? plan->array.stripe_bytes : nsd_max(total, 1);
    char *found = malloc(stripe);
    FILE *file = fopen(r->paths[index].chars, writes ? "wb" : "rb");
    assert_that(file && found, "cannot open %s", r->paths[index].chars);
    bool good = true;
    for (size_t at = index * stripe; at < total && good; at += plan->files * stripe) {
        const char *expected = r->stored + at;
        const size_t bytes = nsd_min(stripe, total - at);
        good = writes ? fwrite(expected, bytes, 1, file) == 1
                      : fread(found, bytes, 1, file) == 1 && memcmp(found, expected, bytes) == 0;
    }
    good = good && (writes || fgetc(file) == EOF);
    free(found);
    assert_that(fclose(file) == 0 && good, "%s differs from the model", r->paths[index].chars);
}

rig *set_up(void **state, rig_plan plan)
{
    static const char *const names[MAX_FILES] = {"words-0", "words-1", "words-2", "words-3"};
    const char *paths[MAX_FILES];
    rig *r = set_up_cache(state, plan.cache);
    const bool creates = plan.array.access == NSD_CREATE;
    plan.files = plan.files ? plan.files : 1;
    plan.array.size = sizeof plan.array;
    plan.array.bytes = plan.bytes;
    r->plan = plan;
    r->stored = creates ? calloc(stored_bytes(&plan) + sizeof *r->model, 1)
                        : (char *)pattern_of(stored_bytes(&plan));
    r->model = (uint32_t *)(r->stored + plan.array.offset);
    for (unsigned i = 0; i < plan.files; i++) {
        r->paths[i] = scratch_path(names[i]);
        paths[i] = r->paths[i].chars;
        if (!creates)
            walk_file(r, i, true);
    }
    assert_ok(nsd_array_open_striped(r->cache, paths, plan.files, &plan.array, &r->array));
    assert_ok(nsd_job_set_array(r->with.job, 0, r->array));
    return r;
}

rig *set_up_small(void **state, size_t pages, nsd_array_access access)
{
    return set_up(
        state, (rig_plan){.cache.bytes = 16 * PAGE, .array.access = access, .bytes = pages * PAGE});
}

int tear_down(void **state)
{
    rig *r = *state;
    nsd_job_destroy(r->with.job);
    nsd_cache_destroy(r->cache);
    free(r->stored);
    *r = (rig){.device = r->device, .mode = r->mode};
    return 0;
}

static nsd_status touch_pages(const rig *r, operation first, size_t count, size_t stride)
{
    operation *list = calloc(count, sizeof *list);
    assert_that(list, "out of memory");
    for (size_t i = 0; i < count; i++) {
        list[i] = first;
        list[i].index += i * stride * PAGE_WORDS;
    }
    const nsd_status status = operate(&r->with, list, count);
    for (size_t i = 0; i < count && status == NSD_OK; i++) {
        if (first.kind == OP_WRITE)
            r->model[list[i].index] = first.value;
        else
            assert_int_equal(list[i].answer, r->model ? r->model[list[i].index] : 0);
    }
    free(list);
    return status;
}

nsd_status read_pages(const rig *r, size_t first, size_t count, size_t stride)
{
    return touch_pages(r, (operation){.kind = OP_READ, .index = first * PAGE_WORDS}, count, stride);
}

nsd_status write_pages(const rig *r, size_t first, size_t count, uint32_t value)
{
    const operation write = {.kind = OP_WRITE, .index = first * PAGE_WORDS, .value = value};
    return touch_pages(r, write, count, 1);
}

void assert_files_match_model(const rig *r)
{
    for (unsigned i = 0; i < r->plan.files; i++)
        walk_file(r, i, false);
}

int use_rig(void **state)
{
    *state = &shared_rig;
    return 0;
}

int run_in_both_modes(const struct CMUnitTest *tests, size_t count)
{
    int failed = 0;
    if (nsd_device_open(NULL, &shared_rig.device) != NSD_OK)
        return EXIT_FAILURE;
    for (nsd_paging_mode mode = NSD_PAGING_LIVE; mode <= NSD_PAGING_REPLAY; mode++) {
        shared_rig.mode = mode;
        failed += _cmocka_run_group_tests(nsd_paging_mode_name(mode), tests, count, NULL, NULL);
    }
    nsd_device_close(shared_rig.device);
    return failed;
}
