/* Builds F = -sum over mu < nu of g_mu g_nu (Q_munu - Q_munu^+) / 8 from the links, and from that
 * A = 1 + kappa csw F and its inverse, and applies them. Building is rare, so its loops are not
 * unrolled. */
// clang-format off
// lint: -DPRECISION=64 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/clover.clh>
#include <nearside/lattice/sloppy.clh>

/* The domain's links in lexicographic order, within a ghost zone of one site. */
typedef struct {
    const __global wide *links;
    long stride[AXES];
    long lane_offset[LANES];
} extended_gauge;

typedef struct {
    number at[6][6];
} block;

static matrix gather_link(const extended_gauge *gauge, long site, int mu)
{
    matrix u;
    for (int lane = 0; lane < LANES; lane++) {
        const __global wide *reals =
            gauge->links + ((site + gauge->lane_offset[lane]) * AXES + mu) * 18;
        for (int i = 0; i < 18; i++)
            ((scalar *)u.at)[i * LANES + lane] = (scalar)reals[i];
    }
    return u;
}

static matrix link_product(matrix a, matrix b)
{
    matrix result;
    UNROLLED (i, 9) {
        const int row = i / 3, column = i % 3;
        result.at[i] = number_of(0, 0);
        UNROLLED (k, 3)
            result.at[i] = plus_product(result.at[i], a.at[3 * row + k], b.at[3 * k + column]);
    }
    return result;
}

/* Leaf `first` walks +mu, +nu, -mu, -nu, beginning with that one of the four steps. */
static matrix leaf(const extended_gauge *gauge, long site, int mu, int nu, int first)
{
    matrix path = {0};
    ROLLED
    for (int step = first; step < first + 4; step++) {
        const int axis = step % 2 ? nu : mu;
        const bool forward = step % 4 < 2;
        site -= forward ? 0 : gauge->stride[axis];
        const matrix stored = gather_link(gauge, site, axis);
        const matrix u = forward ? stored : adjoint(stored);
        site += forward ? gauge->stride[axis] : 0;
        path = step == first ? u : link_product(path, u);
    }
    return path;
}

/* Follows row `*spin` of gamma_mu to its one entry, and returns that entry's power of i. */
static int follow_gamma(int mu, int *spin)
{
    const int row = *spin;
    if (row < 2) {
        *spin = gamma_column(mu, row);
        return gamma_power(mu, row);
    }
    *spin = gamma_column(mu, 0) == row ? 0 : 1;
    return -gamma_power(mu, *spin);
}

static void add_leaf(block blocks[2], matrix q, int mu, int nu)
{
    ROLLED
    for (int spin = 0; spin < 4; spin++) {
        int column = spin;
        const int first_power = follow_gamma(mu, &column);
        const int power = first_power + follow_gamma(nu, &column);
        for (int i = 0; i < 9; i++) {
            const number strength = plus_scaled(q.at[i], -1, conjugate(q.at[3 * (i % 3) + i / 3]));
            number *entry = &blocks[spin / 2].at[3 * (spin % 2) + i / 3][3 * (column % 2) + i % 3];
            *entry = plus_scaled(*entry, (scalar)-0.125F, times_i_to(strength, power));
        }
    }
}

/* Gauss-Jordan in place. The pivots of a Hermitian matrix are real, and near 1 for any usable csw;
 * a zero one gives infinities, which the solver reports. */
static void invert(block *m)
{
    ROLLED
    for (int pivot = 0; pivot < 6; pivot++) {
        const number reciprocal = number_of(1 / m->at[pivot][pivot].re, 0);
        m->at[pivot][pivot] = number_of(1, 0);
        for (int column = 0; column < 6; column++)
            m->at[pivot][column] = product(reciprocal, m->at[pivot][column]);
        for (int row = 0; row < 6; row++) {
            if (row == pivot)
                continue;
            const number factor = times_i_to(m->at[row][pivot], 2);
            m->at[row][pivot] = number_of(0, 0);
            for (int column = 0; column < 6; column++)
                m->at[row][column] = plus_product(m->at[row][column], factor, m->at[pivot][column]);
        }
    }
}

static clover_term packed_blocks(const block blocks[2])
{
    clover_term term;
    UNROLLED (b, 2) {
        UNROLLED (pair, 3)
            CLOVER_NUMBER(term, b, pair) = number_of(blocks[b].at[2 * pair][2 * pair].re,
                                                     blocks[b].at[2 * pair + 1][2 * pair + 1].re);
        UNROLLED (i, 36)
            if (i % 6 < i / 6)
                CLOVER_NUMBER(term, b, below_diagonal(i / 6, i % 6)) = blocks[b].at[i / 6][i % 6];
    }
    return term;
}

/* 1 + factor F */
static void unpack_blocks(const clover_term *strength, scalar factor, block blocks[2])
{
    ROLLED
    for (int i = 0; i < 72; i++) {
        const int b = i / 36, row = i / 6 % 6, column = i % 6;
        const int stored =
            row == column ? row / 2 : below_diagonal(max(row, column), min(row, column));
        const number z = number_times(factor, CLOVER_NUMBER(*strength, b, stored));
        blocks[b].at[row][column] = row == column ? number_of(1 + (row % 2 ? z.im : z.re), 0)
                                                  : number_of(z.re, column < row ? z.im : -z.im);
    }
}

static void build_blocks(const extended_gauge *gauge, cell c, block blocks[2])
{
    long site = c.at[X] + c.odd_x;
    for (int mu = X; mu < AXES; mu++)
        site += (c.at[mu] + 1) * gauge->stride[mu];
    for (int i = 0; i < 72; i++)
        blocks[i / 36].at[i / 6 % 6][i % 6] = number_of(0, 0);
    ROLLED
    for (int i = 0; i < AXES * AXES * 4; i++) {
        const int mu = i / 16, nu = i / 4 % 4;
        if (mu < nu)
            add_leaf(blocks, leaf(gauge, site, mu, nu, i % 4), mu, nu);
    }
}

LATTICE_KERNEL build_strength(shape s, uint cells, FIELD_PARAMETERS(out),
                              const __global wide *links, uint parity, NSD_TASKS)
{
    extended_gauge gauge = {links, {1}, {0}};
    gauge.stride[Y] = LANES_X * 2 * s.extent[X] + 2;
    gauge.stride[Z] = gauge.stride[Y] * (LANES_Y * s.extent[Y] + 2);
    gauge.stride[T] = gauge.stride[Z] * (LANES_Z * s.extent[Z] + 2);
    for (int lane = 0; lane < LANES; lane++)
        gauge.lane_offset[lane] = gauge.stride[X] * (lane % LANES_X) * 2 * s.extent[X] +
                                  gauge.stride[Y] * (lane / LANES_X % LANES_Y) * s.extent[Y] +
                                  gauge.stride[Z] * (lane / LANES_X / LANES_Y) * s.extent[Z];

    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, 1) {
            block blocks[2];
            build_blocks(&gauge, cell_of_index(s, parity, it.cell), blocks);
            const clover_term term = packed_blocks(blocks);
            ROLLED
            for (int k = 0; k < CLOVER_RECORDS; k++)
                store_record(s, FIELD(out), it.cell, CLOVER_RECORDS, k, term.records[k]);
        }
    }
}

/* `out` has `bits` of precision, which may be fewer than those of `strength`. */
LATTICE_KERNEL build_clover(shape s, uint cells, FIELD_PARAMETERS(out), uint bits,
                            FIELD_PARAMETERS(strength), scalar kappa_csw, uint inverts, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, 1) {
            clover_term term;
            block blocks[2];
            UNROLLED (k, CLOVER_RECORDS)
                term.records[k] = load_record(s, FIELD(strength), it.cell, CLOVER_RECORDS, k);
            unpack_blocks(&term, kappa_csw, blocks);
            ROLLED
            for (uint b = 0; b < 2 * inverts; b++)
                invert(&blocks[b]);
            term = packed_blocks(blocks);
            ROLLED
            for (int k = 0; k < CLOVER_RECORDS; k++) {
                if (bits == PRECISION)
                    store_record(s, FIELD(out), it.cell, CLOVER_RECORDS, k, term.records[k]);
                else if (bits == 32)
                    store_sloppy(s, FIELD(out), 32, it.cell, CLOVER_RECORDS, k, term.records[k]);
                else
                    store_sloppy(s, FIELD(out), 16, it.cell, CLOVER_RECORDS, k, term.records[k]);
            }
        }
    }
}

LATTICE_KERNEL apply_clover(shape s, uint cells, ALIASED_FIELD_PARAMETERS(out),
                            ALIASED_FIELD_PARAMETERS(in), FIELD_PARAMETERS(clover), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const spinor psi = load_spinor(s, SPINORS(in, s, it.rhs), it.cell);
            store_spinor(s, SPINORS(out, s, it.rhs), it.cell,
                         times_clover(load_clover(s, FIELD(clover), it.cell), psi));
        }
    }
}
