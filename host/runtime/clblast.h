/* The status of a CLBlast call. */
#ifndef NSD_RUNTIME_CLBLAST_H
#define NSD_RUNTIME_CLBLAST_H

#include "host/runtime/error.h"

#include <clblast_c.h>

/* CLBlast passes OpenCL's codes on, and adds its own from -1007 down. */
static inline nsd_status nsd_clblast(CLBlastStatusCode code, const char *routine)
{
    if (code == CLBlastSuccess)
        return NSD_OK;
    const bool own = code <= CLBlastInsufficientMemoryY;
    const bool unfit = code == CLBlastOpenCLBuildProgramFailure ||
                       code == CLBlastInvalidLocalThreadsTotal ||
                       code == CLBlastInvalidLocalThreadsDim;
    NSD_REQUIRE(!own && !unfit, NSD_UNSUPPORTED, "CLBlast cannot run %s on this device (status %d)",
                routine, code);
    return nsd_opencl(code, "run a CLBlast routine");
}

#endif
