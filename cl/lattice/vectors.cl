/* Linear combinations of spinor fields, and changes of precision. Fields go through their
 * accessors, so that placed ones are read from their own side. */
// clang-format off
// lint: -DPRECISION=64 -DSLOPPY=16 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/sums.clh>

/* v = a x + b y + c z goes to `out`, and |v|^2 and other^+ v to the three `sums` of each task. Any
 * field, and `sums`, may be null. */
LATTICE_KERNEL combine(shape s, uint cells, ALIASED_FIELD_PARAMETERS(out), wide2 a,
                       ALIASED_FIELD_PARAMETERS(x), wide2 b, ALIASED_FIELD_PARAMETERS(y), wide2 c,
                       ALIASED_FIELD_PARAMETERS(z), ALIASED_FIELD_PARAMETERS(other),
                       __global wide *sums, NSD_TASKS)
{
    __local wide scratch[3 * GROUP_SIZE];
    NSD_FOR_EACH_TASK (task) {
        wide norm2 = 0;
        wide2 dot = 0;
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            spinor v = plus_term(zero_spinor(), a, s, SPINORS(x, s, it.rhs), it.cell);
            v = plus_term(v, b, s, SPINORS(y, s, it.rhs), it.cell);
            v = plus_term(v, c, s, SPINORS(z, s, it.rhs), it.cell);
            if (other)
                dot += dot_of(load_spinor(s, SPINORS(other, s, it.rhs), it.cell), v);
            if (out)
                store_spinor(s, SPINORS(out, s, it.rhs), it.cell, v);
            if (sums)
                norm2 += norm2_of(v);
        }
        const wide values[3] = {norm2, dot.x, dot.y};
        store_group_sums(sums, 3 * (size_t)task, values, 3, scratch);
    }
}

#if SLOPPY != PRECISION

/* A sloppy field is on the same cells, in the precision SLOPPY. */
NSD_INLINE __global single_real *sloppy_place(shape s, field f, uint index, int i)
{
    return (__global single_real *)find_real(s, f, index, record_format(SLOPPY, 1), 0, i);
}

NSD_INLINE real load_sloppy_real(shape s, field f, uint index, int i)
{
    const single_real stored = *sloppy_place(s, f, index, SLOPPY == 16 ? i / 2 : i);
    if (SLOPPY == 32)
        return LANES_OF(JOIN(convert_, SCALAR))(stored);
    const single_real scale = *sloppy_place(s, f, index, HALF_RECORD_REALS - 1);
    return LANES_OF(JOIN(convert_, SCALAR))(scale * spinor_digit(stored, i % 2));
}

NSD_INLINE spinor load_sloppy(shape s, field f, uint index)
{
    spinor psi;
    UNROLLED (i, 12)
        psi.at[i] = number_of(load_sloppy_real(s, f, index, 2 * i),
                              load_sloppy_real(s, f, index, 2 * i + 1));
    return psi;
}

/* precise += a x + b y, where x and y are sloppy. y may be null. */
LATTICE_KERNEL add_sloppy(shape s, uint cells, FIELD_PARAMETERS(precise), wide2 a,
                          FIELD_PARAMETERS(x), wide2 b, FIELD_PARAMETERS(y), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            spinor sum = load_spinor(s, SPINORS(precise, s, it.rhs), it.cell);
            sum = plus_multiple(sum, a, load_sloppy(s, SPINORS(x, s, it.rhs), it.cell));
            if (y)
                sum = plus_multiple(sum, b, load_sloppy(s, SPINORS(y, s, it.rhs), it.cell));
            store_spinor(s, SPINORS(precise, s, it.rhs), it.cell, sum);
        }
    }
}

/* sloppy = precise */
LATTICE_KERNEL round_to_sloppy(shape s, uint cells, FIELD_PARAMETERS(precise),
                               FIELD_PARAMETERS(sloppy), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const spinor psi = load_spinor(s, SPINORS(precise, s, it.rhs), it.cell);
            single_real reals[24];
            UNROLLED (i, 24)
                reals[i] = LANES_OF(convert_float)(i % 2 ? psi.at[i / 2].im : psi.at[i / 2].re);
            if (SLOPPY == 16)
                pack_half_record(reals);
            UNROLLED (i, record_format(SLOPPY, 1).reals)
                *sloppy_place(s, SPINORS(sloppy, s, it.rhs), it.cell, i) = reals[i];
        }
    }
}

#endif
