/* A job's compiled variants and its arguments. slice.c runs it. */
#include "host/schedule/job.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nsd_status build_variant(const nsd_job *job, nsd_variant *variant)
{
    char stalls[64] = "", *options;
    if (nsd_job_stalls(job))
        snprintf(stalls, sizeof stalls, "-DNSD_STATE_BYTES=%zu", job->options.state_bytes);
    NSD_REQUIRE_MEMORY(
        asprintf(&options, "%s %s %s", job->build_options, variant->options.chars, stalls) >= 0);
    const nsd_status status =
        nsd_kernel_build(job->device, job->source, options, job->name, &variant->kernel);
    free(options);
    NSD_TRY(status);
    return nsd_kernel_max_group_size(job->device, variant->kernel, &variant->max_group_size);
}

nsd_status nsd_job_variant(nsd_job *job, nsd_label options, nsd_variant **variant)
{
    for (*variant = job->variants; *variant; *variant = (*variant)->next)
        if (job->has_own_policy || strcmp((*variant)->options.chars, options.chars) == 0)
            return NSD_OK;
    nsd_variant *fresh = malloc(sizeof *fresh);
    NSD_REQUIRE_MEMORY(fresh);
    *fresh = (nsd_variant){.options = options, .next = job->variants};
    const nsd_status status = build_variant(job, fresh);
    if (status != NSD_OK) {
        nsd_release_kernel(fresh->kernel);
        free(fresh);
        return status;
    }
    *variant = job->variants = fresh;
    return NSD_OK;
}

nsd_status nsd_job_pass_args(const nsd_job *job, nsd_variant *variant)
{
    if (variant->args_version == job->args_version)
        return NSD_OK;
    for (unsigned i = 0; i < job->arg_count; i++) {
        const nsd_job_arg *arg = &job->args[i];
        NSD_REQUIRE(arg->set || !job->paged || i + NSD_PAGING_PARAMETERS < job->arg_count,
                    NSD_BAD_ARGUMENT,
                    "'%s' has paged arrays: run it with nsd_cache_run() or nsd_managed_job_run()",
                    job->name);
        NSD_REQUIRE(arg->set, NSD_BAD_ARGUMENT, "argument %u of '%s' is not set", i, job->name);
        NSD_TRY(nsd_set_args(variant->kernel, i, &(nsd_arg){arg->bytes, arg->value}, 1));
    }
    variant->args_version = job->args_version;
    return NSD_OK;
}

nsd_status nsd_job_set_arg(nsd_job *job, unsigned index, size_t bytes, const void *value)
{
    NSD_REQUIRE_GIVEN(job);
    NSD_REQUIRE(index < job->arg_count, NSD_BAD_ARGUMENT,
                "'%s' has %u parameters of its own, so there is no argument %u", job->name,
                job->arg_count, index);
    /* One variant gets the argument now, so that the driver refuses a wrong size here. */
    NSD_TRY(nsd_set_args(job->variants->kernel, index, &(nsd_arg){bytes, value}, 1));
    void *copy = value ? malloc(bytes) : NULL;
    NSD_REQUIRE_MEMORY(copy || !value);
    if (copy)
        memcpy(copy, value, bytes);
    free(job->args[index].value);
    job->args[index] = (nsd_job_arg){true, bytes, copy};
    job->args_version++;
    return NSD_OK;
}

nsd_status nsd_job_set_buffer(nsd_job *job, unsigned index, const nsd_buffer *buffer)
{
    cl_mem memory = nsd_buffer_mem(buffer);
    return nsd_job_set_arg(job, index, sizeof memory, &memory);
}

static nsd_status take_job_options(const nsd_job_options *given, nsd_job_options *options)
{
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    NSD_REQUIRE(options->stall_seconds >= 0 && options->state_bytes <= 1 << 20 &&
                    options->most_parked <= 1 << 30,
                NSD_BAD_ARGUMENT,
                "a job's stall_seconds, state_bytes or most_parked is out of range");
    if (!options->window_cycles)
        options->window_cycles = 50000;
    if (!options->patience)
        options->patience = 1024;
    if (!options->most_parked)
        options->most_parked = 1 << 20;
    if (options->stall_seconds == 0)
        options->stall_seconds = 10;
    return NSD_OK;
}

/* Such a kernel would compile and launch without error. One that includes a file of the caller's is
 * exempt, since the call may be in there. */
static bool never_runs_tasks(const char *source)
{
    return strstr(source, "NSD_SCHEDULE") && !strstr(source, "NSD_RUN_TASKS") &&
           !strstr(source, "#include \"");
}

static nsd_status set_up(nsd_job *job, const char *source, const char *name,
                         const nsd_job_options *options)
{
    NSD_TRY(take_job_options(options, &job->options));
    NSD_REQUIRE(!never_runs_tasks(source), NSD_BAD_ARGUMENT,
                "'%s' would run no task: its body must end with NSD_RUN_TASKS(&context)", name);
    job->source = strdup(source);
    job->name = strdup(name);
    job->build_options = strdup(job->options.build_options ? job->options.build_options : "");
    NSD_REQUIRE_MEMORY(job->source && job->name && job->build_options);

    nsd_variant *plain;
    cl_uint parameters = 0;
    NSD_TRY(nsd_job_variant(job, (nsd_label){""}, &plain));
    NSD_TRY(nsd_opencl(
        clGetKernelInfo(plain->kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL),
        "query a kernel"));
    NSD_REQUIRE(parameters >= NSD_SCHEDULE_PARAMETERS, NSD_BAD_ARGUMENT,
                "the parameters of '%s' must end with NSD_SCHEDULE", name);
    job->args = calloc(parameters, sizeof *job->args);
    NSD_REQUIRE_MEMORY(job->args);
    job->arg_count = parameters - NSD_SCHEDULE_PARAMETERS;
    return NSD_OK;
}

nsd_status nsd_job_create_unchecked(nsd_device *device, const char *source, const char *name,
                                    const nsd_job_options *options, nsd_job **job)
{
    *job = NULL;
    NSD_REQUIRE_GIVEN(device && source && name);
    nsd_job *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_job){.device = nsd_device_retain(device), .args_version = 1};
    const nsd_status status = set_up(made, source, name, options);
    if (status == NSD_OK)
        *job = made;
    else
        nsd_job_destroy(made);
    return status;
}

nsd_status nsd_job_create_paged(nsd_device *device, const char *source, const char *name,
                                const nsd_job_options *options, nsd_job **job)
{
    NSD_TRY(nsd_job_create_unchecked(device, source, name, options, job));
    (*job)->paged = true;
    return NSD_OK;
}

/* The last argument is set first: its size exposes a kernel that has other parameters there. */
nsd_status nsd_job_set_paging_args(nsd_job *job, const nsd_arg args[NSD_PAGING_PARAMETERS])
{
    for (unsigned i = NSD_PAGING_PARAMETERS; i-- > 0;)
        NSD_REQUIRE(job->arg_count >= NSD_PAGING_PARAMETERS &&
                        nsd_job_set_arg(job, job->arg_count - NSD_PAGING_PARAMETERS + i,
                                        args[i].size, args[i].value) == NSD_OK,
                    NSD_BAD_ARGUMENT,
                    "the parameters of '%s' must end with NSD_PAGING, NSD_SCHEDULE", job->name);
    return NSD_OK;
}

void nsd_job_destroy(nsd_job *job)
{
    if (!job)
        return;
    nsd_adaptation_destroy(job->adaptation);
    for (nsd_variant *variant = job->variants, *next; variant; variant = next) {
        next = variant->next;
        nsd_release_kernel(variant->kernel);
        free(variant);
    }
    for (unsigned i = 0; i < job->arg_count; i++)
        free(job->args[i].value);
    nsd_buffer_destroy(job->parking.lots[0]);
    nsd_buffer_destroy(job->parking.lots[1]);
    nsd_buffer_destroy(job->parking.tally);
    nsd_device_close(job->device);
    free(job->args);
    free(job->source);
    free(job->name);
    free(job->build_options);
    free(job);
}
