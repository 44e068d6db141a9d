/* private_rows.cl as an ordinary kernel, which knows nothing of tasks. */
#define PASSES 8

__kernel void hash_rows(__global uint *restrict out, const __global uint4 *restrict rows, uint size)
{
    const __global uint4 *row = rows + get_global_id(0) * size;
    uint hash = 0;
    for (uint pass = 0; pass < PASSES; pass++)
        for (uint i = 0; i < size; i++)
            hash = hash * 33 + row[i].x + row[i].y + row[i].z + row[i].w;
    out[get_global_id(0)] = hash;
}
