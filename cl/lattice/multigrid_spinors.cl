/* Copies between spinor fields, in any layout and precision, and the dense fields of multigrid.clh.
 * In the DeGrand-Rossi basis the upper spins have one chirality, and the lower the other. */
// clang-format off
// lint: -DPRECISION=16 -DTILED=1 -DLANES=1 -DLANES_X=1 -DLANES_Y=1 -DLANES_Z=1 -DSIDES=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=8
// clang-format on
#include <nearside/lattice/fields.clh>

/* The real (0) or imaginary (1) part of a number in one lane. */
#define PART(z, part, lane) (((scalar *)&(z))[(part)*LANES + (lane)])

/* Where the site in a lane of a cell starts, counted in pairs of numbers. */
NSD_INLINE size_t dense_start(shape s, cell c, uint rhs, uint lane)
{
    const uint pieces[AXES] = {LANES_X, LANES_Y, LANES_Z, 1};
    size_t site = 0, stride = 1;
    UNROLLED (mu, AXES) {
        site += stride * (c.at[mu] + s.extent[mu] * take_digit(&lane, pieces[mu]));
        stride *= s.extent[mu] * pieces[mu];
    }
    return (site * s.rhs_count + rhs) * 6;
}

LATTICE_KERNEL to_dense(shape s, uint cells, FIELD_PARAMETERS(spinors), __global float4 *dense,
                        NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const cell c = cell_of_index(s, 0, it.cell);
            spinor psi = load_spinor(s, SPINORS(spinors, s, it.rhs), it.cell);
            for (uint lane = 0; lane < LANES; lane++) {
                __global float4 *to = dense + dense_start(s, c, it.rhs, lane);
                UNROLLED (i, 6) {
                    number *a = psi.at + 2 * i, *b = a + 1;
                    to[i] = (float4)((float)PART(*a, 0, lane), (float)PART(*a, 1, lane),
                                     (float)PART(*b, 0, lane), (float)PART(*b, 1, lane));
                }
            }
        }
    }
}

LATTICE_KERNEL from_dense(shape s, uint cells, FIELD_PARAMETERS(spinors),
                          const __global float4 *dense, NSD_TASKS)
{
    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, cells, s.rhs_count) {
            const cell c = cell_of_index(s, 0, it.cell);
            spinor psi;
            for (uint lane = 0; lane < LANES; lane++) {
                const __global float4 *from = dense + dense_start(s, c, it.rhs, lane);
                UNROLLED (i, 6) {
                    const float4 pair = from[i];
                    PART(psi.at[2 * i], 0, lane) = pair.x;
                    PART(psi.at[2 * i], 1, lane) = pair.y;
                    PART(psi.at[2 * i + 1], 0, lane) = pair.z;
                    PART(psi.at[2 * i + 1], 1, lane) = pair.w;
                }
            }
            store_spinor(s, SPINORS(spinors, s, it.rhs), it.cell, psi);
        }
    }
}
