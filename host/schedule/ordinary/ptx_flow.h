/* Follows the branches of a kernel's PTX. */
#ifndef NSD_SCHEDULE_ORDINARY_PTX_FLOW_H
#define NSD_SCHEDULE_ORDINARY_PTX_FLOW_H

#include <stdbool.h>

/* Whether some of a group's work-items may pass a barrier by, in a body that calls no function.
 * OpenCL forbids that, but NVIDIA's hardware allows it. Where in doubt, the answer is yes. */
bool nsd_ptx_may_skip_barriers(const char *body, const char *end);

#endif
