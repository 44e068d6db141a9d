/* The time in which a device was running any command: where queues overlap, it counts once. */
#ifndef NSD_MEASURE_BUSY_H
#define NSD_MEASURE_BUSY_H

#include "host/measure/figure.h"
#include "host/measure/listener.h"

typedef struct {
    int64_t start, end;
} nsd_interval;

/* Start from {0}. The owner frees `open`. */
typedef struct {
    nsd_interval *open; /* those that a later command may still overlap */
    size_t count, capacity;
    int64_t settled; /* the length of the others */
    uint64_t commands, untimed;
} nsd_busy_time;

/* A command handler, whose context is an nsd_busy_time. */
void nsd_busy_add(void *busy_time, const nsd_timed_command *command);

void nsd_busy_total(nsd_busy_time *busy, nsd_figure_slot *seconds);

#endif
