/* Remembers the SVM that each kernel was given, and lends it to the kernel's launches. */
#ifndef NSD_LAYER_SVM_KERNELS_H
#define NSD_LAYER_SVM_KERNELS_H

#include "host/layer/stage.h"

void nsd_svm_stack_kernels(cl_icd_dispatch *table);

#endif
