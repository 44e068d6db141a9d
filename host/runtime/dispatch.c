#include "host/runtime/dispatch.h"

#define LOADER_ENTRY(function) .function = (function),

static const cl_icd_dispatch loader = {NSD_OPENCL_FUNCTIONS(LOADER_ENTRY)};

const cl_icd_dispatch *nsd_dispatch = &loader;

void nsd_use_dispatch(const cl_icd_dispatch *table)
{
    nsd_dispatch = table ? table : &loader;
}
