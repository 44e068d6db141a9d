/* Shows whether a running kernel can call the host and be answered. Every wait is bounded. */
#include <nearside/runtime/vendor.clh>

/* The words of the mailbox, as in host/paging/coherence.c. */
enum {
    CALL = 0,
    HEARD = 32,
    GIVE_UP = 64,
    LANES_AGREE = 96
};

__kernel void call_host(volatile __global uint *mailbox, volatile __global uint *answer, uint spins)
{
    const uint key = get_local_id(0) / 2;
    const nsd_lanes lanes = nsd_lanes_with(key);
    const uint leaders_key = nsd_from_leader(lanes, key);
    if (leaders_key != key || nsd_count_of(lanes) > 2)
        mailbox[LANES_AGREE] = 0;
    if (get_local_id(0) > 0)
        return;
    nsd_fence_release();
    mailbox[CALL] = 1;
    for (uint spin = 0; spin < spins && !mailbox[GIVE_UP] && !nsd_load_acquire(answer); spin++)
        continue;
    mailbox[HEARD] = *answer;
}

__kernel void answer_call(volatile __global uint *answer)
{
    *answer = 1;
}
