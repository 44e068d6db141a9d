#include "host/runtime/clblast.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool nsd_clblast_enter(void)
{
    if (nsd_opencl(nsd_enter_opencl(), "run a CLBlast routine") != NSD_OK)
        return false;
    pthread_mutex_lock(&lock);
    return true;
}

/* CLBlast passes OpenCL's codes on, and adds its own from -1007 down. */
nsd_status nsd_clblast_leave(CLBlastStatusCode code, const char *routine)
{
    pthread_mutex_unlock(&lock);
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
