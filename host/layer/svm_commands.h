/* Lends emulated SVM to the program's commands, and takes it back when they have ended.
 *
 * A command that cannot be waiting for the host gets its loan as it is enqueued. Any other might
 * make the host wait for pages that it holds. So it is deferred: it waits for a gate, a user event
 * that the stage's thread sets once the command's own dependencies have ended and the loan is
 * granted.
 *
 *     nsd_svm_command command = NSD_SVM_COMMAND(...);
 *     nsd_svm_use(&command, ...);
 *     if (nsd_svm_begin(&command))
 *         command.code = BELOW(clEnqueue...)(..., NSD_SVM_ORDERING(command));
 *     return nsd_svm_end(&command);
 *
 * Between the last two calls the thread must not touch memory that is lent to the device. */
#ifndef NSD_LAYER_SVM_COMMANDS_H
#define NSD_LAYER_SVM_COMMANDS_H

#include "host/layer/svm_memory.h"

#include <nearside/managed.h>

typedef struct nsd_svm_job nsd_svm_job;

typedef struct {
    cl_command_queue queue;
    nsd_location side; /* whose copy the command uses */

    /* For the call below. nsd_svm_begin() changes them if the command has a job. */
    cl_bool blocking;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;

    cl_int code;
    nsd_svm_job *job; /* NULL unless it uses emulated SVM */
    bool began, caller_waits;
    cl_event done, *callers_event;
} nsd_svm_command;

#define NSD_SVM_COMMAND(on_side, in_queue, blocks, waits, list, own_event)                         \
    {                                                                                              \
        .queue = (in_queue), .side = (on_side), .blocking = (blocks), .wait_count = (waits),       \
        .wait_list = (list), .event = (own_event)                                                  \
    }

#define NSD_SVM_ORDERING(command) (command).wait_count, (command).wait_list, (command).event

/* For `bytes`: all from the pointer to its allocation's end. */
#define NSD_SVM_REST SIZE_MAX

/* Adds a range, if it is emulated SVM, and returns its address in the side's copy. A range that
 * leaves its allocation fails the command. */
void *nsd_svm_use(nsd_svm_command *command, const void *pointer, size_t bytes,
                  nsd_managed_access access);

/* Adds the whole allocation that a kernel's pointer leads to, if it is emulated SVM. */
void nsd_svm_use_all(nsd_svm_command *command, const void *pointer);

/* Defers the command, and has the stage's thread call `action`, if any, just before it runs. `data`
 * is passed to free() in the end. Pages that such a command moves stay where it put them. */
void nsd_svm_defer(nsd_svm_command *command, void (*action)(void *data), void *data);

bool nsd_svm_begin(nsd_svm_command *command);
cl_int nsd_svm_end(nsd_svm_command *command);

/* Begins and ends a command that is only a marker. */
cl_int nsd_svm_mark(nsd_svm_command *command);

/* Call when the program learns that commands have ended. Their allocations return to the host. */
void nsd_svm_synchronize(void);

/* Returns false if `start` is not an emulated allocation. Commands that use it may still run. */
bool nsd_svm_free(void *start);

/* Overrides the functions of user events, to count those that are unset. */
void nsd_svm_stack_user_events(cl_icd_dispatch *table);

#endif
