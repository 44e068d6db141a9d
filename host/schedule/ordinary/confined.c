#include "host/runtime/device.h"
#include "host/schedule/ordinary/launch.h"

#include <nearside/partition.h>

#include <stdlib.h>

struct nsd_confined {
    nsd_device *device;
    cl_kernel kernel;
    nsd_code *code;
    nsd_arguments arguments;
};

nsd_status nsd_confined_create(nsd_device *device, cl_kernel kernel, nsd_confined **confined)
{
    NSD_REQUIRE_GIVEN(confined);
    *confined = NULL;
    NSD_REQUIRE_GIVEN(device && kernel);
    nsd_code *code;
    NSD_TRY(nsd_code_create(device, kernel, &code));
    *confined = malloc(sizeof **confined);
    if (!*confined)
        nsd_code_destroy(code);
    NSD_REQUIRE_MEMORY(*confined);
    clRetainKernel(kernel);
    **confined = (nsd_confined){nsd_device_retain(device), kernel, code, {0}};
    return NSD_OK;
}

void nsd_confined_destroy(nsd_confined *confined)
{
    if (!confined)
        return;
    nsd_arguments_clear(&confined->arguments);
    nsd_code_destroy(confined->code);
    nsd_release_kernel(confined->kernel);
    nsd_device_close(confined->device);
    free(confined);
}

nsd_status nsd_confined_set_arg(nsd_confined *confined, unsigned index, size_t bytes,
                                const void *value)
{
    NSD_REQUIRE_GIVEN(confined);
    NSD_TRY(nsd_set_args(confined->kernel, index, &(nsd_arg){bytes, value}, 1));
    nsd_arguments_note(&confined->arguments, NSD_PLAIN_ARGUMENT, index, bytes, value);
    return NSD_OK;
}

nsd_status nsd_confined_set_svm_arg(nsd_confined *confined, unsigned index, const void *pointer)
{
    NSD_REQUIRE_GIVEN(confined);
    NSD_TRY(nsd_explain_argument(clSetKernelArgSVMPointer(confined->kernel, index, pointer),
                                 confined->kernel, index, sizeof pointer));
    nsd_arguments_note(&confined->arguments, NSD_SVM_ARGUMENT, index, sizeof pointer, &pointer);
    return NSD_OK;
}

nsd_status nsd_confined_launch(nsd_confined *confined, unsigned dimensions, const size_t *offset,
                               const size_t *items, const size_t *group)
{
    NSD_REQUIRE_GIVEN(confined && items);
    nsd_ordinary_launch launch = {.device = confined->device,
                                  .code = confined->code,
                                  .kernel = confined->kernel,
                                  .arguments = &confined->arguments,
                                  .wants_event = nsd_commands_are_watched()};
    NSD_TRY(nsd_take_range(launch.code, dimensions, offset, items, group, &launch.range));
    const nsd_status status = nsd_launch_ordinary(&launch, &(nsd_launch_setting){0});
    if (status == NSD_OK)
        nsd_announce_command(&(nsd_command){.device = launch.device,
                                            .queue = launch.device->queue,
                                            .kernel = launch.kernel,
                                            .is_work = true,
                                            .event = launch.last,
                                            .first = launch.first});
    nsd_release_event(&launch.first);
    nsd_release_event(&launch.last);
    NSD_REQUIRE(status == NSD_OK, status, "cannot launch '%s' on its partition: %s",
                launch.code->name, nsd_last_error());
    return NSD_OK;
}
