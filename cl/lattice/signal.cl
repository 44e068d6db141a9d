/* Tells the host, through memory that they share, that the queue's earlier kernels have ended. The
 * host sees that sooner than it would see an event. */
#include <nearside/runtime/vendor.clh>

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
signal_host(volatile __global uint *flag, uint value)
{
    nsd_store_release_to_host(flag, value);
}
