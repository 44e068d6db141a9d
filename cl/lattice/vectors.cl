/* Linear combinations of spinor fields, their sums, and changes of precision. Fields go through
 * their accessors, so that placed ones are read from their own side. */
// clang-format off
// lint: -DPRECISION=64 -DSLOPPY=16 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/sloppy.clh>
#include <nearside/lattice/sums.clh>

/* A factor, the row of the scalars that multiplies it, and a vector, which may be null. */
#define TERM_PARAMETERS(name) wide2 name##_factor, uint name##_row, ALIASED_FIELD_PARAMETERS(name)
#define PLUS_TERM(sum, name, it)                                                                   \
    plus_term(sum, times_scalar(name##_factor, scalars, name##_row, s, (it).rhs), s,               \
              SPINORS(name, s, (it).rhs), (it).cell)

/* Half precision is too coarse for a sum of many steps, so there an accumulator is in single. */
#define ACCUMULATOR_FORMAT record_format(PRECISION == 16 ? 32 : PRECISION, 1)

NSD_INLINE spinor load_accumulator(shape s, field f, uint index)
{
    real reals[24];
    load_reals(s, f, index, ACCUMULATOR_FORMAT, 0, reals);
    spinor psi;
    UNROLLED (i, 12)
        psi.at[i] = number_of(reals[2 * i], reals[2 * i + 1]);
    return psi;
}

NSD_INLINE void store_accumulator(shape s, field f, uint index, spinor psi)
{
    real reals[24];
    UNROLLED (i, 24)
        reals[i] = i % 2 ? psi.at[i / 2].im : psi.at[i / 2].re;
    store_reals(s, f, index, ACCUMULATOR_FORMAT, 0, reals);
}

/* The terms p and q are added to `accumulator`, or replace it. Then v = x + y + z goes to `out`,
 * and its sums with `other` to `sums`. Any field, and `sums`, may be null. */
LATTICE_KERNEL combine(shape s, uint cells, ALIASED_FIELD_PARAMETERS(accumulator), uint replaces,
                       TERM_PARAMETERS(p), TERM_PARAMETERS(q), ALIASED_FIELD_PARAMETERS(out),
                       TERM_PARAMETERS(x), TERM_PARAMETERS(y), TERM_PARAMETERS(z),
                       ALIASED_FIELD_PARAMETERS(other), const __global wide2 *scalars,
                       nsd_rhs_bits skipped, __global wide *sums, NSD_TASKS)
{
    __local wide scratch[NSD_SUMS_PER_RHS * GROUP_SIZE];
    NSD_FOR_EACH_TASK (task) {
        wide values[NSD_SUMS_PER_RHS] = {0};
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            if (has_rhs(skipped, it.rhs))
                continue;
            if (accumulator) {
                const field f = SPINORS(accumulator, s, it.rhs);
                spinor sum = replaces ? zero_spinor() : load_accumulator(s, f, it.cell);
                sum = PLUS_TERM(sum, p, it);
                store_accumulator(s, f, it.cell, PLUS_TERM(sum, q, it));
            }
            spinor v = PLUS_TERM(zero_spinor(), x, it);
            v = PLUS_TERM(v, y, it);
            v = PLUS_TERM(v, z, it);
            if (sums)
                add_sums(values, v, s, SPINORS(other, s, it.rhs), it.cell);
            if (out)
                store_spinor(s, SPINORS(out, s, it.rhs), it.cell, v);
        }
        store_group_sums(sums, NSD_SUMS_PER_RHS * (size_t)task, values, NSD_SUMS_PER_RHS, scratch);
    }
}

/* The `count` sets of sums take so many `kinds` in turn, and each task adds up one kind. Several
 * chains keep as many loads in flight. */
#define CHAINS 8
LATTICE_KERNEL add_up(const __global wide4 *sets, uint count, uint kinds, __global wide *totals,
                      NSD_TASKS)
{
    __local wide scratch[NSD_SUMS_PER_RHS * GROUP_SIZE];
    NSD_FOR_EACH_TASK (task) {
        const uint stride = GROUP_SIZE * kinds;
        wide4 sum = 0;
        for (uint i = task + get_local_id(0) * kinds; i < count; i += CHAINS * stride) {
            wide4 part = 0;
            UNROLLED (k, CHAINS)
                part += i + k * stride < count ? sets[i + k * stride] : 0;
            sum += part;
        }
        const wide values[NSD_SUMS_PER_RHS] = {sum.x, sum.y, sum.z, sum.w};
        store_group_sums(totals, NSD_SUMS_PER_RHS * (size_t)task, values, NSD_SUMS_PER_RHS,
                         scratch);
    }
}

#if SLOPPY != PRECISION

/* precise += factor x, where x has 32 or SLOPPY `bits`. */
LATTICE_KERNEL add_sloppy(shape s, uint cells, FIELD_PARAMETERS(precise), wide2 factor,
                          FIELD_PARAMETERS(x), uint bits, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const field from = SPINORS(x, s, it.rhs), to = SPINORS(precise, s, it.rhs);
            const spinor psi = SLOPPY == 16 && bits == 16 ? load_sloppy(s, from, 16, it.cell)
                                                          : load_sloppy(s, from, 32, it.cell);
            store_spinor(s, to, it.cell, plus_multiple(load_spinor(s, to, it.cell), factor, psi));
        }
    }
}

/* sloppy = precise */
LATTICE_KERNEL round_to_sloppy(shape s, uint cells, FIELD_PARAMETERS(precise),
                               FIELD_PARAMETERS(sloppy), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count)
            store_sloppy(s, SPINORS(sloppy, s, it.rhs), SLOPPY, it.cell, 1, 0,
                         load_spinor(s, SPINORS(precise, s, it.rhs), it.cell));
    }
}

#endif
