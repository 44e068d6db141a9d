#include "tests/layer/probes.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const probe_names[] = {"global_ids", "group_ids", "whole_range", "barriers",
                                   "early_returns"};

static const char probe_source[] =
    "#define PARAMETERS __global uint *reports, uint4 extent, uint4 origin, __local uint *given\n"
    "#define FOLD(f) (uint)(f(0) + 1009 * f(1) + 1000003 * f(2))\n"
    "void report(__global uint *reports, uint4 extent, uint4 origin, uint seen, uint unit)\n"
    "{\n"
    "    const size_t x = get_global_id(0) - origin.x, y = get_global_id(1) - origin.y;\n"
    "    reports += 3 * (x + extent.x * (y + extent.y * (get_global_id(2) - origin.z)));\n"
    "    reports[0]++, reports[1] = seen, reports[2] = unit;\n"
    "}\n"
    "__kernel void global_ids(__global uint *reports, uint4 extent, uint4 origin)\n"
    "{\n"
    "    report(reports, extent, origin, FOLD(get_global_id), 0);\n"
    "}\n"
    "__kernel __attribute__((reqd_work_group_size(8, 4, 1))) void fixed_group(PARAMETERS)\n"
    "{\n"
    "    report(reports, extent, origin, FOLD(get_global_id), 0);\n"
    "}\n"
    "__kernel void group_ids(PARAMETERS)\n"
    "{\n"
    "    report(reports, extent, origin, FOLD(get_group_id) + 7 * FOLD(get_local_id), UNIT);\n"
    "}\n"
    "__attribute__((noinline)) uint describe_range(void)\n"
    "{\n"
    "    return FOLD(get_group_id) + 3 * FOLD(get_num_groups) + 5 * FOLD(get_global_size) +\n"
    "           7 * FOLD(get_global_offset) + 11 * FOLD(get_local_size) + 13 * get_work_dim();\n"
    "}\n"
    "__kernel void whole_range(PARAMETERS)\n"
    "{\n"
    "    report(reports, extent, origin, describe_range(), UNIT);\n"
    "}\n"
    "__attribute__((always_inline)) void exchange(PARAMETERS, __local uint *own, bool early)\n"
    "{\n"
    "    const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
    "    const uint item = get_local_id(0) + get_local_size(0) *\n"
    "                      (get_local_id(1) + get_local_size(1) * get_local_id(2));\n"
    "    const uint group = FOLD(get_group_id), stay = (size + 1) / 2;\n"
    "    if (group % 5 == 4 || (early && item >= stay)) {\n"
    "        report(reports, extent, origin, 0, UNIT);\n"
    "        return;\n"
    "    }\n"
    "    own[item] = group + item;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    given[item] = 3 * own[(item + 1) % stay];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    report(reports, extent, origin, item < stay ? given[stay - 1 - item] : 0, UNIT);\n"
    "}\n"
    "__kernel void barriers(PARAMETERS)\n"
    "{\n"
    "    __local uint own[256];\n"
    "    exchange(reports, extent, origin, given, own, false);\n"
    "}\n"
    "__kernel void early_returns(PARAMETERS)\n"
    "{\n"
    "    __local uint own[256];\n"
    "    exchange(reports, extent, origin, given, own, RETURNS_EARLY);\n"
    "}\n";

/* NVIDIA lets some work-items return before a barrier, and programs rely on it. */
static const char prelude[] =
    "#define RETURNS_EARLY 1\n"
    "uint read_unit(void) { uint id; asm volatile(\"mov.u32 %0, %%smid;\" : "
    "\"=r\"(id)); return id; }\n"
    "#define UNIT read_unit()\n";
static const char plain_prelude[] = "#define RETURNS_EARLY 0\n#define UNIT 0\n";

bool probes_know_units(cl_device_id id)
{
    char extensions[8192] = "";
    assert_cl(clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    return strstr(extensions, "cl_nv_compiler_options") && !nsd_switched_on("NEARSIDE_PORTABLE");
}

cl_program build_probes(cl_context context)
{
    cl_device_id ids[1024];
    assert_cl(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL));
    const char *parts[] = {probes_know_units(ids[0]) ? prelude : plain_prelude, probe_source};
    cl_program program = clCreateProgramWithSource(context, 2, parts, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, "-w", NULL, NULL));
    return program;
}

nsd_ndrange random_range(uint64_t seed, size_t most_groups)
{
    static const size_t groups[][3] = {{64, 1, 1},  {7, 1, 1}, {256, 1, 1}, {32, 8, 1}, {5, 3, 1},
                                       {16, 16, 1}, {8, 4, 2}, {3, 2, 5},   {1, 1, 1}};
    const size_t shape = seed % 9;
    nsd_ndrange range = {.dimensions = (cl_uint)(shape / 3 + 1)};
    for (unsigned axis = 0; axis < 3; axis++) {
        const bool used = axis < range.dimensions;
        const size_t most = axis + 1 == range.dimensions ? most_groups : nsd_min(most_groups, 40);
        const size_t count = used ? 1 + nsd_mix(3 * seed + axis) % most : 1;
        most_groups /= count;
        range.group[axis] = groups[shape][axis];
        range.items[axis] = count * range.group[axis];
        range.offset[axis] = used && seed % 2 ? 17 + axis : 0;
    }
    return range;
}

void probe_begin(cl_context context, probe_kind kind, const nsd_ndrange *range, probe *own)
{
    *own = (probe){.kind = kind,
                   .argument_count = kind == PROBE_GLOBAL_IDS ? 3 : 4,
                   .range = *range,
                   .items = range->items[0] * range->items[1] * range->items[2]};
    for (unsigned axis = 0; axis < 3; axis++) {
        own->extent.s[axis] = (cl_uint)range->items[axis];
        own->origin.s[axis] = (cl_uint)range->offset[axis];
    }
    probe_report *zeros = calloc(own->items, sizeof *zeros);
    own->reports =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, own->items * sizeof *zeros, zeros, NULL);
    free(zeros);
    assert_non_null(own->reports);
    own->arguments[0] = NSD_ARG(own->reports);
    own->arguments[1] = NSD_ARG(own->extent);
    own->arguments[2] = NSD_ARG(own->origin);
    own->arguments[3] = (nsd_arg){256 * sizeof(cl_uint), NULL};
}

cl_int probe_enqueue(const probe *own, cl_command_queue queue, cl_kernel kernel, cl_event after,
                     cl_event *done)
{
    const nsd_ndrange *range = &own->range;
    for (unsigned i = 0; i < own->argument_count; i++)
        clSetKernelArg(kernel, i, own->arguments[i].size, own->arguments[i].value);
    return clEnqueueNDRangeKernel(queue, kernel, range->dimensions, range->offset, range->items,
                                  range->group[0] ? range->group : NULL, after != NULL,
                                  after ? &after : NULL, done);
}

cl_device_id device_under_layer(void)
{
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    cl_device_id id = device->id;
    nsd_device_close(device);
    const char *layers = getenv("OPENCL_LAYERS"), *last = layers ? strrchr(layers, ':') : NULL;
    if (layers && dlopen(last ? last + 1 : layers, RTLD_LAZY | RTLD_NOLOAD))
        return id;
    puts("skipped: this OpenCL loader has no layers");
    exit(EXIT_SKIPPED);
}

cl_uint units_of(cl_device_id id)
{
    cl_uint units = 0;
    assert_cl(clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    return units;
}

static cl_uint fold(const size_t values[3])
{
    return (cl_uint)(values[0] + 1009 * values[1] + 1000003 * values[2]);
}

static cl_uint expected(const nsd_ndrange *range, probe_kind kind, size_t index)
{
    size_t global[3], group[3] = {0}, local[3] = {0}, counts[3] = {0};
    for (unsigned axis = 0; axis < 3; index /= range->items[axis++]) {
        const size_t place = index % range->items[axis];
        global[axis] = place + range->offset[axis];
        if (kind == PROBE_GLOBAL_IDS)
            continue;
        group[axis] = place / range->group[axis];
        local[axis] = place % range->group[axis];
        counts[axis] = range->items[axis] / range->group[axis];
    }
    if (kind == PROBE_GLOBAL_IDS)
        return fold(global);
    if (kind == PROBE_GROUP_IDS)
        return fold(group) + 7 * fold(local);
    if (kind == PROBE_WHOLE_RANGE)
        return fold(group) + 3 * fold(counts) + 5 * fold(range->items) + 7 * fold(range->offset) +
               11 * fold(range->group) + 13 * range->dimensions;
    const size_t stay = (range->group[0] * range->group[1] * range->group[2] + 1) / 2;
    const size_t item = local[0] + range->group[0] * (local[1] + range->group[1] * local[2]);
    if (fold(group) % 5 == 4 || item >= stay)
        return 0;
    return 3 * (fold(group) + (cl_uint)((stay - item) % stay));
}

void probe_end(probe *own, cl_command_queue queue, unsigned launches, bool *units)
{
    const probe_kind kind = own->kind;
    probe_report *reports = malloc(own->items * sizeof *reports);
    assert_cl(clFinish(queue));
    assert_cl(clEnqueueReadBuffer(queue, own->reports, CL_TRUE, 0, own->items * sizeof *reports,
                                  reports, 0, NULL, NULL));
    for (size_t i = 0; i < own->items; i++) {
        const cl_uint right = expected(&own->range, kind, i);
        assert_that(reports[i].runs == launches && reports[i].seen == right,
                    "item %zu of %zux%zux%zu in %s ran %u times and saw %u, not %u", i,
                    own->range.items[0], own->range.items[1], own->range.items[2],
                    probe_names[kind], reports[i].runs, reports[i].seen, right);
        if (units && kind != PROBE_GLOBAL_IDS)
            units[reports[i].unit] = true;
    }
    free(reports);
    clReleaseMemObject(own->reports);
}
