/* Common kernels, written plainly and with no thought of a scheduler. Matrices are square, and
 * stored by rows. */
#define TILE 16
#define GROUP 256

__kernel void saxpy(__global const float *x, __global float *y, int n, float alpha)
{
    int i = (int)get_global_id(0);
    if (i < n)
        y[i] += alpha * x[i];
}

__kernel void stencil(__global const float *in, __global float *out, int n)
{
    int x = (int)get_global_id(0), y = (int)get_global_id(1);
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1)
        return;
    int at = y * n + x;
    out[at] = 0.5F * in[at] + 0.125F * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
}

__kernel void matmul(__global const float *a, __global const float *b, __global float *c, int n)
{
    int column = (int)get_global_id(0), row = (int)get_global_id(1);
    if (row >= n || column >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__kernel void matvec(__global const float *a, __global const float *x, __global float *y, int n)
{
    int row = (int)get_global_id(0);
    if (row >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * x[k];
    y[row] = sum;
}

typedef struct {
    int column;
    float value;
} nonzero;

__kernel void spmv(__global const int *starts, __global const nonzero *entries,
                   __global const float *x, __global float *y, int n)
{
    int row = (int)get_global_id(0);
    if (row >= n)
        return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += entries[k].value * x[entries[k].column];
    y[row] = sum;
}

__kernel void transpose(__global const float *in, __global float *out, int n)
{
    int x = (int)get_global_id(0), y = (int)get_global_id(1);
    if (x < n && y < n)
        out[x * n + y] = in[y * n + x];
}

/* `n` is a multiple of TILE. */
__kernel void tiled_matmul(__global const float *a, __global const float *b, __global float *c,
                           int n)
{
    __local float left[TILE][TILE], right[TILE][TILE];
    int x = (int)get_local_id(0), y = (int)get_local_id(1);
    int column = (int)get_global_id(0), row = (int)get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

/* Leaves one sum for each work-group. */
__kernel void reduction(__global const float *in, __global float *sums, int n)
{
    __local float partial[GROUP];
    int i = (int)get_global_id(0), own = (int)get_local_id(0);
    partial[own] = i < n ? in[i] : 0;
    for (int apart = GROUP / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < apart)
            partial[own] += partial[own + apart];
    }
    if (own == 0)
        sums[get_group_id(0)] = partial[0];
}
