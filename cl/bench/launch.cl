/* The least kernel that shows how often it ran. */
__kernel void count_launch(__global uint *launches)
{
    *launches += 1;
}
