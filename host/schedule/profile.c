#include "host/schedule/profile.h"

#include "cl/schedule/protocol.clh"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/schedule/setting.h"
#include "host/schedule/slice.h"
#include "partition/tasks.h"

#include <nearside/measure.h>

#include <math.h>

/* One launch of the window. */
typedef struct {
    size_t tasks;
    double seconds, cache_misses;
} profiled_launch;

static const nsd_schedule plain = {.size = sizeof plain, .slots = 1, .active = 1, .batch = 1};

const char *nsd_feature_name(nsd_feature feature)
{
    static const char *const names[NSD_FEATURES] = {
        "reuse", "sharing", "scatter", "stall_share", "spread", "step_cycles", "step_misses"};
    return names[feature];
}

uint64_t nsd_wave_of(const nsd_device *device)
{
    const size_t group_size = nsd_default_group_size(device, &plain);
    return nsd_resident_groups(device, group_size) * group_size;
}

static double clock_hertz(const nsd_device *device)
{
    const unsigned unknown_mhz = 1000;
    return 1e6 * (device->info.clock_mhz ? device->info.clock_mhz : unknown_mhz);
}

/* A set of cache lines, by open addressing. It is at most half full. */
typedef struct {
    uint64_t entries[2 * NSD_TRACED_STEPS];
} line_set;

static uint64_t *entry_for(line_set *set, uint32_t line)
{
    size_t place = nsd_mix(line) % NSD_COUNT_OF(set->entries);
    while (set->entries[place] != 0 && set->entries[place] != line + UINT64_C(1))
        place = (place + 1) % NSD_COUNT_OF(set->entries);
    return &set->entries[place];
}

/* Returns whether it was there already. */
static bool add_line(line_set *set, uint32_t line)
{
    uint64_t *entry = entry_for(set, line);
    const bool known = *entry != 0;
    *entry = line + UINT64_C(1);
    return known;
}

/* From the last traced task to the first, so that each finds the set of the next one. */
static void describe_lines(const nsd_profile *record, size_t tasks, double *features)
{
    line_set next = {{0}};
    double steps = 0, reused = 0, shared = 0, scattered = 0;
    for (size_t task = tasks; task-- > 0;) {
        line_set own = {{0}};
        const cl_uint *lines = record->lines[task];
        for (size_t step = 0; step < nsd_min(record->steps[task], NSD_TRACED_STEPS); step++) {
            const bool reuses = add_line(&own, lines[step]);
            if (task + 1 == tasks)
                continue;
            const bool shares = *entry_for(&next, lines[step]) != 0;
            const bool follows = step > 0 && lines[step] == lines[step - 1] + 1;
            steps++;
            reused += reuses;
            shared += shares;
            scattered += !reuses && !shares && !follows;
        }
        next = own;
    }
    features[NSD_REUSE] = steps > 0 ? reused / steps : NAN;
    features[NSD_SHARING] = steps > 0 ? shared / steps : NAN;
    features[NSD_SCATTER] = steps > 0 ? scattered / steps : NAN;
}

static void describe(const nsd_device *device, const nsd_profile *record,
                     const profiled_launch *last, double *features)
{
    const size_t counted = nsd_min(last->tasks, NSD_COUNTED_TASKS);
    double steps = 0, squares = 0, stalls = 0;
    for (size_t task = 0; task < counted; task++) {
        steps += record->steps[task];
        squares += (double)record->steps[task] * record->steps[task];
        stalls += record->stalls[task];
    }
    const double mean = steps > 0 ? steps / (double)counted : NAN;
    const double all_steps = mean * (double)last->tasks;
    features[NSD_STALL_SHARE] = stalls / (stalls + steps);
    features[NSD_SPREAD] = sqrt(fmax(squares / (double)counted - mean * mean, 0)) / mean;
    features[NSD_STEP_CYCLES] =
        last->seconds * clock_hertz(device) * device->info.compute_units / all_steps;
    features[NSD_STEP_MISSES] = last->cache_misses / all_steps;
    describe_lines(record, record->has_lines ? nsd_min(counted, NSD_TRACED_TASKS) : 0, features);
}

/* Counters see only a CPU's work. Finding that there are none is slow, so the device remembers it.
 */
static char lacks_counters;

static void keep(void *state)
{
    (void)state;
}

static nsd_status start_counting(nsd_device *device, nsd_region **region)
{
    const nsd_region_options options = {sizeof options, "cache_misses", .skip_device_time = true,
                                        .skip_energy = true};
    *region = NULL;
    if (!device->traits.on_host || nsd_device_attached(device, &lacks_counters))
        return NSD_OK;
    return nsd_region_begin(device, &options, region);
}

static nsd_status stop_counting(nsd_device *device, nsd_region *region, double *cache_misses)
{
    *cache_misses = NAN;
    if (!region)
        return NSD_OK;
    NSD_TRY(nsd_region_end(region));
    const nsd_figure *figure = nsd_region_find(region, "cache_misses");
    if (!figure || isnan(figure->value))
        return nsd_device_attach(device, &lacks_counters, &lacks_counters, keep);
    *cache_misses = figure->value;
    return NSD_OK;
}

static nsd_status launch_timed(nsd_job *job, const nsd_slice *slice, double *seconds)
{
    const nsd_job_progress *progress;
    NSD_TRY(nsd_stopwatch_start(job->device, false, slice->watch));
    NSD_TRY(nsd_launch_slice(job, slice));
    NSD_TRY(nsd_stopwatch_stop(job->device, slice->watch));
    NSD_TRY(nsd_job_wait(job, &progress));
    return nsd_stopwatch_read(slice->watch, seconds);
}

static nsd_status run_profiled(nsd_job *job, const nsd_buffer *record, uint64_t tasks,
                               profiled_launch *ran)
{
    nsd_stopwatch watch = {0};
    const nsd_slice slice = {&plain, tasks, record, &watch};
    const uint64_t before = job->progress.begun;
    nsd_variant *variant;
    nsd_region *region;
    NSD_TRY(nsd_slice_variant(job, &slice, &variant));
    NSD_TRY(start_counting(job->device, &region));
    nsd_status status = launch_timed(job, &slice, &ran->seconds);
    if (status == NSD_OK)
        status = stop_counting(job->device, region, &ran->cache_misses);
    nsd_region_destroy(region);
    nsd_stopwatch_clear(&watch);
    ran->tasks = job->progress.begun - before;
    return status;
}

/* Launches one wave, then as many as the previous launch's speed says will fill the window. Parked
 * tasks end the window, because they wait for the host. */
static nsd_status fill_window(nsd_job *job, const nsd_buffer *record, nsd_window *window,
                              profiled_launch *last)
{
    const double wanted = job->options.window_cycles / clock_hertz(job->device);
    const uint64_t wave = nsd_wave_of(job->device);
    for (uint64_t waves = 1; !window->filled && job->progress.begun < job->count;) {
        NSD_TRY(run_profiled(job, record, waves * wave, last));
        window->tasks += last->tasks;
        window->filled = job->progress.parked > 0;
        if (isnan(last->seconds))
            continue;
        window->seconds += last->seconds;
        window->filled |= window->seconds >= wanted;
        const double missing = (wanted - window->seconds) / last->seconds * (double)waves;
        waves = (uint64_t)fmax(fmin(ceil(missing), 16 * (double)waves), 1);
    }
    return NSD_OK;
}

nsd_status nsd_profile_window(nsd_job *job, nsd_buffer **record, nsd_window *window)
{
    nsd_profile seen;
    profiled_launch last = {0};
    *window = (nsd_window){0};
    if (!*record)
        NSD_TRY(nsd_buffer_create(job->device, sizeof seen, record));
    NSD_TRY(fill_window(job, *record, window, &last));
    NSD_TRY(nsd_buffer_read(*record, 0, sizeof seen, &seen));
    describe(job->device, &seen, &last, window->features);
    return NSD_OK;
}
