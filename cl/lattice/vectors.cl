/* The solver's work on single cells. Fields go through their accessors, so that placed ones are
 * read from their own side. */
// clang-format off
// lint: -DPRECISION=64 -DNARROW=16 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_COPIES=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/clover.clh>
#include <nearside/lattice/sums.clh>

NSD_INLINE spinor plus_multiple(spinor sum, double2 factor, spinor psi)
{
    UNROLLED (i, 12)
        sum.at[i] =
            plus_product(sum.at[i], number_of((scalar)factor.x, (scalar)factor.y), psi.at[i]);
    return sum;
}

/* sum + factor x, or just `sum` if there is no x. */
NSD_INLINE spinor plus_term(spinor sum, double2 factor, shape s, field x, uint index)
{
    return x.bytes ? plus_multiple(sum, factor, load_spinor(s, x, index)) : sum;
}

/* v = a x + b y + c z goes to `out`, and |v|^2 and other^+ v to the three `sums` of each task. Any
 * field, and `sums`, may be null. */
LATTICE_KERNEL combine(shape s, uint cells, ALIASED_FIELD_PARAMETERS(out), double2 a,
                       ALIASED_FIELD_PARAMETERS(x), double2 b, ALIASED_FIELD_PARAMETERS(y),
                       double2 c, ALIASED_FIELD_PARAMETERS(z), ALIASED_FIELD_PARAMETERS(other),
                       __global double *sums, NSD_TASKS)
{
    __local double scratch[3 * GROUP_SIZE];
    NSD_FOR_EACH_TASK (task) {
        double norm2 = 0;
        double2 dot = 0;
        FOR_EACH_ITEM (it, task, cells, s.copies) {
            spinor v = plus_term(zero_spinor(), a, s, SPINORS(x, s, it.copy), it.cell);
            v = plus_term(v, b, s, SPINORS(y, s, it.copy), it.cell);
            v = plus_term(v, c, s, SPINORS(z, s, it.copy), it.cell);
            if (other)
                dot += dot_of(load_spinor(s, SPINORS(other, s, it.copy), it.cell), v);
            if (out)
                store_spinor(s, SPINORS(out, s, it.copy), it.cell, v);
            if (sums)
                norm2 += norm2_of(v);
        }
        const double values[3] = {norm2, dot.x, dot.y};
        store_group_sums(sums, 3 * (size_t)task, values, 3, scratch);
    }
}

#if PRECISION == 64

LATTICE_KERNEL apply_clover(shape s, uint cells, ALIASED_FIELD_PARAMETERS(out),
                            ALIASED_FIELD_PARAMETERS(in), FIELD_PARAMETERS(clover), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.copies) {
            const spinor psi = load_spinor(s, SPINORS(in, s, it.copy), it.cell);
            store_spinor(s, SPINORS(out, s, it.copy), it.cell,
                         times_clover(s, FIELD(clover), it.cell, psi));
        }
    }
}

/* A narrow field is on the same cells, in the precision NARROW. */
NSD_INLINE __global narrow_real *narrow_place(shape s, field f, uint index, int i)
{
    return (__global narrow_real *)find_real(s, f, index, spinor_form(NARROW, 1), 0, i);
}

NSD_INLINE real load_narrow_real(shape s, field f, uint index, int i)
{
    const narrow_real stored = *narrow_place(s, f, index, NARROW == 16 ? i / 2 : i);
    if (NARROW == 32)
        return LANES_OF(convert_double)(stored);
    const narrow_real scale = *narrow_place(s, f, index, HALF_RECORD_REALS - 1);
    return LANES_OF(convert_double)(scale * spinor_digit(stored, i % 2));
}

NSD_INLINE spinor load_narrow(shape s, field f, uint index)
{
    spinor psi;
    UNROLLED (i, 12)
        psi.at[i] = number_of(load_narrow_real(s, f, index, 2 * i),
                              load_narrow_real(s, f, index, 2 * i + 1));
    return psi;
}

/* wide += a x + b y, where x and y are narrow. y may be null. */
LATTICE_KERNEL add_narrow(shape s, uint cells, FIELD_PARAMETERS(wide), double2 a,
                          FIELD_PARAMETERS(x), double2 b, FIELD_PARAMETERS(y), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.copies) {
            spinor sum = load_spinor(s, SPINORS(wide, s, it.copy), it.cell);
            sum = plus_multiple(sum, a, load_narrow(s, SPINORS(x, s, it.copy), it.cell));
            if (y)
                sum = plus_multiple(sum, b, load_narrow(s, SPINORS(y, s, it.copy), it.cell));
            store_spinor(s, SPINORS(wide, s, it.copy), it.cell, sum);
        }
    }
}

/* narrow = wide */
LATTICE_KERNEL round_to_narrow(shape s, uint cells, FIELD_PARAMETERS(wide),
                               FIELD_PARAMETERS(narrow), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.copies) {
            const spinor psi = load_spinor(s, SPINORS(wide, s, it.copy), it.cell);
            narrow_real reals[24];
            UNROLLED (i, 24)
                reals[i] = LANES_OF(convert_float)(i % 2 ? psi.at[i / 2].im : psi.at[i / 2].re);
            if (NARROW == 16)
                pack_half_record(reals);
            UNROLLED (i, spinor_form(NARROW, 1).reals)
                *narrow_place(s, SPINORS(narrow, s, it.copy), it.cell, i) = reals[i];
        }
    }
}

#endif
