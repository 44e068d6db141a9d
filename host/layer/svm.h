/* Fine-grained buffer SVM, without atomics, on a device that has only coarse-grained SVM. Each
 * allocation is managed memory, which is lent to the commands that use it. */
#ifndef NSD_LAYER_SVM_H
#define NSD_LAYER_SVM_H

#include "host/layer/stage.h"

void nsd_layer_stack_svm(cl_icd_dispatch *table);

#endif
