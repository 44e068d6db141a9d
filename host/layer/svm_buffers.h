/* Emulated SVM as the host pointer of buffers and images. The driver's copies cannot fault, so they
 * borrow the host's copy. */
#ifndef NSD_LAYER_SVM_BUFFERS_H
#define NSD_LAYER_SVM_BUFFERS_H

#include "host/layer/stage.h"

void nsd_svm_stack_buffers(cl_icd_dispatch *table);

#endif
