/* The prolongator P and the restrictor R = P^+, between a coarse grid and the next finer one. In
 * each block, P's columns are the two chiral halves of VECTORS vectors. `parity` is the finer
 * field's. */
// clang-format off
// lint: -DPRECISION=32 -DTILED=1 -DLANES=1 -DSIDES=1 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128 -DVECTORS=24 -DCOLUMNS=4
// clang-format on
#include <nearside/lattice/multigrid.clh>

/* A coarse site, in coordinates of the box. */
typedef struct {
    uint at[AXES];
} block;

NSD_INLINE uint block_count(shape s, int mu)
{
    return mu == X ? 2 * s.extent[X] : s.extent[mu];
}

NSD_INLINE uint fine_cells(shape s, nsd_blocking b)
{
    return cell_count(s) * b.block[X] * b.block[Y] * b.block[Z] * b.block[T];
}

NSD_INLINE block block_of_index(shape s, uint index)
{
    block k;
    UNROLLED (mu, AXES)
        k.at[mu] = take_digit(&index, block_count(s, mu));
    return k;
}

NSD_INLINE block block_of_cell(shape s, nsd_blocking b, uint parity, uint index)
{
    block k;
    UNROLLED (mu, AXES)
        k.at[mu] = take_digit(&index, s.extent[mu] * b.block[mu]);
    k.at[X] = 2 * k.at[X] + ((k.at[Y] + k.at[Z] + k.at[T] + b.fine_corner + parity) & 1);
    UNROLLED (mu, AXES)
        k.at[mu] /= b.block[mu];
    return k;
}

NSD_INLINE uint colour_of(nsd_blocking b, block k, uint axes)
{
    uint sum = 0;
    UNROLLED (mu, AXES)
        sum += (axes >> mu & 1) * (b.origin[mu] + k.at[mu]);
    return sum & 1;
}

/* Its place in a field of both parities. */
NSD_INLINE size_t site_of_block(shape s, nsd_blocking b, block k)
{
    return colour_of(b, k, (1 << AXES) - 1) * cell_count(s) +
           cell_at(s, 0, k.at[X] / 2, k.at[Y], k.at[Z], k.at[T]).index;
}

/* The cells of one parity that a block has in a line along x. */
typedef struct {
    uint begin, end;
} cell_range;

NSD_INLINE uint line_count(nsd_blocking b, nsd_block_margins margins)
{
    uint lines = 1;
    UNROLLED (i, AXES - 1)
        lines *= b.block[Y + i] - margins.low[Y + i] - margins.high[Y + i];
    return lines;
}

NSD_INLINE cell_range cells_in_line(shape s, nsd_blocking b, nsd_block_margins margins, block k,
                                    uint parity, uint line)
{
    uint first = 0, stride = s.extent[X] * b.block[X], odd_x = b.fine_corner + parity;
    UNROLLED (i, AXES - 1) {
        const int mu = Y + i;
        const uint at = k.at[mu] * b.block[mu] + margins.low[mu] +
                        take_digit(&line, b.block[mu] - margins.low[mu] - margins.high[mu]);
        first += stride * at;
        stride *= s.extent[mu] * b.block[mu];
        odd_x += at;
    }
    const uint x = k.at[X] * b.block[X] + 1 - odd_x % 2;
    const cell_range cells = {first + (x + margins.low[X]) / 2,
                              first + (x + b.block[X] - margins.high[X]) / 2};
    return cells;
}

/* Where a component of a finer site starts in P. */
NSD_INLINE size_t row_start(shape s, nsd_blocking b, uint parity, uint index, uint component)
{
    return (((size_t)parity * fine_cells(s, b) + index) * 2 * b.fine_rows + component) * VECTORS;
}

NSD_INLINE size_t fine_start(shape s, nsd_blocking b, uint index, uint column)
{
    return ((size_t)index * s.rhs_count + column) * 2 * b.fine_rows;
}

/* out [+]= R in, in the chosen blocks and from the sites within the margins. */
LATTICE_KERNEL restrict_field(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(out),
                              DENSE_PARAMETERS(in), uint parity, uint adds, nsd_block_choice choice,
                              nsd_block_margins margins, NSD_TASKS)
{
    const uint rows = blocking.fine_rows;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint own = take_digit(&n, QUADS), row = own / VECTOR_QUADS * rows;
            const uint column = COLUMNS * take_digit(&n, s.rhs_count / COLUMNS);
            const block k = block_of_index(s, n);
            if (colour_of(blocking, k, choice.axes) != choice.colour)
                continue;
            complex4 sums[COLUMNS] = {0};
            for (uint line = 0; line < line_count(blocking, margins); line++) {
                const cell_range cells = cells_in_line(s, blocking, margins, k, parity, line);
                for (uint i = cells.begin; i < cells.end; i++)
                    add_product(sums,
                                DENSE_QUADS(p) + row_start(s, blocking, parity, i, row) / 4 +
                                    own % VECTOR_QUADS,
                                VECTOR_QUADS, DENSE(in) + fine_start(s, blocking, i, column) + row,
                                2 * rows, rows, -1);
            }
            __global complex4 *to = DENSE_QUADS(out) +
                                    (site_of_block(s, blocking, k) * s.rhs_count + column) * QUADS +
                                    own;
            UNROLLED (j, COLUMNS)
                to[j * QUADS] = conjugated(sums[j]) + (adds ? to[j * QUADS] : 0);
        }
    }
}

/* The components, all of one chirality, that an item has at a finer site. */
typedef struct {
    uint begin, end, chirality;
} row_range;

NSD_INLINE row_range take_rows(uint *n, nsd_blocking b)
{
    const uint count = TILED ? 2 : b.fine_rows;
    const uint begin = count * take_digit(n, 2 * b.fine_rows / count);
    const row_range rows = {begin, begin + count, begin >= b.fine_rows};
    return rows;
}

/* out = P in */
LATTICE_KERNEL prolong_field(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(out),
                             DENSE_PARAMETERS(in), uint parity, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const row_range rows = take_rows(&n, blocking);
            const uint column = COLUMNS * take_digit(&n, s.rhs_count / COLUMNS);
            const size_t site = site_of_block(s, blocking, block_of_cell(s, blocking, parity, n));
            const __global complex4 *from = DENSE_QUADS(in) +
                                            (site * s.rhs_count + column) * QUADS +
                                            rows.chirality * VECTOR_QUADS;
            for (uint row = rows.begin; row < rows.end; row++) {
                const size_t start = row_start(s, blocking, parity, n, row) / 4;
                complex4 straight[COLUMNS] = {0}, crossed[COLUMNS] = {0};
                for (uint i = 0; i < VECTOR_QUADS; i++) {
                    const complex4 v = DENSE_QUADS(p)[start + i];
                    UNROLLED (j, COLUMNS) {
                        straight[j] = v * from[j * QUADS + i] + straight[j];
                        crossed[j] = swapped(v) * from[j * QUADS + i] + crossed[j];
                    }
                }
                __global float2 *to = DENSE(out) + fine_start(s, blocking, n, column) + row;
                UNROLLED (j, COLUMNS)
                    to[j * 2 * blocking.fine_rows] = sum_of_products(straight[j], crossed[j]);
            }
        }
    }
}

/* Right-hand side j becomes vector first + j. With `is_chiral` it becomes that column of P instead,
 * in the chosen blocks. All else is zero. */
LATTICE_KERNEL get_vectors(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(out), uint parity,
                           uint first, uint is_chiral, nsd_block_choice choice, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const row_range rows = take_rows(&n, blocking);
            const block k = block_of_cell(s, blocking, parity, n);
            const bool is_chosen = colour_of(blocking, k, choice.axes) == choice.colour;
            for (uint j = 0; j < s.rhs_count; j++) {
                const uint vector = first + j - is_chiral * rows.chirality * VECTORS;
                __global float2 *to = DENSE(out) + fine_start(s, blocking, n, j);
                const __global float2 *from = DENSE(p) + row_start(s, blocking, parity, n, 0);
                for (uint row = rows.begin; row < rows.end; row++)
                    to[row] = is_chosen && vector < VECTORS ? from[row * VECTORS + vector] : 0;
            }
        }
    }
}

/* Vector first + j becomes right-hand side j. */
LATTICE_KERNEL put_vectors(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(in), uint parity,
                           uint first, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint j = take_digit(&n, s.rhs_count);
            __global float2 *to = DENSE(p) + row_start(s, blocking, parity, n, 0);
            const __global float2 *from = DENSE(in) + fine_start(s, blocking, n, j);
            for (uint row = 0; first + j < VECTORS && row < 2 * blocking.fine_rows; row++)
                to[row * VECTORS + first + j] = from[row];
        }
    }
}

/* The products of vectors 0 to `last` with the last, in each block and chirality, as a coarse field
 * of one column. It sums over the first `parities`. */
LATTICE_KERNEL overlaps(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(out), uint parities,
                        uint last, NSD_TASKS)
{
    const nsd_block_margins none = {{0}, {0}};
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint own = take_digit(&n, QUADS), row = own / VECTOR_QUADS * blocking.fine_rows;
            const block k = block_of_index(s, n);
            const uint lines = 4 * (own % VECTOR_QUADS) <= last ? line_count(blocking, none) : 0;
            complex4 sum = 0;
            for (uint line = 0; line < parities * lines; line++) {
                const uint parity = line >= lines;
                const cell_range cells = cells_in_line(s, blocking, none, k, parity, line);
                for (uint i = cells.begin; i < cells.end; i++) {
                    const __global float2 *v = DENSE(p) + row_start(s, blocking, parity, i, row);
                    complex4 part = 0;
                    for (uint j = 0; j < blocking.fine_rows; j++, v += VECTORS)
                        part = plus_times(
                            part, conjugated(((const __global complex4 *)v)[own % VECTOR_QUADS]),
                            v[last]);
                    sum += part;
                }
            }
            DENSE_QUADS(out)[site_of_block(s, blocking, k) * QUADS + own] = sum;
        }
    }
}

/* A step of classical Gram-Schmidt for vector `last`. Where that nearly cancels, the norm that
 * follows from the overlaps is rough, and a second step corrects it. With `is_global` the first
 * block's overlaps serve all. */
LATTICE_KERNEL project_out(GRID_PARAMETERS, DENSE_PARAMETERS(p), DENSE_PARAMETERS(products),
                           uint parity, uint last, uint is_global, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const row_range rows = take_rows(&n, blocking);
            const size_t site = site_of_block(s, blocking, block_of_cell(s, blocking, parity, n));
            const __global float2 *h =
                DENSE(products) + (is_global ? 0 : (2 * site + rows.chirality) * VECTORS);
            float norm2 = h[last].x;
            for (uint k = 0; k < last; k++)
                norm2 -= h[k].x * h[k].x + h[k].y * h[k].y;
            norm2 = fmax(norm2, 1e-6F * h[last].x);
            const float scale = norm2 > 0 ? rsqrt(norm2) : 0;
            for (uint row = rows.begin; row < rows.end; row++) {
                __global float2 *v = DENSE(p) + row_start(s, blocking, parity, n, row);
                complex4 straight = 0, crossed = 0;
                for (uint i = 0; i < last / 4; i++) {
                    const complex4 a = ((const __global complex4 *)v)[i],
                                   b = ((const __global complex4 *)h)[i];
                    straight = a * b + straight;
                    crossed = a * swapped(b) + crossed;
                }
                float2 sum = sum_of_products(straight, crossed);
                for (uint k = last / 4 * 4; k < last; k++)
                    sum += v[k] * h[k].x + (float2)(-v[k].y, v[k].x) * h[k].y;
                v[last] = scale * (v[last] - sum);
            }
        }
    }
}
