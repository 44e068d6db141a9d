/* The solver's work on single cells. Fields go through their accessors, so that placed ones are
 * read from their own side. */
// clang-format off
// lint: -DPRECISION=64 -DLINK_REALS=18 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_CELLS=128
// clang-format on
#include <nearside/lattice/clover.clh>
#include <nearside/lattice/sums.clh>

/* sum + factor x, or just `sum` if there is no x. */
NSD_INLINE spinor plus_term(spinor sum, double2 factor, shape s, field x, uint index)
{
    if (!x.words)
        return sum;
    const spinor psi = load_spinor(s, x, index);
    UNROLLED (i, 12)
        sum.at[i] =
            plus_product(sum.at[i], number_of((scalar)factor.x, (scalar)factor.y), psi.at[i]);
    return sum;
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
        FOR_EACH_CELL (n, task, cells) {
            spinor v = plus_term(zero_spinor(), a, s, field_of(x, x_map), n);
            v = plus_term(v, b, s, field_of(y, y_map), n);
            v = plus_term(v, c, s, field_of(z, z_map), n);
            if (other)
                dot += dot_of(load_spinor(s, field_of(other, other_map), n), v);
            if (out)
                store_spinor(s, field_of(out, out_map), n, v);
            if (sums)
                norm2 += norm2_of(v);
        }
        const double values[3] = {norm2, dot.x, dot.y};
        store_group_sums(sums, 3 * (size_t)task, values, 3, scratch);
    }
}

#if PRECISION == 64

#define WIDENED LANES_OF(convert_double)
#define NARROWED LANES_OF(convert_float)

LATTICE_KERNEL apply_clover(shape s, uint cells, ALIASED_FIELD_PARAMETERS(out),
                            ALIASED_FIELD_PARAMETERS(in), FIELD_PARAMETERS(clover), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task)
        FOR_EACH_CELL (n, task, cells)
            store_spinor(s, field_of(out, out_map), n,
                         times_clover(s, field_of(clover, clover_map), n,
                                      load_spinor(s, field_of(in, in_map), n)));
}

/* wide += narrow */
LATTICE_KERNEL add_narrow(shape s, uint cells, FIELD_PARAMETERS(wide), FIELD_PARAMETERS(narrow),
                          NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_CELL (n, task, cells) {
            spinor psi = load_spinor(s, field_of(wide, wide_map), n);
            UNROLLED (i, 12) {
                const __global narrow_real *z =
                    narrow_number(s, field_of(narrow, narrow_map), n, i);
                psi.at[i] = plus_scaled(psi.at[i], 1, number_of(WIDENED(z[0]), WIDENED(z[1])));
            }
            store_spinor(s, field_of(wide, wide_map), n, psi);
        }
    }
}

/* narrow = wide */
LATTICE_KERNEL round_to_narrow(shape s, uint cells, FIELD_PARAMETERS(wide),
                               FIELD_PARAMETERS(narrow), NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_CELL (n, task, cells) {
            const spinor psi = load_spinor(s, field_of(wide, wide_map), n);
            UNROLLED (i, 12) {
                __global narrow_real *z = narrow_number(s, field_of(narrow, narrow_map), n, i);
                z[0] = NARROWED(psi.at[i].re);
                z[1] = NARROWED(psi.at[i].im);
            }
        }
    }
}

#endif
