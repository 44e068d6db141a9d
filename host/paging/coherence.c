#include "host/paging/coherence.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/vendor.h"

#include <stdlib.h>
#include <unistd.h>

/* The words of the mailbox, as in cl/paging/self_test.cl. */
enum {
    CALL = 0,
    HEARD = 32,
    GIVE_UP = 64,
    LANES_AGREE = 96,
    MAILBOX_WORDS = 128
};

typedef struct {
    nsd_device *device;
    nsd_coherence_mode mode;
    nsd_area mailbox, answer;
    cl_kernel call, reply;
    cl_command_queue second_queue;
} self_test;

static const char mode_key;

static bool becomes_set(const volatile cl_uint *word, double seconds)
{
    for (const double end = nsd_now() + seconds; !*word && nsd_now() < end;)
        usleep(50);
    return *word;
}

static nsd_status launch_call(const self_test *test, cl_uint spins)
{
    const size_t lanes = test->mode.kind == NSD_AREA_SVM ? 1 : 32;
    NSD_TRY(NSD_SET_ARGS(test->call, NSD_ARG(test->mailbox.memory), NSD_ARG(test->answer.memory),
                         NSD_ARG(spins)));
    NSD_TRY(nsd_kernel_launch(test->device, test->call, 1, lanes));
    return nsd_opencl(clFlush(test->device->queue), "start a launch");
}

static nsd_status answer_call(const self_test *test)
{
    if (test->answer.host) {
        *(volatile cl_uint *)test->answer.host = 1;
        return NSD_OK;
    }
    const nsd_ordering beside = {.queue = test->second_queue};
    NSD_TRY(nsd_enqueue_kernel(test->device, test->reply, 1, 1, &beside));
    return nsd_opencl(clFlush(test->second_queue), "start a launch");
}

/* A kernel's first launch may compile or load it, which waits for running kernels and would
 * deadlock with the one under test. */
static nsd_status warm_up(const self_test *test)
{
    static const cl_uint unanswered;
    NSD_TRY(launch_call(test, 0));
    NSD_TRY(nsd_device_finish(test->device));
    if (test->answer.host)
        return NSD_OK;
    NSD_TRY(answer_call(test));
    NSD_TRY(nsd_opencl(clFinish(test->second_queue), "finish a launch"));
    return nsd_buffer_write(test->answer.buffer, 0, sizeof unanswered, &unanswered);
}

static nsd_status set_up(self_test *test)
{
    static const char source[] = "#include <nearside/paging/self_test.cl>";
    nsd_device *device = test->device;
    const nsd_area_kind kind = test->mode.kind;
    NSD_TRY(nsd_area_create(device, kind, MAILBOX_WORDS * sizeof(cl_uint), false, &test->mailbox));
    NSD_TRY(nsd_area_create(device, kind == NSD_AREA_SVM ? kind : NSD_AREA_DEVICE, sizeof(cl_uint),
                            false, &test->answer));
    NSD_TRY(nsd_kernel_build(device, source, test->mode.options, "call_host", &test->call));
    NSD_TRY(nsd_kernel_build(device, source, test->mode.options, "answer_call", &test->reply));
    NSD_TRY(NSD_SET_ARGS(test->reply, NSD_ARG(test->answer.memory)));
    NSD_TRY(nsd_device_create_queue(device, &test->second_queue));
    return warm_up(test);
}

static bool round_trip_works(const self_test *test)
{
    const double timeout_seconds = 5;
    const cl_uint spins = test->mode.kind == NSD_AREA_SVM ? UINT32_MAX : 1 << 21;
    volatile cl_uint *words = (volatile cl_uint *)test->mailbox.host;
    if (!words || !words[CALL])
        return false;
    words[CALL] = 0;
    words[LANES_AGREE] = 1;
    const bool heard = launch_call(test, spins) == NSD_OK &&
                       becomes_set(&words[CALL], timeout_seconds) && answer_call(test) == NSD_OK &&
                       becomes_set(&words[HEARD], timeout_seconds);
    words[GIVE_UP] = 1;
    return nsd_device_finish(test->device) == NSD_OK && heard && words[LANES_AGREE];
}

static bool passes(nsd_device *device, nsd_coherence_mode mode)
{
    self_test test = {.device = device, .mode = mode};
    const bool passed = set_up(&test) == NSD_OK && round_trip_works(&test);
    if (test.second_queue) {
        clFinish(test.second_queue);
        clReleaseCommandQueue(test.second_queue);
    }
    nsd_release_kernel(test.call);
    nsd_release_kernel(test.reply);
    nsd_area_destroy(&test.mailbox);
    nsd_area_destroy(&test.answer);
    return passed;
}

/* OpenCL C 1.2's atomics are coherent with the host's only if kernels run on its cores. */
static nsd_coherence_mode find_mode(nsd_device *device)
{
    const nsd_coherence_mode svm = {NSD_AREA_SVM, ""};
    const nsd_coherence_mode vendor = {NSD_AREA_HOST_RESIDENT, nsd_vendor_sharing_option(device)};
    if (device->traits.on_host && device->info.fine_svm && passes(device, svm))
        return svm;
    if (vendor.options && passes(device, vendor))
        return vendor;
    return (nsd_coherence_mode){NSD_AREA_MIRRORED, ""};
}

nsd_status nsd_coherence_mode_of(nsd_device *device, nsd_coherence_mode *mode)
{
    nsd_coherence_mode *known = nsd_device_attached(device, &mode_key);
    if (known) {
        *mode = *known;
        return NSD_OK;
    }
    known = malloc(sizeof *known);
    NSD_REQUIRE_MEMORY(known);
    *mode = *known = find_mode(device);
    return nsd_device_attach(device, &mode_key, known, free);
}
