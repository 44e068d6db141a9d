/* The self-check of the traversals. It runs the very programs that a traversal then uses. */
#ifndef NSD_GRAPH_CHECK_H
#define NSD_GRAPH_CHECK_H

#include <nearside/paging.h>

nsd_status nsd_check_traversal(nsd_device *device, nsd_paging_mode mode);

#endif
