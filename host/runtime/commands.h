/* Every command of the library is enqueued here, where it is counted and can be watched. */
#ifndef NSD_RUNTIME_COMMANDS_H
#define NSD_RUNTIME_COMMANDS_H

#include "host/runtime/dispatch.h"

#include <nearside/kernel.h>

typedef struct {
    size_t size;
    const void *value;
} nsd_arg;

#define NSD_ARG(variable) ((nsd_arg){sizeof(variable), &(variable)})

/* Sets a kernel's arguments from the first on: NSD_SET_ARGS(kernel, NSD_ARG(a), NSD_ARG(b)). */
#define NSD_SET_ARGS(kernel, ...)                                                                  \
    nsd_set_args(kernel, 0, (const nsd_arg[]){__VA_ARGS__},                                        \
                 sizeof((const nsd_arg[]){__VA_ARGS__}) / sizeof(nsd_arg))

nsd_status nsd_set_args(cl_kernel kernel, unsigned first, const nsd_arg *args, size_t count);

/* For drivers that take a value of the wrong size: whether the parameter is known to have a name
 * other than `name`. */
bool nsd_is_other_parameter(const nsd_device *device, cl_kernel kernel, unsigned index,
                            const char *name);

/* The status of a call that set an argument of `bytes` and returned `code`. */
nsd_status nsd_explain_argument(cl_int code, cl_kernel kernel, unsigned index, size_t bytes);

/* These accept NULL. The second also clears the handle. */
void nsd_release_kernel(cl_kernel kernel);
void nsd_release_event(cl_event *event);

/* A command's queue and dependencies. Each member, and the whole struct, may be zero. */
typedef struct {
    cl_command_queue queue;    /* instead of the device's own */
    cl_event after;            /* short for a wait list of one; give this or the list */
    cl_event *done;            /* receives an event, which the caller releases */
    const cl_event *wait_list; /* the command starts when all of these are complete */
    cl_uint wait_count;
} nsd_ordering;

/* The index space of a launch, as in clEnqueueNDRangeKernel(). */
typedef struct {
    cl_uint dimensions; /* 1 to 3 */
    size_t offset[3];
    size_t items[3];
    size_t group[3]; /* all zero: the driver chooses */
} nsd_ndrange;

nsd_status nsd_enqueue_ndrange(nsd_device *device, cl_kernel kernel, const nsd_ndrange *range,
                               const nsd_ordering *ordering);

/* The same without counting it, for a caller that announces several as one. */
cl_int nsd_enqueue_unannounced(cl_command_queue queue, cl_kernel kernel, const nsd_ndrange *range,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event);

/* A launch in one dimension. */
nsd_status nsd_enqueue_kernel(nsd_device *device, cl_kernel kernel, size_t groups,
                              size_t group_size, const nsd_ordering *ordering);

/* The same, with global ids that start at `first_item`. */
nsd_status nsd_enqueue_kernel_from(nsd_device *device, cl_kernel kernel, size_t first_item,
                                   size_t groups, size_t group_size, const nsd_ordering *ordering);

/* A launch that `enqueue` makes in the device's queue. Its event is out of reach, so a watcher gets
 * a marker after it: a trace shows when the kernel ended, but not how long it ran. */
nsd_status nsd_enqueue_by_callback(nsd_device *device, cl_kernel kernel,
                                   cl_int (*enqueue)(cl_command_queue queue, cl_kernel kernel,
                                                     void *context),
                                   void *context);

/* These return at once: the host memory must stay until the copy is complete. */
nsd_status nsd_enqueue_write(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                             const void *from, const nsd_ordering *ordering);
nsd_status nsd_enqueue_read(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                            void *to, const nsd_ordering *ordering);

/* Within a device. A pattern, such as NSD_ARG(zero), may be reused as soon as the call returns. */
nsd_status nsd_enqueue_copy(nsd_device *device, cl_mem from, size_t from_offset, cl_mem to,
                            size_t to_offset, size_t bytes, const nsd_ordering *ordering);
nsd_status nsd_enqueue_fill(nsd_device *device, cl_mem memory, size_t offset, size_t bytes,
                            nsd_arg pattern, const nsd_ordering *ordering);

/* A marker completes after its wait list, or without one after all earlier commands of its queue.
 * A barrier also holds back the later commands. */
nsd_status nsd_enqueue_marker(nsd_device *device, const nsd_ordering *ordering);
nsd_status nsd_enqueue_barrier(nsd_device *device, const nsd_ordering *ordering);

/* A command that does nothing, is not counted, and waits only as a copy would. In a queue that runs
 * out of order, a marker may wait for all earlier commands. It needs SVM. */
cl_int nsd_enqueue_nothing(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event);

/* Maps the first `bytes` for reading and writing, and waits for that. Unmapping does not wait. */
nsd_status nsd_map_buffer(nsd_device *device, cl_mem memory, size_t bytes, void **host);
nsd_status nsd_enqueue_unmap(nsd_device *device, cl_mem memory, void *host);

/* These fill the device's copy of an SVM range, and copy it to or from ordinary host memory. */
nsd_status nsd_enqueue_svm_fill(nsd_device *device, void *pointer, size_t bytes, nsd_arg pattern,
                                const nsd_ordering *ordering);
nsd_status nsd_enqueue_svm_copy(nsd_device *device, void *pointer, size_t bytes, void *host,
                                bool to_host, const nsd_ordering *ordering);

/* Maps and unmaps a range of coarse-grained SVM so that one side gets the other's bytes. */
nsd_status nsd_enqueue_svm_refresh(nsd_device *device, void *pointer, size_t bytes, bool to_host,
                                   const nsd_ordering *ordering);

/* Waits for an event, if there is one, and releases it. */
nsd_status nsd_await_event(cl_event *event);

typedef struct {
    nsd_device *device;
    cl_command_queue queue;
    cl_kernel kernel; /* of a launch */
    const char *name; /* of any other command: "copy to host". A launch may have one too. */
    size_t bytes;     /* copied or filled */
    bool is_work;     /* a launch, copy or fill, as opposed to a marker, barrier or mapping */
    cl_event event;   /* retain it to keep it */
    cl_event first;   /* if it was enqueued in pieces, the first one's; `event` is the last one's */
    void *tag;        /* of the code that enqueued it */
} nsd_command;

/* Counts a command that was enqueued elsewhere, and shows it to the watcher if it has an event. */
void nsd_announce_command(const nsd_command *command);
bool nsd_commands_are_watched(void);

/* Has `watcher` called, on the enqueuing thread, after each command of any device. There is one
 * watcher at most, and NULL removes it: without one no events are made. */
void nsd_watch_commands(void (*watcher)(const nsd_command *command));

#endif
