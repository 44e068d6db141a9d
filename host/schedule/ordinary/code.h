/* What is known of one kernel of a program, on one device, and its rewritten forms. */
#ifndef NSD_SCHEDULE_ORDINARY_CODE_H
#define NSD_SCHEDULE_ORDINARY_CODE_H

#include "host/runtime/commands.h"
#include "host/runtime/error.h"
#include "host/runtime/text.h"
#include "host/schedule/ordinary/arguments.h"
#include "host/schedule/ordinary/features.h"
#include "host/tune/choices.h"

#include <pthread.h>

enum {
    NSD_MAX_PIECE_FORMS = 16
};

/* A form is built at most once: then it has a kernel, or the reason why it has none. */
typedef struct {
    cl_program program;
    cl_kernel kernel;
    char *failure;
    uint64_t svm_mask; /* of its latest arguments */
    nsd_ndrange range; /* of a form for pieces: what it reports as the whole launch */
} nsd_kernel_form;

typedef struct {
    cl_program program; /* not retained: the kernel that is launched holds it */
    cl_context context;
    cl_device_id id;
    char *name, *options;
    char *source;  /* empty for a program from a binary */
    unsigned uses; /* NSD_USES_ flags; all of them without a source */
    nsd_source_features features;
    nsd_tune_hash hash; /* of the source, options, name, device and driver */
    cl_uint argument_count;
    size_t max_group_size;
    size_t required[3];   /* by reqd_work_group_size, or zeros */
    pthread_mutex_t lock; /* guards the forms, and their arguments until a launch is enqueued */
    nsd_kernel_form resident, pieces[NSD_MAX_PIECE_FORMS];
} nsd_code;

nsd_status nsd_code_create(nsd_device *device, cl_kernel kernel, nsd_code **code);
void nsd_code_destroy(nsd_code *code);

/* The program's binary, ended by a zero. The caller frees it, even on failure. */
nsd_status nsd_code_binary(const nsd_code *code, char **binary);

/* Returns the outcome of `form`. At the first call, that is of `write`, which appends the source or
 * the PTX, and of building that. */
nsd_status nsd_code_build_form(const nsd_code *code, nsd_kernel_form *form, bool is_binary,
                               nsd_status (*write)(const nsd_code *, const nsd_kernel_form *,
                                                   nsd_text *));

/* Gives a built form the arguments of the original. Its kernel may be replaced. */
nsd_status nsd_code_set_arguments(const nsd_code *code, nsd_kernel_form *form,
                                  const nsd_arguments *arguments);

#endif
