/* The stage that records kernels' arguments, and keeps what is known of their code. */
#ifndef NSD_LAYER_KERNELS_H
#define NSD_LAYER_KERNELS_H

#include "host/layer/timing.h"
#include "host/schedule/ordinary/arguments.h"
#include "host/schedule/ordinary/code.h"

typedef struct {
    nsd_handle_record record;
    char *name;
    nsd_arguments arguments;
    struct nsd_program_record *program;
    _Atomic(nsd_timed_row *) row;    /* from its first launch on */
    _Atomic(nsd_code *) latest_code; /* spares the search */
} nsd_kernel_record;

void nsd_layer_stack_kernels(cl_icd_dispatch *table);

/* NULL for a kernel that the layer did not see made. */
nsd_kernel_record *nsd_kernel_record_of(cl_kernel kernel);

/* All kernels of one name and program share their code. */
nsd_status nsd_kernel_code(nsd_kernel_record *kernel, nsd_device *device, nsd_code **code);

/* The program can set arguments behind the layer's back, so none that are recorded can be trusted.
 */
void nsd_distrust_arguments(void);

#endif
