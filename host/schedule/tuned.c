/* Ordinary kernels under the tuner. OpenCL has no way to ask for fewer resident groups, so a kernel
 * that strides is given only that many, and any other is launched that many at a time. */
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/schedule/setting.h"
#include "host/tune/tuner.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    unsigned group_size, warps;
} shape;

/* The first is the usual one. */
static const shape gpu_shapes[] = {{256, 0},  {64, 0},   {128, 0},  {512, 0}, {1024, 0},
                                   {128, 64}, {128, 32}, {128, 16}, {128, 8}};
static const shape cpu_shapes[] = {{16, 0}, {64, 0}, {256, 0}, {1024, 0}};

struct nsd_tuned {
    nsd_device *device;
    cl_kernel kernel;
    bool strides;
    size_t max_group_size;
    const shape *shapes;
    size_t largest_launch[NSD_MOST_RUNGS];
    nsd_label labels[NSD_MOST_RUNGS];
    const char *names[NSD_MOST_RUNGS];
    nsd_tuner tuner;
};

static nsd_status enqueue(const nsd_tuned *tuned, size_t first, size_t groups, size_t group_size,
                          nsd_stopwatch *watch)
{
    const nsd_ordering ordering = {.done = nsd_stopwatch_event(watch)};
    return nsd_enqueue_kernel_from(tuned->device, tuned->kernel, first, groups, group_size,
                                   &ordering);
}

static nsd_status cover(const nsd_tuned *tuned, shape form, size_t items, nsd_stopwatch *watch)
{
    /* Beyond this the gaps between launches cost more than any residency gains. */
    const size_t most_launches = 64;
    const size_t size = nsd_min(form.group_size, tuned->max_group_size), whole = items / size;
    const size_t per_unit = nsd_groups_per_unit(&(nsd_schedule){.warps = form.warps}, size);
    const size_t resident = per_unit ? per_unit * tuned->device->info.compute_units : SIZE_MAX;
    if (tuned->strides)
        return enqueue(tuned, 0, nsd_min(nsd_divide_up(items, size), resident), size, watch);
    const size_t at_once = whole / most_launches > resident ? whole : nsd_min(resident, whole);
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

static nsd_status build(nsd_tuned *tuned, const char *source, const char *name,
                        const nsd_tuned_options *options)
{
    nsd_choice_key *key = &tuned->tuner.question.key;
    NSD_TRY(nsd_kernel_build(tuned->device, source, options->build_options, name, &tuned->kernel));
    NSD_TRY(nsd_kernel_max_group_size(tuned->device, tuned->kernel, &tuned->max_group_size));
    NSD_TRY(nsd_choice_key_begin(tuned->device, options->comm, source, key));
    nsd_choice_key_add(key, name);
    nsd_choice_key_add(key, options->build_options ? options->build_options : "");
    nsd_choice_key_add(key, options->strides ? "strides" : "");
    return NSD_OK;
}

/* All ranks need the same list, whatever their devices. */
static nsd_status list_shapes(nsd_tuned *tuned)
{
    nsd_question *question = &tuned->tuner.question;
    double any_gpu = tuned->device->info.type != NSD_DEVICE_CPU;
    NSD_TRY(nsd_comm_max(question->comm, &any_gpu, 1));
    tuned->tuner.steady = any_gpu > 0;
    tuned->shapes = any_gpu > 0 ? gpu_shapes : cpu_shapes;
    question->count = any_gpu > 0 ? NSD_COUNT_OF(gpu_shapes) : NSD_COUNT_OF(cpu_shapes);
    question->names = tuned->names;
    for (unsigned i = 0; i < question->count; i++) {
        const shape form = tuned->shapes[i];
        char *label = tuned->labels[i].chars;
        const int length = sprintf(label, "%u", form.group_size);
        if (form.warps)
            sprintf(label + length, "@%u", form.warps);
        tuned->names[i] = label;
    }
    return NSD_OK;
}

nsd_status nsd_tuned_create(nsd_device *device, const char *source, const char *name,
                            const nsd_tuned_options *options, nsd_tuned **tuned)
{
    NSD_REQUIRE_GIVEN(tuned);
    *tuned = NULL;
    NSD_REQUIRE_GIVEN(device && source && name);
    nsd_tuned_options taken;
    NSD_TRY(nsd_take_options(&taken, sizeof taken, options));
    nsd_tuned *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_tuned){.device = nsd_device_retain(device),
                        .strides = taken.strides,
                        .tuner = {.question.comm = taken.comm,
                                  .context = made,
                                  .run = run_shape,
                                  .retunes = taken.retune}};
    nsd_status status = nsd_comm_agree(taken.comm, build(made, source, name, &taken));
    if (status == NSD_OK)
        status = list_shapes(made);
    if (status == NSD_OK)
        *tuned = made;
    else
        nsd_tuned_destroy(made);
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

nsd_status nsd_tuned_launch(nsd_tuned *tuned, size_t items)
{
    NSD_REQUIRE_GIVEN(tuned);
    return nsd_tuner_launch(&tuned->tuner, items);
}

const char *nsd_tuned_choice(const nsd_tuned *tuned)
{
    if (!tuned || nsd_tuner_stage(&tuned->tuner) != NSD_SETTLED)
        return NULL;
    return tuned->names[nsd_tuner_leader(&tuned->tuner)];
}
