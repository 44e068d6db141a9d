/* offline-sources TARGET: writes the programs that the library builds for a GPU to the current
 * folder. Lattice kernels come from real calls, and the others from their "// lint:" lines. */
#include "host/lattice/heat_bath/link_box.h"
#include "host/runtime/source.h"
#include "tests/offline/recorder.h"
#include "tests/support/support.h"

#include <nearside/kernel.h>
#include <nearside/solve.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AMD "AMD Accelerated Parallel Processing"
#define INTEL "Intel(R) OpenCL Graphics"

static const absent_gpu gpus[] = {
    {"gfx90a", AMD, "gfx90a:sramecc+:xnack-", "AMD Instinct MI210", 0x1002, 104, 256, true},
    {"gfx1030", AMD, "gfx1030", "AMD Radeon RX 6900 XT", 0x1002, 40, 256, true},
    {"arc", INTEL, "Intel(R) Arc(TM) A770 Graphics", NULL, 0x8086, 512, 1024, false},
    {"pvc", INTEL, "Intel(R) Data Center GPU Max 1550", NULL, 0x8086, 512, 1024, true},
};

/* Large enough for a stencil that is compiled for its shape, and too small to be tuned. */
static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {16, 16, 16, 16}};

static void record_stencils(nsd_device *device, const nsd_gauge *gauge)
{
    static const struct {
        const char *name;
        nsd_dslash_options options;
    } forms[] = {
        {"double18", {.precision = NSD_DOUBLE, .link_reals = 18}},
        {"double12", {.precision = NSD_DOUBLE, .link_reals = 12}},
        {"double8", {.precision = NSD_DOUBLE, .link_reals = 8}},
        {"single18", {.precision = NSD_SINGLE, .link_reals = 18}},
        {"single12", {.precision = NSD_SINGLE, .link_reals = 12}},
        {"single8", {.precision = NSD_SINGLE, .link_reals = 8}},
        {"half12", {.precision = NSD_HALF, .link_reals = 12}},
        {"half8", {.precision = NSD_HALF, .link_reals = 8}},
        {"doublecut",
         {.precision = NSD_DOUBLE, .link_reals = 12, .placement = NSD_PLACE_PARTITIONS}},
        {"singlecut",
         {.precision = NSD_SINGLE, .link_reals = 12, .placement = NSD_PLACE_PARTITIONS}},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(forms); i++) {
        nsd_dslash_options options = forms[i].options;
        options.size = sizeof options;
        if (options.precision == NSD_DOUBLE && !nsd_device_get_info(device)->fp64)
            continue;
        nsd_dslash *dslash;
        record_as(forms[i].name);
        assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
        nsd_dslash_destroy(dslash);
    }
}

static void record_solver(nsd_device *device, const nsd_gauge *gauge)
{
    const nsd_solver_options options = {
        .size = sizeof options, .kappa = 0.1, .csw = 1, .blas = NSD_BLAS_FUSED};
    nsd_solver *solver;
    record_as("solver");
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    nsd_solver_destroy(solver);
}

static void record_heat_bath(nsd_device *device, const nsd_gauge *gauge)
{
    nsd_link_box box = {0};
    record_as("library");
    assert_ok(nsd_link_box_create(device, gauge, &box));
    nsd_link_box_release(&box);
}

static void record_with(nsd_device *device, const char *file, const char *options)
{
    char source[256];
    cl_kernel kernel;
    snprintf(source, sizeof source, "#include <nearside/%s>", file);
    assert_ok(nsd_kernel_build(device, source, options, "any", &kernel));
}

/* With each example of options that is not for a CPU or for NVIDIA. */
static void record_examples(nsd_device *device, const nsd_embedded_file *file)
{
    static const char mark[] = "\n// lint:";
    const char *line = strstr(file->text, mark);
    if (!line)
        record_with(device, file->name, NULL);
    for (; line; line = strstr(line, mark)) {
        line += strlen(mark);
        char *options = strndup(line, strcspn(line, "\n"));
        if (!strstr(options, "-DON_CPU=1") && !strstr(options, "-DNSD_PTX"))
            record_with(device, file->name, options);
        free(options);
    }
}

static void record_the_rest(nsd_device *device, const char *prefix, const nsd_embedded_file *file)
{
    record_as(prefix);
    for (; file->name; file++) {
        /* The examples of the lattice's sources assume double precision. */
        const bool suits = nsd_device_get_info(device)->fp64 || !strstr(file->name, "lattice/");
        if (suits && strcmp(strrchr(file->name, '.'), ".cl") == 0 && !was_recorded(file->name))
            record_examples(device, file);
    }
}

int main(int argc, char **argv)
{
    const absent_gpu *gpu = NULL;
    for (size_t i = 0; argc == 2 && i < NSD_COUNT_OF(gpus); i++)
        if (strcmp(argv[1], gpus[i].target) == 0)
            gpu = &gpus[i];
    if (!gpu) {
        fputs("usage: offline-sources gfx90a|gfx1030|arc|pvc\n", stderr);
        return 2;
    }
    setenv("NEARSIDE_CACHE", "off", 1);
    pose_as(gpu);
    void *device;
    nsd_gauge *gauge;
    assert_int_equal(open_test_device(&device), 0);
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    record_stencils(device, gauge);
    record_solver(device, gauge);
    record_heat_bath(device, gauge);
    record_the_rest(device, "library", nsd_embedded_files);
    record_the_rest(device, "bench", nsd_program_files);
    nsd_gauge_destroy(gauge);
    return close_test_device(&device);
}
