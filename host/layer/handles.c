#include "host/layer/handles.h"

#include <search.h>
#include <stdint.h>

static int compare(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t)((const nsd_handle_record *)first)->handle;
    const uintptr_t b = (uintptr_t)((const nsd_handle_record *)second)->handle;
    return (a > b) - (a < b);
}

static nsd_handle_record *find_locked(nsd_handles *table, const void *handle)
{
    const nsd_handle_record key = {.handle = (void *)handle};
    nsd_handle_record **node = tfind(&key, &table->tree, compare);
    return node ? *node : NULL;
}

void *nsd_handles_add(nsd_handles *table, void *handle, void *record)
{
    *(nsd_handle_record *)record = (nsd_handle_record){handle, 1};
    pthread_mutex_lock(&table->lock);
    void **node = tsearch(record, &table->tree, compare);
    void *held = node ? *node : NULL;
    pthread_mutex_unlock(&table->lock);
    return held;
}

void *nsd_handles_find(nsd_handles *table, const void *handle)
{
    pthread_mutex_lock(&table->lock);
    nsd_handle_record *record = find_locked(table, handle);
    pthread_mutex_unlock(&table->lock);
    return record;
}

void nsd_handles_retain(nsd_handles *table, const void *handle)
{
    pthread_mutex_lock(&table->lock);
    nsd_handle_record *record = find_locked(table, handle);
    if (record)
        record->references++;
    pthread_mutex_unlock(&table->lock);
}

static void *take_out(nsd_handles *table, const void *handle, bool at_once)
{
    pthread_mutex_lock(&table->lock);
    nsd_handle_record *record = find_locked(table, handle);
    if (record && (at_once || --record->references == 0))
        tdelete(record, &table->tree, compare);
    else
        record = NULL;
    pthread_mutex_unlock(&table->lock);
    return record;
}

void *nsd_handles_release(nsd_handles *table, const void *handle)
{
    return take_out(table, handle, false);
}

void *nsd_handles_remove(nsd_handles *table, const void *handle)
{
    return take_out(table, handle, true);
}
