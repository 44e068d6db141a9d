/* Point sources, and the squares of their solutions. An item is all right-hand sides of a cell. */
// clang-format off
// lint: -DPRECISION=64 -DTILED=1 -DLANES=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/fields.clh>

/* Right-hand side j is `value` in entry first + j, if there is one, of one lane of one cell. All
 * else is zero. */
LATTICE_KERNEL set_points(shape s, uint cells, FIELD_PARAMETERS(b), uint source_cell, uint lane,
                          uint first, scalar value, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, 1) {
            real point;
            UNROLLED (i, LANES)
                ((scalar *)&point)[i] = it.cell == source_cell && (uint)i == lane ? value : 0;
            ROLLED
            for (uint j = 0; j < s.rhs_count; j++) {
                spinor psi;
                UNROLLED (i, 12)
                    psi.at[i] = number_of((scalar)((uint)i == first + j) * point, 0);
                store_spinor(s, SPINORS(b, s, j), it.cell, psi);
            }
        }
    }
}

/* Adds each site's |x|^2 to `density`, which is [cell][lane] from `first_cell` on. */
LATTICE_KERNEL add_density(shape s, uint cells, FIELD_PARAMETERS(x), __global real *density,
                           uint first_cell, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, 1) {
            real sum = 0;
            ROLLED
            for (uint j = 0; j < s.rhs_count; j++) {
                const spinor psi = load_spinor(s, SPINORS(x, s, j), it.cell);
                UNROLLED (i, 12)
                    sum += psi.at[i].re * psi.at[i].re + psi.at[i].im * psi.at[i].im;
            }
            density[first_cell + it.cell] += sum;
        }
    }
}
