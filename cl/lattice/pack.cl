/* Gathers what the input's sites on the cut faces send to other partitions and ranks: half spinors,
 * so half the bytes, and those going forward already multiplied, so no links are needed there. */
// clang-format off
// lint: -DPRECISION=16 -DLINK_REALS=8 -DTILED=1 -DLANES=1 -DSIDES=1 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// clang-format on
#include <nearside/lattice/hop.clh>

NSD_INLINE void pack_axis(source in, __global face_word *faces, cell c, int mu)
{
    if (!in.s.cut[mu])
        return;
    if (leaves_box(in.s, c, mu, -1))
        store_face(faces, in, c, mu, false, sent_backward(in, c.index, mu));
    if (leaves_box(in.s, c, mu, +1))
        store_face(faces, in, c, mu, true, sent_forward(in, c.index, mu));
}

LATTICE_KERNEL pack(FIELD_PARAMETERS(spinors), FIELD_PARAMETERS(links), shape given,
                    nsd_hop_settings settings, __global face_word *restrict faces,
                    const __global uint *restrict boundary, NSD_TASKS)
{
    const shape s = known_shape(given);

    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_ITEM (it, task, settings.cells, s.rhs_count) {
            const source in = {s, SPINORS(spinors, s, it.rhs), FIELD(links), settings.sign};
            const cell c = cell_of_index(s, !settings.parity, boundary[it.cell]);
            pack_axis(in, faces, c, X);
            pack_axis(in, faces, c, Y);
            pack_axis(in, faces, c, Z);
            pack_axis(in, faces, c, T);
        }
    }
}
