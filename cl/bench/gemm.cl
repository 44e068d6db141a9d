/* c = a b for square matrices by rows, as one would first write it: a work-item keeps ROWS vectors
 * of c in registers, and leaves all other reuse to the caches. */
// lint: -DVECTOR=float4 -DROWS=4

__kernel void multiply(__global VECTOR *restrict c, const __global float *restrict a,
                       const __global VECTOR *restrict b, uint order)
{
    const size_t vectors_a_row = order / vec_step(VECTOR);
    const size_t column = get_global_id(0) % vectors_a_row;
    const size_t top = get_global_id(0) / vectors_a_row * ROWS;
    VECTOR sums[ROWS] = {0};
    for (size_t k = 0; k < order; k++) {
        const VECTOR from_b = b[k * vectors_a_row + column];
#pragma unroll
        for (size_t row = 0; row < ROWS; row++)
            sums[row] += a[(top + row) * order + k] * from_b;
    }
#pragma unroll
    for (size_t row = 0; row < ROWS; row++)
        c[(top + row) * vectors_a_row + column] = sums[row];
}
