/* Finds the layer's record of an OpenCL object. Any thread may use a table. */
#ifndef NSD_LAYER_HANDLES_H
#define NSD_LAYER_HANDLES_H

#include <pthread.h>
#include <stdbool.h>

/* The first member of a record. */
typedef struct {
    void *handle;
    unsigned references; /* the program's own */
} nsd_handle_record;

typedef struct {
    pthread_mutex_t lock;
    void *tree;
} nsd_handles;

#define NSD_HANDLES_INIT                                                                           \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, NULL                                                            \
    }

/* Enters a record with one reference. Returns the record that holds the handle now: an earlier one
 * if there was one, or NULL if memory ran out. */
void *nsd_handles_add(nsd_handles *table, void *handle, void *record);

void *nsd_handles_find(nsd_handles *table, const void *handle);
void nsd_handles_retain(nsd_handles *table, const void *handle);

/* These return the record if they took it out: with its last reference, or at once. */
void *nsd_handles_release(nsd_handles *table, const void *handle);
void *nsd_handles_remove(nsd_handles *table, const void *handle);

#endif
