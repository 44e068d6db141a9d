/* Kernels that reach the host's memory. */

/* Tells the host at which address kernels reach a buffer that lies in its memory. */
__kernel void write_own_address(__global ulong *buffer)
{
    *buffer = (ulong)buffer;
}

/* Each copy is a host address, an offset in the frames, a number of 16-byte words, and whether
 * they go to the host. `groups_per_copy` work-groups share one. The host and a running kernel
 * change these memories, so reads must bypass the caches. */
__kernel void copy_scattered(const volatile __global ulong4 *copies, uint groups_per_copy,
                             __global uchar *frames)
{
    __local ulong4 copy;
    if (get_local_id(0) == 0)
        copy = copies[get_group_id(0) / groups_per_copy];
    barrier(CLK_LOCAL_MEM_FENCE);
    __global uint4 *host = (__global uint4 *)copy.x; // NOLINT(performance-no-int-to-ptr)
    __global uint4 *frame = (__global uint4 *)(frames + copy.y);
    const volatile __global uint4 *from = copy.w ? frame : host;
    __global uint4 *to = copy.w ? host : frame;
    const uint stride = groups_per_copy * get_local_size(0), words = (uint)copy.z;
    for (uint i = get_global_id(0) % stride; i < words; i += stride)
        to[i] = from[i];
}
