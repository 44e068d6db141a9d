/* Executes a batch of the host's commands: copies pages in, updates states, copies pages out. */
// lint: -DPIECE_WORDS=1
#include <nearside/paging/protocol.clh>

typedef struct {
    uint first, count; /* of the commands */
    uint page_shift, frames_skew, staging_skew;
    uint to_staging;
} copy_launch;

/* The batch may be in host memory, where each read costs a bus transaction. So the fields that
 * copy_pages() needs are copied to the device once. A new page's frame is also stored here, one
 * launch before any task can see the page as present. */
__kernel void fetch_commands(const volatile __global nsd_page_command *batch,
                             __global nsd_table_head *table, __global uint4 *moves, uint count)
{
    if (get_global_id(0) >= count)
        return;
    const volatile __global nsd_page_command *command = batch + get_global_id(0);
    const uint kind = command->kind, frame = command->frame;
    moves[get_global_id(0)] = (uint4)(kind, frame, command->slot, 0);
    if (kind <= NSD_CMD_INSTALL_MARKED)
        ((__global nsd_page_entry *)(table + 1))[command->page].frame = frame;
}

/* A work-item copies PIECE_WORDS words. */
__kernel void copy_pages(const __global uint4 *moves, __global uchar *frames,
                         __global uchar *staging, const copy_launch launch)
{
    const ulong byte = (ulong)get_global_id(0) * PIECE_WORDS * sizeof(uint4);
    if (byte >> launch.page_shift >= launch.count)
        return;
    const uint4 move = moves[launch.first + (byte >> launch.page_shift)];
    const uint kind = move.x, frame = move.y, slot = move.z;
    if (launch.to_staging ? kind != NSD_CMD_CLEAN : kind > NSD_CMD_INSTALL_MARKED)
        return;
    const uint within = byte & ((1U << launch.page_shift) - 1);
    __global uchar *cached = frames + launch.frames_skew + ((ulong)frame << launch.page_shift);
    __global uchar *staged = staging + launch.staging_skew + ((ulong)slot << launch.page_shift);
    const __global uint4 *from = (__global uint4 *)((launch.to_staging ? cached : staged) + within);
    __global uint4 *to = (__global uint4 *)((launch.to_staging ? staged : cached) + within);
    for (uint word = 0; word < PIECE_WORDS; word++)
        to[word] = from[word];
}

/* Only pins race with a command, and a command leaves a pinned page alone, so the loop is short. */
__kernel void apply_commands(volatile __global nsd_page_command *batch,
                             volatile __global nsd_table_head *table, uint count, uint4 taken)
{
    if (get_global_id(0) == 0) {
        table->queues[0].taken = taken.s0;
        table->queues[1].taken = taken.s1;
        table->queues[2].taken = taken.s2;
        table->queues[3].taken = taken.s3;
    }
    if (get_global_id(0) >= count)
        return;
    volatile __global nsd_page_command *command = batch + get_global_id(0);
    volatile __global uint *word =
        &((volatile __global nsd_page_entry *)(table + 1))[command->page].state;
    const uint kind = command->kind;
    uint found = *word;
    for (uint tried = ~found; tried != found && nsd_state_after(kind, found) != found;) {
        tried = found;
        found = atomic_cmpxchg(word, tried, nsd_state_after(kind, tried));
    }
    command->found = found;
}
