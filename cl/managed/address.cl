/* Tells the host at which address kernels reach a buffer that lies in its memory. */
__kernel void write_own_address(__global ulong *buffer)
{
    *buffer = (ulong)buffer;
}
