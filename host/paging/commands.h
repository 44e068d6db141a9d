/* The page table and the frames' memory, and a batch of commands that changes them. Kernels execute
 * the batch, or the host does if the memory is fine-grained SVM. */
#ifndef NSD_PAGING_COMMANDS_H
#define NSD_PAGING_COMMANDS_H

#include "cl/paging/protocol.clh"
#include "host/paging/area.h"

enum {
    NSD_MAX_PAGE_COMMANDS = 32768
};

typedef struct {
    nsd_device *device;
    unsigned page_shift;
    bool by_host; /* the host executes commands, and pages are read straight into their frames */
    bool direct;  /* the store copies the pages, and commands only update the table */
    nsd_area table, frames, staging, batch;
    nsd_area moves; /* a copy in device memory of what copy_pages() needs from the batch */
    uint32_t table_pages;
    uint32_t count; /* of commands in the batch */
    cl_kernel fetch, copy, apply;
    cl_command_queue side_queue; /* runs concurrently with the tasks' kernel; or NULL */
} nsd_page_commands;

/* `shared` is the kind of area that both sides see. The caller destroys it after a failure too. */
nsd_status nsd_commands_create(nsd_device *device, nsd_area_kind shared, bool live, bool direct,
                               unsigned page_shift, uint32_t frames, uint32_t slots,
                               nsd_page_commands *commands);
void nsd_commands_destroy(nsd_page_commands *commands);

/* Enlarges the page table to `pages` entries, if it has fewer. */
nsd_status nsd_commands_grow_table(nsd_page_commands *commands, uint32_t pages);

static inline size_t nsd_entry_offset(size_t page)
{
    return sizeof(nsd_table_head) + page * sizeof(nsd_page_entry);
}

static inline nsd_page_command *nsd_commands_batch(const nsd_page_commands *commands)
{
    return (nsd_page_command *)commands->batch.host;
}

/* Executes the batch in any order, and waits until each command has its `found`. Also tells the
 * device how many posts have been `taken` from each miss queue. */
nsd_status nsd_commands_execute(nsd_page_commands *commands, const uint32_t taken[NSD_MISS_QUEUES]);

#endif
