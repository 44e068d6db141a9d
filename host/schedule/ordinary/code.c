#include "host/schedule/ordinary/code.h"

#include "host/runtime/device.h"
#include "host/runtime/program.h"
#include "host/tune/inspect.h"

#include <stdlib.h>
#include <string.h>

#define QUERY_KERNEL(key, value) clGetKernelInfo(kernel, key, sizeof(value), &(value), NULL)
#define QUERY_GROUP(key, value)                                                                    \
    clGetKernelWorkGroupInfo(kernel, code->id, key, sizeof(value), &(value), NULL)

static nsd_status describe(nsd_device *device, cl_kernel kernel, nsd_code *code)
{
    NSD_TRY(nsd_kernel_name(kernel, &code->name));
    NSD_REQUIRE(!QUERY_KERNEL(CL_KERNEL_PROGRAM, code->program) &&
                    !QUERY_KERNEL(CL_KERNEL_CONTEXT, code->context) &&
                    !QUERY_KERNEL(CL_KERNEL_NUM_ARGS, code->argument_count) &&
                    !QUERY_GROUP(CL_KERNEL_WORK_GROUP_SIZE, code->max_group_size) &&
                    !QUERY_GROUP(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, code->required) &&
                    code->context == device->context,
                NSD_BAD_ARGUMENT, "'%s' was not built for this device and its context", code->name);
    NSD_TRY(nsd_kernel_origin(device, kernel, &code->source, &code->options));
    NSD_TRY(nsd_tune_hash_begin(nsd_device_root(device), NULL, NULL, &code->hash));
    nsd_tune_hash_add(&code->hash, code->source);
    nsd_tune_hash_add(&code->hash, code->options);
    nsd_tune_hash_add(&code->hash, code->name);
    code->features = nsd_read_features(code->source, code->name);
    code->uses = ~0U;
    /* Nothing is compiled to settle a doubt, since a compiler may print its errors. */
    return *code->source
               ? nsd_inspect_kernel(NULL, code->source, code->options, code->name, &code->uses)
               : NSD_OK;
}

nsd_status nsd_code_create(nsd_device *device, cl_kernel kernel, nsd_code **code)
{
    *code = malloc(sizeof **code);
    NSD_REQUIRE_MEMORY(*code);
    **code = (nsd_code){.id = device->id, .lock = PTHREAD_MUTEX_INITIALIZER};
    const nsd_status status = describe(device, kernel, *code);
    if (status != NSD_OK) {
        nsd_code_destroy(*code);
        *code = NULL;
    }
    return status;
}

static void release_form(nsd_kernel_form *form)
{
    nsd_release_kernel(form->kernel);
    if (form->program)
        clReleaseProgram(form->program);
    free(form->failure);
}

void nsd_code_destroy(nsd_code *code)
{
    if (!code)
        return;
    release_form(&code->resident);
    for (size_t i = 0; i < NSD_COUNT_OF(code->pieces); i++)
        release_form(&code->pieces[i]);
    free(code->name);
    free(code->options);
    free(code->source);
    free(code);
}

nsd_status nsd_code_binary(const nsd_code *code, char **binary)
{
    enum {
        MAX_DEVICES = 64
    };
    cl_device_id ids[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0}, listed = 0, own = 0;
    char *binaries[MAX_DEVICES] = {0};
    *binary = NULL;
    clGetProgramInfo(code->program, CL_PROGRAM_DEVICES, sizeof ids, ids, &listed);
    const size_t count = listed <= sizeof ids ? listed / sizeof *ids : 0;
    clGetProgramInfo(code->program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    while (own < count && ids[own] != code->id)
        own++;
    NSD_REQUIRE(own < count && sizes[own], NSD_UNSUPPORTED, "its program has no binary");
    *binary = binaries[own] = calloc(sizes[own] + 1, 1);
    NSD_REQUIRE_MEMORY(*binary);
    return nsd_opencl(clGetProgramInfo(code->program, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                       binaries, NULL),
                      "get its binary");
}

static nsd_status build(const nsd_code *code, const nsd_text *text, bool is_binary,
                        nsd_kernel_form *form)
{
    const char *chars = text->chars;
    const size_t bytes = text->length + 1;
    cl_int result;
    cl_program program = form->program =
        is_binary ? clCreateProgramWithBinary(code->context, 1, &code->id, &bytes,
                                              (const unsigned char **)&chars, NULL, &result)
                  : clCreateProgramWithSource(code->context, 1, &chars, NULL, &result);
    if (result == CL_SUCCESS)
        result = clBuildProgram(program, 1, &code->id, code->options, NULL, NULL);
    if (result == CL_SUCCESS)
        form->kernel = clCreateKernel(program, code->name, &result);
    return nsd_opencl(result, "build its rewritten form");
}

nsd_status nsd_code_build_form(const nsd_code *code, nsd_kernel_form *form, bool is_binary,
                               nsd_status (*write)(const nsd_code *, const nsd_kernel_form *,
                                                   nsd_text *))
{
    if (form->kernel)
        return NSD_OK;
    NSD_REQUIRE(!form->failure, NSD_UNSUPPORTED, "%s", form->failure);
    /* A second program would have variables of its own. */
    size_t variable_bytes = 0;
    clGetProgramBuildInfo(code->program, code->id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof variable_bytes, &variable_bytes, NULL);
    NSD_REQUIRE(!variable_bytes, NSD_UNSUPPORTED, "its program has global variables");
    nsd_text text = {0};
    nsd_status status = write(code, form, &text);
    if (status == NSD_OK)
        status = build(code, &text, is_binary, form);
    free(text.chars);
    if (status != NSD_OK)
        form->failure = strdup(nsd_last_error());
    return status == NSD_OK ? NSD_OK : NSD_UNSUPPORTED;
}

/* NVIDIA takes a buffer for unset if that argument was an SVM pointer before. */
nsd_status nsd_code_set_arguments(const nsd_code *code, nsd_kernel_form *form,
                                  const nsd_arguments *arguments)
{
    const uint64_t svm_mask = nsd_arguments_svm_mask(arguments);
    if (form->svm_mask & ~svm_mask) {
        cl_int result;
        cl_kernel fresh = clCreateKernel(form->program, code->name, &result);
        NSD_TRY(nsd_opencl(result, "create a kernel"));
        clReleaseKernel(form->kernel);
        form->kernel = fresh;
    }
    form->svm_mask = svm_mask;
    return nsd_arguments_apply(arguments, code->argument_count, form->kernel);
}
