/* Former names of what coherence.h declares. */
#include "host/paging/coherence.h"

#define nsd_link nsd_coherence_mode
#define nsd_link_of nsd_coherence_mode_of
