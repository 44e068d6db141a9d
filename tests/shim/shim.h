/* A library that stands between a program and OpenCL, linked in or named in LD_PRELOAD. It fails
 * calls, counts references, and plays devices that can do less than the real one. */
#ifndef NSD_TESTS_SHIM_H
#define NSD_TESTS_SHIM_H

#include <stdbool.h>
#include <stddef.h>

/* Cards whose drivers are played as their sources say that they behave. Kernels still run on the
 * real device, which must be a CPU with fine-grained SVM. Of the H100, only its identity and its
 * SVM are played. */
typedef enum {
    SHIM_REAL_DEVICE,
    SHIM_MI210,
    SHIM_RX6800,
    SHIM_A770,
    SHIM_MAX1550,
    SHIM_IRIS_XE,
    SHIM_H100,
    SHIM_CARDS
} shim_card;

/* Zeros leave the device as it is. What the played device lacks is also refused. The environment
 * can set each: SHIM_NO_FP64=1, SHIM_NO_SVM=1, SHIM_NO_SUB_DEVICES=1, SHIM_BUFFER_BYTES=N,
 * SHIM_GROUP_SIZE=N and SHIM_CARD=mi210, rx6800, a770, max1550, iris-xe or h100. */
typedef struct {
    bool no_fp64, no_svm, no_sub_devices;
    size_t buffer_bytes, group_size;
    shim_card card;
    shim_card second_card; /* is listed after the first, and can only be queried */
    bool one_svm_copy;     /* a discrete card keeps its SVM in the host's memory, as AMD's can */
    bool display;          /* NVIDIA's driver reports its watchdog */
} shim_limits;

void shim_play(shim_limits limits);

/* A sweep fails one call in each run of a job, until each has had its turn. A call is known by its
 * call stack, and by how often that came before in the run. */
typedef struct {
    unsigned repeats;   /* how many calls with the same stack get a turn */
    bool lasting;       /* all calls after the failed one fail too, as on a device that is lost */
    const char *spared; /* a function that gets no turn, or NULL */
} shim_plan;

void shim_begin_sweep(shim_plan plan);
void shim_begin_run(void);

/* The name of the call that was failed, or NULL if none was left. */
const char *shim_end_run(void);

/* The kind of an object that was created or retained more often than released, or the other way
 * round; NULL if there is none. */
const char *shim_unbalanced(void);

#endif
