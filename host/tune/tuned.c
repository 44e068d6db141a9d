/* Ordinary kernels under the tuner. OpenCL has no way to ask for fewer resident groups, so a kernel
 * that strides is given only that many, and any other is launched that many at a time. */
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/program.h"
#include "host/runtime/source.h"
#include "host/runtime/system.h"
#include "host/tune/inspect.h"
#include "host/tune/tuner.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    unsigned group_size, warps;
} shape;

/* The first is the default. */
static const shape gpu_shapes[] = {{256, 0},  {64, 0},   {128, 0},  {512, 0}, {1024, 0},
                                   {128, 64}, {128, 32}, {128, 16}, {128, 8}};
static const shape cpu_shapes[] = {{16, 0}, {64, 0}, {256, 0}, {1024, 0}};

struct nsd_tuned {
    nsd_device *device;
    cl_kernel kernel;
    char name[256];
    bool strides, has_source;
    unsigned uses;      /* NSD_USES_ flags */
    size_t required[3]; /* by reqd_work_group_size, or zeros */
    size_t max_group_size;
    bool keeps_group;  /* on some rank the kernel can observe its work-group */
    nsd_ndrange range; /* of the launch under way */
    nsd_label kept;    /* the latest launch's work-group, if it was not tuned */
    const shape *shapes;
    size_t largest_launch[NSD_MAX_CANDIDATES];
    nsd_label labels[NSD_MAX_CANDIDATES];
    const char *names[NSD_MAX_CANDIDATES];
    nsd_tuner tuner;
};

static nsd_status enqueue(const nsd_tuned *tuned, size_t first, size_t groups, size_t group_size,
                          nsd_stopwatch *watch)
{
    const nsd_ordering ordering = {.done = nsd_stopwatch_event(watch)};
    return nsd_enqueue_kernel_from(tuned->device, tuned->kernel, first, groups, group_size,
                                   &ordering);
}

/* Gives the range a work-group of up to `size` work-items that divides it. */
static void fit_group(nsd_ndrange *range, size_t size)
{
    for (cl_uint axis = 0; axis < range->dimensions; axis++) {
        /* Devices allow few work-items along the third axis. */
        range->group[axis] = axis < 2 ? size : 1;
        while (range->items[axis] % range->group[axis] != 0)
            range->group[axis] /= 2;
        size /= range->group[axis];
    }
}

static nsd_status cover(const nsd_tuned *tuned, shape wanted, size_t items, nsd_stopwatch *watch)
{
    /* Beyond this the gaps between launches cost more than any residency gains. */
    const size_t max_launches = 64;
    const size_t size = nsd_min(wanted.group_size, tuned->max_group_size), whole = items / size;
    const size_t per_unit = nsd_divide_up((size_t)wanted.warps * NSD_WARP_ITEMS, size);
    const size_t resident = per_unit ? per_unit * tuned->device->info.compute_units : SIZE_MAX;
    nsd_ndrange range = tuned->range;
    if (range.dimensions > 1 || (tuned->uses & NSD_USES_GLOBAL_SIZE && !tuned->strides)) {
        fit_group(&range, size);
        return nsd_enqueue_ndrange(tuned->device, tuned->kernel, &range,
                                   &(nsd_ordering){.done = nsd_stopwatch_event(watch)});
    }
    if (tuned->strides)
        return enqueue(tuned, 0, nsd_min(nsd_divide_up(items, size), resident), size, watch);
    const size_t at_once = whole / max_launches > resident ? whole : nsd_min(resident, whole);
    for (size_t done = 0; done < whole; done += at_once)
        NSD_TRY(enqueue(tuned, done * size, nsd_min(at_once, whole - done), size, watch));
    /* Groups of one, since some drivers compile the kernel for each size of group. */
    return items % size ? enqueue(tuned, whole * size, items % size, 1, watch) : NSD_OK;
}

static nsd_status run_shape(void *context, unsigned candidate, uint64_t items, nsd_stopwatch *watch)
{
    nsd_tuned *tuned = context;
    NSD_TRY(nsd_stopwatch_start(tuned->device, false, watch));
    nsd_stopwatch_note_launch(watch, items, &tuned->largest_launch[candidate]);
    if (items > 0)
        NSD_TRY(cover(tuned, tuned->shapes[candidate], items, watch));
    return nsd_stopwatch_stop(tuned->device, watch);
}

/* One launch, with the work-group `given`. No size is safe to guess for a kernel that observes it.
 */
static nsd_status launch_untuned(nsd_tuned *tuned, const size_t *given)
{
    NSD_REQUIRE(given, NSD_BAD_ARGUMENT,
                "'%s' uses local memory, barriers or its work-group's ids, so it depends on its "
                "work-group size: state that with reqd_work_group_size or nsd_tuned_launch_range()",
                tuned->name);
    nsd_ndrange range = tuned->range;
    char *label = tuned->kept.chars;
    for (cl_uint axis = 0; axis < range.dimensions; axis++) {
        const size_t group = range.group[axis] = given[axis];
        NSD_REQUIRE(group > 0 && group <= tuned->max_group_size, NSD_BAD_ARGUMENT,
                    "'%s' cannot run in work-groups of %zu", tuned->name, group);
        NSD_REQUIRE(range.items[axis] % group == 0 || tuned->strides, NSD_BAD_ARGUMENT,
                    "%zu items are not whole work-groups of '%s', which have %zu",
                    range.items[axis], tuned->name, group);
        range.items[axis] = nsd_divide_up(range.items[axis], group) * group;
        label += sprintf(label, "%s%u", axis ? "x" : "", (unsigned)group);
    }
    return nsd_enqueue_ndrange(tuned->device, tuned->kernel, &range, NULL);
}

nsd_status nsd_tuned_launch_range(nsd_tuned *tuned, unsigned dimensions, const size_t *items,
                                  const size_t *group)
{
    NSD_REQUIRE_GIVEN(tuned && items);
    NSD_REQUIRE(dimensions >= 1 && dimensions <= 3, NSD_BAD_ARGUMENT,
                "cannot launch in %u dimensions", dimensions);
    NSD_REQUIRE(group || tuned->has_source, NSD_BAD_ARGUMENT,
                "the program of '%s' has no source to show what it depends on: give its range and "
                "work-group to nsd_tuned_launch_range()",
                tuned->name);
    tuned->range = (nsd_ndrange){.dimensions = dimensions};
    size_t total = 1;
    for (unsigned axis = 0; axis < dimensions; axis++) {
        tuned->range.items[axis] = items[axis];
        if (__builtin_mul_overflow(total, items[axis], &total))
            total = SIZE_MAX;
    }
    if (!group && !tuned->keeps_group) {
        tuned->kept.chars[0] = '\0';
        return nsd_tuner_launch(&tuned->tuner, total);
    }
    if (!group && tuned->required[0])
        group = tuned->required;
    return nsd_comm_agree(tuned->tuner.key.comm, total ? launch_untuned(tuned, group) : NSD_OK);
}

nsd_status nsd_tuned_launch(nsd_tuned *tuned, size_t items)
{
    NSD_REQUIRE_GIVEN(tuned);
    NSD_REQUIRE(
        !(tuned->uses & NSD_USES_DIMENSIONS) && tuned->required[1] * tuned->required[2] <= 1,
        NSD_BAD_ARGUMENT,
        "'%s' uses more than one dimension: launch it with nsd_tuned_launch_range()", tuned->name);
    return nsd_tuned_launch_range(tuned, 1, &items, NULL);
}

/* `source` is NULL where it cannot be had. */
static nsd_status learn_kernel(nsd_tuned *tuned, const char *source, const char *options)
{
    NSD_TRY(nsd_opencl(clGetKernelInfo(tuned->kernel, CL_KERNEL_FUNCTION_NAME, sizeof tuned->name,
                                       tuned->name, NULL),
                       "query a kernel"));
    NSD_TRY(nsd_kernel_max_group_size(tuned->device, tuned->kernel, &tuned->max_group_size));
    NSD_TRY(nsd_opencl(clGetKernelWorkGroupInfo(tuned->kernel, tuned->device->id,
                                                CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                                sizeof tuned->required, tuned->required, NULL),
                       "query a kernel"));
    tuned->has_source = source != NULL;
    if (!source)
        return NSD_OK;
    nsd_text expanded = {0};
    bool includes_others;
    nsd_status status = nsd_expand_source(source, &expanded, &includes_others);
    if (status == NSD_OK)
        status =
            nsd_inspect_kernel(tuned->device, expanded.chars, options, tuned->name, &tuned->uses);
    free(expanded.chars);
    return status;
}

/* All ranks need the same candidates, whatever their devices. */
static nsd_status list_shapes(nsd_tuned *tuned)
{
    nsd_tune_key *key = &tuned->tuner.key;
    double any[] = {!tuned->device->traits.on_host,
                    tuned->uses & NSD_USES_GROUP || tuned->required[0]};
    NSD_TRY(nsd_comm_max(key->comm, any, NSD_COUNT_OF(any)));
    const bool any_gpu = any[0] > 0;
    tuned->keeps_group = any[1] > 0;
    tuned->tuner.steady = any_gpu;
    tuned->shapes = any_gpu ? gpu_shapes : cpu_shapes;
    key->count = any_gpu ? NSD_COUNT_OF(gpu_shapes) : NSD_COUNT_OF(cpu_shapes);
    key->names = tuned->names;
    for (unsigned i = 0; i < key->count; i++) {
        char *label = tuned->labels[i].chars;
        const int length = sprintf(label, "%u", tuned->shapes[i].group_size);
        if (tuned->shapes[i].warps)
            sprintf(label + length, "@%u", tuned->shapes[i].warps);
        tuned->names[i] = label;
    }
    return NSD_OK;
}

/* Collective, whatever `status` is. Takes over the caller's reference to `kernel`. */
static nsd_status adopt(nsd_status status, nsd_device *device, cl_kernel kernel, const char *source,
                        const char *key, const nsd_tuned_options *options, nsd_tuned **tuned)
{
    nsd_tuned *made = malloc(sizeof *made);
    if (!made)
        nsd_release_kernel(kernel);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_tuned){.device = nsd_device_retain(device),
                        .kernel = kernel,
                        .strides = options->strides,
                        .tuner = {.key.comm = options->comm,
                                  .context = made,
                                  .run = run_shape,
                                  .retunes = options->retune}};
    const char *build_options = options->build_options ? options->build_options : "";
    nsd_tune_hash *hash = &made->tuner.key.hash;
    if (status == NSD_OK)
        status = learn_kernel(made, source, build_options);
    if (status == NSD_OK)
        status = nsd_tune_hash_begin(device, options->comm, source, hash);
    nsd_tune_hash_add(hash, key);
    nsd_tune_hash_add(hash, build_options);
    nsd_tune_hash_add(hash, options->strides ? "strides" : "");
    status = nsd_comm_agree(options->comm, status);
    if (status == NSD_OK)
        status = list_shapes(made);
    if (status == NSD_OK)
        *tuned = made;
    else
        nsd_tuned_destroy(made);
    return status;
}

nsd_status nsd_tuned_create(nsd_device *device, const char *source, const char *name,
                            const nsd_tuned_options *options, nsd_tuned **tuned)
{
    NSD_REQUIRE_GIVEN(tuned);
    *tuned = NULL;
    NSD_REQUIRE_GIVEN(device && source && name);
    nsd_tuned_options taken;
    NSD_TRY(nsd_take_options(&taken, sizeof taken, options));
    cl_kernel kernel;
    const nsd_status status = nsd_kernel_build(device, source, taken.build_options, name, &kernel);
    return adopt(status, device, kernel, source, name, &taken, tuned);
}

nsd_status nsd_tuned_wrap(nsd_device *device, cl_kernel kernel, const char *key,
                          const nsd_tuned_options *options, nsd_tuned **tuned)
{
    NSD_REQUIRE_GIVEN(tuned);
    *tuned = NULL;
    NSD_REQUIRE_GIVEN(device && kernel && key);
    nsd_tuned_options taken;
    NSD_TRY(nsd_take_options(&taken, sizeof taken, options));
    NSD_TRY(nsd_opencl(clRetainKernel(kernel), "keep a kernel"));
    char *source, *build_options;
    nsd_status status = nsd_kernel_origin(device, kernel, &source, &build_options);
    taken.build_options = build_options;
    status = adopt(status, device, kernel, source && *source ? source : NULL, key, &taken, tuned);
    free(source);
    free(build_options);
    return status;
}

void nsd_tuned_destroy(nsd_tuned *tuned)
{
    if (!tuned)
        return;
    nsd_tuner_clear(&tuned->tuner);
    nsd_release_kernel(tuned->kernel);
    nsd_device_close(tuned->device);
    free(tuned);
}

cl_kernel nsd_tuned_kernel(const nsd_tuned *tuned)
{
    return tuned ? tuned->kernel : NULL;
}

const char *nsd_tuned_choice(const nsd_tuned *tuned)
{
    if (tuned && tuned->kept.chars[0])
        return tuned->kept.chars;
    if (!tuned || nsd_tuner_stage(&tuned->tuner) != NSD_SETTLED)
        return NULL;
    return tuned->names[nsd_tuner_leader(&tuned->tuner)];
}
