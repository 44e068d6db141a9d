/* What the shim's files share. */
#ifndef NSD_TESTS_SHIM_INSIDE_H
#define NSD_TESTS_SHIM_INSIDE_H

#include "tests/shim/shim.h"

#include <CL/cl.h>
#include <dlfcn.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

extern shim_limits shim_played;

typedef struct {
    const char *key; /* for SHIM_CARD */
    const char *platform, *name, *board;
    cl_uint vendor, units, mhz, group_size;
    bool fp64, integrated, two_tiles;
} shim_card_facts;

enum {
    SHIM_AMD = 0x1002,
    SHIM_NVIDIA = 0x10de,
    SHIM_INTEL = 0x8086
};

/* cards.c */
extern const shim_card_facts shim_cards[SHIM_CARDS];

/* Returns false if the real device's answer stands. */
bool shim_card_answers(cl_device_id device, cl_device_info key, size_t size, void *value,
                       size_t *size_ret, cl_int *code);
cl_int shim_create_sub_devices(cl_device_id device, const cl_device_partition_property *properties,
                               cl_uint count, cl_device_id *devices, cl_uint *count_ret);
void shim_note_context(cl_context context, cl_device_id device);
bool shim_context_serves(cl_context context, cl_device_id device);

/* svm.c */
void *shim_svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment);
void shim_svm_free(cl_context context, void *pointer);

cl_int shim_svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                     size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event);

/* The address of the device's copy, or `pointer` if there is no other. */
void *shim_on_device(const void *pointer);

/* Do the copying of a discrete card's map and unmap. They return false if there is only one copy.
 */
bool shim_svm_map(cl_command_queue queue, cl_map_flags flags, void *pointer, size_t size);
bool shim_svm_unmap(cl_command_queue queue, void *pointer);

/* Whether the sweep fails this call. */
bool shim_fails(const char *call);

typedef enum {
    CONTEXTS,
    QUEUES,
    BUFFERS,
    SVM_BLOCKS,
    PROGRAMS,
    KERNELS,
    EVENTS,
    KINDS
} shim_kind;

/* Counts a new reference, unless `object` is NULL, and returns it. */
void *shim_counted(shim_kind kind, void *object);
void shim_uncount(shim_kind kind);

#endif
