/* Assigns a node's devices to its ranks. */
#ifndef NSD_PARTITION_RANK_PLACEMENT_H
#define NSD_PARTITION_RANK_PLACEMENT_H

#include "host/runtime/discovery.h"

#include <stdint.h>

/* What each rank tells the others. */
typedef struct {
    uint64_t node;
    uint64_t near_devices; /* bit d: device d is attached to the cores that the rank may use */
} nsd_rank_locality;

typedef struct {
    unsigned device;
    unsigned sharers; /* ranks on that device, this one included */
    unsigned turn;    /* this rank's place among them */
} nsd_rank_share;

/* This process's `near_devices`. Where the topology cannot be read, none is nearer than another. */
uint64_t nsd_find_near_devices(const nsd_device_list *devices);

/* Each rank of a node in turn takes a least used device, and of those a near one. */
nsd_rank_share nsd_assign_devices(const nsd_rank_locality *localities, unsigned ranks,
                                  unsigned rank, unsigned devices);

#endif
