/* A coarse level's operator and vector algebra. */
// clang-format off
// lint: -DPRECISION=32 -DTILED=1 -DLANES=1 -DSIDES=1 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128 -DVECTORS=24 -DCOLUMNS=4
// clang-format on
#include <nearside/lattice/multigrid.clh>

#define MATRIX_QUADS (COMPONENTS * QUADS)

/* The part of a product that one item computes. */
typedef struct {
    uint rows, column, site;
} tile;

NSD_INLINE tile tile_of(shape s, uint n)
{
    const uint rows = take_digit(&n, QUADS), turn = take_digit(&n, s.rhs_count / COLUMNS);
    const tile t = {rows, turn * COLUMNS, n};
    return t;
}

NSD_INLINE size_t column_start(shape s, uint site, uint column)
{
    return ((size_t)site * s.rhs_count + column) * COMPONENTS;
}

NSD_INLINE void add_matrix(complex4 *sums, shape s, tile t, const __global complex4 *matrices,
                           const __global float2 *in, uint in_site)
{
    add_product(sums, matrices + (size_t)t.site * MATRIX_QUADS + t.rows, QUADS,
                in + column_start(s, in_site, t.column), COMPONENTS, COMPONENTS, 1);
}

/* out = matrix in, at each site. */
LATTICE_KERNEL multiply(GRID_PARAMETERS, DENSE_PARAMETERS(out), DENSE_PARAMETERS(matrices),
                        DENSE_PARAMETERS(in), NSD_TASKS)
{
    (void)blocking;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const tile t = tile_of(s, n);
            complex4 sums[COLUMNS] = {0};
            add_matrix(sums, s, t, DENSE_QUADS(matrices), DENSE(in), t.site);
            UNROLLED (k, COLUMNS)
                DENSE_QUADS(out)[column_start(s, t.site, t.column + k) / 4 + t.rows] = sums[k];
        }
    }
}

NSD_INLINE cell coarse_cell(shape s, nsd_blocking blocking, uint parity, uint index)
{
    const uint *origin = blocking.origin;
    return cell_of_index(s, parity + origin[X] + origin[Y] + origin[Z] + origin[T], index);
}

NSD_INLINE bool is_on_boundary(shape s, cell c)
{
    bool found = false;
    UNROLLED (mu, AXES)
        found |= s.cut[mu] && (leaves_box(s, c, mu, -1) || leaves_box(s, c, mu, +1));
    return found;
}

/* Where a neighbour is: in the halo, or in the field. */
typedef struct {
    uint site;
    bool is_ghost;
} neighbour_place;

/* Directions are numbered as faces are. */
NSD_INLINE neighbour_place find_neighbour(shape s, cell c, int direction)
{
    neighbour_place place = {0, false};
    const int step = direction % 2 ? +1 : -1;
    UNROLLED (mu, AXES) {
        if (mu != direction / 2)
            continue;
        place.is_ghost = s.cut[mu] && leaves_box(s, c, mu, step);
        place.site = place.is_ghost ? face_slot(s, c, mu, step > 0) : neighbour(s, c, mu, step);
    }
    return place;
}

/* out = [addend +] factor * the sum of eight links times the neighbours in `in`. `parity` is the
 * output's. With `faces` it covers the sites that need them, and without all the others. */
LATTICE_KERNEL hop(GRID_PARAMETERS, const __global float2 *faces, uint parity, DENSE_PARAMETERS(in),
                   DENSE_PARAMETERS(out), DENSE_PARAMETERS(addend), float factor,
                   DENSE_PARAMETERS(links), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const tile t = tile_of(s, n);
            const cell c = coarse_cell(s, blocking, parity, t.site);
            if (is_on_boundary(s, c) != (faces != 0))
                continue;
            complex4 sums[COLUMNS] = {0};
            ROLLED
            for (int direction = 0; direction < 2 * AXES; direction++) {
                const size_t first = (size_t)(2 * direction + parity) * cell_count(s);
                const neighbour_place next = find_neighbour(s, c, direction);
                add_matrix(sums, s, t, DENSE_QUADS(links) + first * MATRIX_QUADS,
                           next.is_ghost ? faces : DENSE(in), next.site);
            }
            UNROLLED (k, COLUMNS) {
                const size_t at = column_start(s, t.site, t.column + k) / 4 + t.rows;
                const complex4 base = addend_buffer ? DENSE_QUADS(addend)[at] : 0;
                DENSE_QUADS(out)[at] = factor * sums[k] + base;
            }
        }
    }
}

/* Copies the sites of `in` that are on cut faces. `parity` is the other one. */
LATTICE_KERNEL pack_faces(GRID_PARAMETERS, __global complex4 *faces, uint parity,
                          DENSE_PARAMETERS(in), NSD_TASKS)
{
    const uint site_quads = s.rhs_count * QUADS;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const complex4 value = DENSE_QUADS(in)[n];
            const cell c = coarse_cell(s, blocking, !parity, n / site_quads);
            UNROLLED (face, 2 * AXES)
                if (s.cut[face / 2] && leaves_box(s, c, face / 2, face % 2 ? +1 : -1))
                    faces[(size_t)face_slot(s, c, face / 2, face % 2) * site_quads +
                          n % site_quads] = value;
        }
    }
}

/* Right-hand side j becomes column first + j of each site's matrix, if there is such a column. */
LATTICE_KERNEL put_columns(GRID_PARAMETERS, DENSE_PARAMETERS(matrices), DENSE_PARAMETERS(in),
                           uint first, NSD_TASKS)
{
    (void)blocking;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const complex4 value = DENSE_QUADS(in)[n];
            const uint at = first * QUADS + take_digit(&n, s.rhs_count * QUADS);
            if (at < MATRIX_QUADS)
                DENSE_QUADS(matrices)[(size_t)n * MATRIX_QUADS + at] = value;
        }
    }
}

NSD_INLINE float2 complex_product(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* One step of Gauss-Jordan inversion. It needs no search for a pivot: the matrix is that of a small
 * block with Dirichlet boundaries, which is far from critical. */
LATTICE_KERNEL eliminate(GRID_PARAMETERS, DENSE_PARAMETERS(out), DENSE_PARAMETERS(in), uint pivot,
                         NSD_TASKS)
{
    (void)s, (void)blocking;
    const float2 one = (float2)(1, 0);
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint rows = take_digit(&n, QUADS), column = take_digit(&n, COMPONENTS);
            const size_t start = (size_t)n * COMPONENTS * COMPONENTS;
            const __global float2 *m = DENSE(in) + start, *pivots = m + pivot * COMPONENTS;
            __global float2 *to = DENSE(out) + start;
            const float2 diagonal = pivots[pivot];
            const float2 scaled =
                complex_product(column == pivot ? one : m[column * COMPONENTS + pivot],
                                (float2)(diagonal.x, -diagonal.y) / dot(diagonal, diagonal));
            UNROLLED (i, 4) {
                const uint row = 4 * rows + i, at = column * COMPONENTS + row;
                const float2 kept = column == pivot ? 0 : m[at];
                to[at] = row == pivot ? scaled : kept - complex_product(pivots[row], scaled);
            }
        }
    }
}

/* Each task sums x_k^+ v and |x_k|^2 for one k and one right-hand side, over one of `chunks` of the
 * sites. */
LATTICE_KERNEL dots(GRID_PARAMETERS, __global wide *sums, uint chunks, DENSE_PARAMETERS(v),
                    DENSE_PARAMETERS(pool), nsd_vector_list x, NSD_TASKS)
{
    __local wide scratch[NSD_DOT_SUMS * GROUP_SIZE];
    (void)blocking, (void)items;
    const uint cells = cell_count(s), chunk_cells = (cells + chunks - 1) / chunks;
    NSD_FOR_EACH_TASK (task) {
        uint chunk = task;
        const uint k = take_digit(&chunk, x.count), rhs = take_digit(&chunk, s.rhs_count);
        const __global complex4 *other =
            DENSE_QUADS(pool) + (x.first + k * x.step) * column_start(s, cells, 0) / 4;
        const uint end = min((chunk + 1) * chunk_cells, cells) * QUADS;
        complex4 straight = 0, crossed = 0, squares = 0;
        for (uint n = chunk * chunk_cells * QUADS + get_local_id(0); n < end; n += GROUP_SIZE) {
            const size_t at = column_start(s, n / QUADS, rhs) / 4 + n % QUADS;
            const complex4 a = conjugated(other[at]), b = DENSE_QUADS(v)[at];
            straight = a * b + straight;
            crossed = a * swapped(b) + crossed;
            squares = a * a + squares;
        }
        const float2 sum = sum_of_products(straight, crossed), norm2 = sum_of_four(squares);
        const wide parts[NSD_DOT_SUMS] = {sum.x, sum.y, norm2.x + norm2.y};
        store_group_sums(sums, NSD_DOT_SUMS * (size_t)task, parts, NSD_DOT_SUMS, scratch);
    }
}

/* Turns the sums of `dots` into the factors with which `update` makes v orthogonal to each x_k. The
 * host finds them in `record` from row `first` on, each followed by its |x_k|^2. */
LATTICE_KERNEL find_factors(GRID_PARAMETERS, const __global wide *sums, uint chunks,
                            DENSE_PARAMETERS(factors), __global wide *record, uint first, NSD_TASKS)
{
    (void)blocking;
    const uint count = items / s.rhs_count;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint own = n % s.rhs_count * count + n / s.rhs_count;
            wide4 total = 0;
            for (uint chunk = 0; chunk < chunks; chunk++)
                total.xyz += vload3(chunk * items + own, sums);
            total.xy = total.z == 0 ? 0 : -total.xy / total.z;
            DENSE(factors)[n] = convert_float2(total.xy);
            vstore3(total.xyz, first * s.rhs_count + n, record);
        }
    }
}

/* v = [addend +] the sum of factors[k][right-hand side] x_k */
LATTICE_KERNEL update(GRID_PARAMETERS, DENSE_PARAMETERS(v), DENSE_PARAMETERS(addend),
                      DENSE_PARAMETERS(pool), nsd_vector_list x, DENSE_PARAMETERS(factors),
                      NSD_TASKS)
{
    (void)blocking;
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_INDEX (n, task) {
            const uint rhs = n / QUADS % s.rhs_count;
            complex4 sum = addend_buffer ? DENSE_QUADS(addend)[n] : 0;
            for (uint k = 0; k < x.count; k++)
                sum = plus_times(sum, DENSE_QUADS(pool)[(size_t)(x.first + k * x.step) * items + n],
                                 DENSE(factors)[k * s.rhs_count + rhs]);
            DENSE_QUADS(v)[n] = sum;
        }
    }
}
