/* The stage that holds allocations to --memory, or to a partition's share. */
#ifndef NSD_LAYER_BUDGET_H
#define NSD_LAYER_BUDGET_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_budget(cl_icd_dispatch *table);

/* The budget of a program on `shown`, or 0 for none. */
uint64_t nsd_layer_budget_of(cl_device_id shown);

/* Charges a new memory object, or releases it and fails. It accepts NULL. */
cl_mem nsd_layer_admit(cl_mem memory, cl_int *code);

/* The same for memory at an address. On failure the caller frees it. */
bool nsd_layer_admit_pointer(cl_context context, void *pointer, size_t bytes);
void nsd_layer_refund_pointer(const void *pointer);

#endif
