/* Rewrites a kernel's PTX so that resident work-groups draw the original groups from a counter. */
#ifndef NSD_SCHEDULE_ORDINARY_PTX_H
#define NSD_SCHEDULE_ORDINARY_PTX_H

#include "host/runtime/text.h"

#include <nearside/status.h>

/* Appends a module with only the kernel `name`. NSD_UNSUPPORTED says what is in the way. */
nsd_status nsd_ptx_make_resident(const char *ptx, const char *name, nsd_text *rewritten);

#endif
