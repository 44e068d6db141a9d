#include "host/runtime/program.h"

#include "host/runtime/cache_folder.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/program_cache.h"
#include "host/runtime/source.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

/* Everything that determines the compiler's output. The key ends with the source. */
typedef struct {
    nsd_text key;
    nsd_text options;
    size_t source_offset;
    bool includes_others;
} build_spec;

typedef struct built_program {
    char *key;
    size_t source_offset;
    cl_program program;
    struct built_program *next;
} built_program;

/* The key under which a device keeps the head of its list of programs. */
static const char built_programs_key;

static nsd_status write_spec(const nsd_device *device, const char *source, const char *options,
                             build_spec *wanted)
{
    const nsd_device_info *info = &device->info;
    /* Without -w, PoCL counts warnings on standard error. */
    nsd_text_printf(&wanted->options, "-w %s%s%s %s", device->defines,
                    device->traits.max_launch_seconds > 0 ? " -DNSD_WATCHDOG" : "",
                    device->traits.ignores_argument_sizes ? " -cl-kernel-arg-info" : "",
                    options ? options : "");
    NSD_REQUIRE_MEMORY(!wanted->options.failed);
    nsd_text_printf(&wanted->key, "%s\n%s\n%s\n%s\n%s\n", info->platform, info->name, info->driver,
                    info->opencl_version, wanted->options.chars);
    wanted->source_offset = wanted->key.length;
    return nsd_expand_source(source, &wanted->key, &wanted->includes_others);
}

/* Fails if the host lacks something that the driver's compiler needs. */
static nsd_status check_host(const nsd_device *device)
{
    nsd_status status = nsd_require_descriptors();
    if (status == NSD_OK && device->traits.compiles_on_disk)
        status = nsd_driver_cache_check();
    NSD_REQUIRE(status == NSD_OK, status, "cannot build a kernel: %s", nsd_last_error());
    return NSD_OK;
}

static nsd_status explain_build_failure(const nsd_device *device, cl_program program)
{
    NSD_TRY(check_host(device));
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    NSD_REQUIRE_MEMORY(log);
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *first_error = strstr(log, "error");
    while (first_error && first_error > log && first_error[-1] != '\n')
        first_error--;
    nsd_set_error("a kernel does not compile for %s: %s", device->info.name,
                  first_error ? first_error : log);
    free(log);
    return NSD_DEVICE_ERROR;
}

static nsd_status build(const nsd_device *device, const build_spec *wanted, cl_program *program)
{
    const cl_int code = clBuildProgram(*program, 1, &device->id, wanted->options.chars, NULL, NULL);
    const nsd_status status = code == CL_BUILD_PROGRAM_FAILURE
                                  ? explain_build_failure(device, *program)
                                  : nsd_opencl(code, "build a program");
    if (status != NSD_OK) {
        clReleaseProgram(*program);
        *program = NULL;
    }
    return status;
}

static nsd_status compile(const nsd_device *device, const build_spec *wanted, cl_program *program)
{
    if (device->traits.compiles_on_disk)
        NSD_TRY(check_host(device));
    const char *source = wanted->key.chars + wanted->source_offset;
    cl_int code;
    *program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    NSD_TRY(nsd_opencl(code, "create a program"));
    nsd_count(NSD_COUNT_PROGRAMS_COMPILED, 1);
    return build(device, wanted, program);
}

/* Under the lock one process compiles and the others find its result. */
static nsd_status load_or_compile(const nsd_device *device, const build_spec *wanted,
                                  cl_program *program)
{
    char path[PATH_MAX];
    if (!nsd_program_cache_path(wanted->key.chars, path))
        return compile(device, wanted, program);
    const int lock = nsd_cache_lock(path);
    nsd_status status = NSD_OK;
    *program = nsd_program_cache_load(device, path, wanted->key.chars);
    if (!*program || build(device, wanted, program) != NSD_OK) {
        status = compile(device, wanted, program);
        if (status == NSD_OK)
            nsd_program_cache_store(path, wanted->key.chars, *program);
    }
    nsd_cache_unlock(lock);
    return status;
}

static void release_built_programs(void *head)
{
    for (built_program *each = head, *next; each; each = next) {
        next = each->next;
        if (each->program)
            clReleaseProgram(each->program);
        free(each->key);
        free(each);
    }
}

/* The device's entry for `key`, which is new and has no program if there was none. */
static nsd_status find_entry(nsd_device *device, const char *key, built_program **entry)
{
    built_program *head = nsd_device_attached(device, &built_programs_key);
    if (!head) {
        head = calloc(1, sizeof *head);
        NSD_REQUIRE_MEMORY(head);
        NSD_TRY(nsd_device_attach(device, &built_programs_key, head, release_built_programs));
    }
    for (*entry = head->next; *entry; *entry = (*entry)->next)
        if ((*entry)->key && strcmp((*entry)->key, key) == 0)
            return NSD_OK;
    *entry = malloc(sizeof **entry);
    NSD_REQUIRE_MEMORY(*entry);
    **entry = (built_program){.key = strdup(key), .next = head->next};
    head->next = *entry;
    return NSD_OK;
}

/* The caller releases the program. */
static nsd_status obtain_program(nsd_device *device, const build_spec *wanted, cl_program *program)
{
    if (wanted->includes_others)
        return compile(device, wanted, program);
    built_program *entry;
    NSD_TRY(find_entry(device, wanted->key.chars, &entry));
    if (!entry->program) {
        entry->source_offset = wanted->source_offset;
        NSD_TRY(load_or_compile(device, wanted, &entry->program));
    }
    *program = entry->program;
    return nsd_opencl(clRetainProgram(*program), "keep a program");
}

nsd_status nsd_kernel_build(nsd_device *device, const char *source, const char *options,
                            const char *name, cl_kernel *kernel)
{
    NSD_REQUIRE_GIVEN(kernel);
    *kernel = NULL;
    NSD_REQUIRE_GIVEN(device && source && name);
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "build a kernel"));
    build_spec wanted = {0};
    cl_program program = NULL;
    nsd_status status = write_spec(device, source, options, &wanted);
    if (status == NSD_OK)
        status = obtain_program(device, &wanted, &program);
    free(wanted.key.chars);
    free(wanted.options.chars);
    NSD_TRY(status);

    cl_int code;
    *kernel = clCreateKernel(program, name, &code);
    clReleaseProgram(program);
    NSD_REQUIRE(code != CL_INVALID_KERNEL_NAME, NSD_BAD_ARGUMENT, "the source has no kernel '%s'",
                name);
    return nsd_opencl(code, "create a kernel");
}

nsd_status nsd_kernel_name(cl_kernel kernel, char **name)
{
    size_t bytes = 0;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes);
    *name = calloc(bytes + 1, 1);
    NSD_REQUIRE_MEMORY(*name);
    return nsd_opencl(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, bytes + 1, *name, NULL),
                      "query a kernel");
}

/* The driver does not know the source of a program that came from the cache folder. */
static const char *source_of(const nsd_device *device, cl_program program)
{
    const built_program *each = nsd_device_attached(device, &built_programs_key);
    while (each && !(each->key && each->program == program))
        each = each->next;
    return each ? each->key + each->source_offset : NULL;
}

nsd_status nsd_kernel_origin(const nsd_device *device, cl_kernel kernel, char **source,
                             char **options)
{
    cl_program program = NULL;
    size_t source_bytes = 0, options_bytes = 0;
    const cl_program_build_info key = CL_PROGRAM_BUILD_OPTIONS;
    cl_int code = clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    if (code == CL_SUCCESS)
        code = clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_bytes);
    if (code == CL_SUCCESS)
        code = clGetProgramBuildInfo(program, device->id, key, 0, NULL, &options_bytes);
    const char *known = source_of(device, program);
    *source = known ? strdup(known) : calloc(source_bytes + 1, 1);
    *options = calloc(options_bytes + 1, 1);
    NSD_REQUIRE_MEMORY(*source && *options);
    if (code == CL_SUCCESS && !known)
        code = clGetProgramInfo(program, CL_PROGRAM_SOURCE, source_bytes + 1, *source, NULL);
    if (code == CL_SUCCESS)
        code = clGetProgramBuildInfo(program, device->id, key, options_bytes + 1, *options, NULL);
    return nsd_opencl(code, "query a kernel's program");
}
