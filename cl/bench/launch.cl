/* A minimal kernel, which counts its launches. */
__kernel void count_launch(__global uint *launches)
{
    *launches += 1;
}
