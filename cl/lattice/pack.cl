/* Gathers what the input's sites on the cut faces send to other partitions and ranks: half spinors,
 * so half the bytes, and those going forward already multiplied, so no links are needed there. */
// clang-format off
// lint: -DPRECISION=64 -DLINK_REALS=12 -DTILED=1 -DLANES=1 -DSIDES=1 -DGROUP_SIZE=128 -DTASK_CELLS=128
// clang-format on
#include <nearside/lattice/hop.clh>

NSD_INLINE void pack_axis(source in, __global word *faces, cell c, int mu)
{
    if (!in.s.cut[mu])
        return;
    if (leaves_box(in.s, c, mu, -1))
        store_face(faces, face_slot(in.s, c, mu, false), sent_backward(in, c.index, mu));
    if (leaves_box(in.s, c, mu, +1))
        store_face(faces, face_slot(in.s, c, mu, true), sent_forward(in, c.index, mu));
}

LATTICE_KERNEL pack(FIELD_PARAMETERS(spinors), FIELD_PARAMETERS(links), shape given,
                    hop_settings settings, __global word *restrict faces,
                    const __global uint *restrict shell, NSD_TASKS)
{
    const shape s = known_shape(given);
    const source in = {s, field_of(spinors, spinors_map), field_of(links, links_map),
                       settings.sign};

    NSD_FOR_EACH_TASK (task) {
        FOR_EACH_CELL (n, task, settings.cells) {
            const cell c = cell_of_index(s, !settings.parity, shell[n]);
            pack_axis(in, faces, c, X);
            pack_axis(in, faces, c, Y);
            pack_axis(in, faces, c, Z);
            pack_axis(in, faces, c, T);
        }
    }
}
