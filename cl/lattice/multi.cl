/* Dot products and updates of one spinor field with up to four others, in one pass. */
// clang-format off
// lint: -DPRECISION=32 -DTILED=1 -DLANES=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/sums.clh>

/* Those that are not needed are null. */
#define OTHERS 4
#define OTHER_PARAMETERS                                                                           \
    ALIASED_FIELD_PARAMETERS(x0), ALIASED_FIELD_PARAMETERS(x1), ALIASED_FIELD_PARAMETERS(x2),      \
        ALIASED_FIELD_PARAMETERS(x3)
#define OTHERS_OF(s, j) SPINORS(x0, s, j), SPINORS(x1, s, j), SPINORS(x2, s, j), SPINORS(x3, s, j)

/* Each task stores the real and imaginary part of x_k^+ v for each k. */
LATTICE_KERNEL multi_dot(shape s, uint cells, ALIASED_FIELD_PARAMETERS(v), OTHER_PARAMETERS,
                         __global wide *sums, NSD_TASKS)
{
    __local wide scratch[2 * OTHERS * GROUP_SIZE];
    NSD_FOR_EACH_TASK (task) {
        wide parts[2 * OTHERS] = {0};
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const field x[OTHERS] = {OTHERS_OF(s, it.rhs)};
            const spinor psi = load_spinor(s, SPINORS(v, s, it.rhs), it.cell);
            UNROLLED (k, OTHERS) {
                const wide2 dot = x[k].bytes ? dot_of(load_spinor(s, x[k], it.cell), psi) : 0;
                parts[2 * k] += dot.x;
                parts[2 * k + 1] += dot.y;
            }
        }
        store_group_sums(sums, 2 * OTHERS * (size_t)task, parts, 2 * OTHERS, scratch);
    }
}

/* v += the sum of x_k times row k + 1 of the scalars */
LATTICE_KERNEL multi_update(shape s, uint cells, ALIASED_FIELD_PARAMETERS(v), OTHER_PARAMETERS,
                            const __global wide2 *scalars, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const field x[OTHERS] = {OTHERS_OF(s, it.rhs)};
            spinor sum = load_spinor(s, SPINORS(v, s, it.rhs), it.cell);
            UNROLLED (k, OTHERS)
                sum = plus_term(sum, scalars[(k + 1) * s.rhs_count + it.rhs], s, x[k], it.cell);
            store_spinor(s, SPINORS(v, s, it.rhs), it.cell, sum);
        }
    }
}
