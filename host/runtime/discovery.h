/* Finding devices over all platforms. */
#ifndef NSD_RUNTIME_DISCOVERY_H
#define NSD_RUNTIME_DISCOVERY_H

#include <nearside/device.h>

enum {
    NSD_MAX_DEVICES = 64
};

typedef struct {
    cl_device_id ids[NSD_MAX_DEVICES];
    unsigned count;
} nsd_device_list;

/* The best device for `choice`, as in nsd_device_open(), and those just like it: one or more. */
nsd_status nsd_find_devices(const char *choice, nsd_device_list *found);

#endif
