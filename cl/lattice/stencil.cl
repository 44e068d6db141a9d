/* The even-odd Wilson Dslash:
 *
 *   out(x) = sum over mu of (1 - g_mu) U_mu(x) in(x + mu) + (1 + g_mu) U_mu(x - mu)^+ in(x - mu)
 *
 * or one of the combinations in ending.clh. With SHELL it covers the listed cells, whose neighbours
 * may be in the halo; without, all the others. */
// clang-format off
// lint: -DPRECISION=32 -DLINK_REALS=18 -DTILED=1 -DLANES=1 -DSIDES=2 -DSHELL=1 -DENDING=2 -DGROUP_SIZE=128 -DTASK_CELLS=128
// lint: -DPRECISION=64 -DLINK_REALS=12 -DTILED=0 -DLANES=2 -DLANES_X=1 -DLANES_Y=2 -DLANES_Z=1 -DSIDES=0 -DSHELL=0 -DENDING=0 -DGROUP_SIZE=1 -DTASK_CELLS=64
// clang-format on
#include <nearside/lattice/ending.clh>
#include <nearside/lattice/hop.clh>

/* What the neighbour one `step` along `mu` sends to `c`. */
NSD_INLINE half_spinor received(source in, const __global word *halo, cell c, int mu, int step)
{
    const bool leaves = leaves_box(in.s, c, mu, step);
    if (SHELL && in.s.cut[mu] && leaves)
        return load_face(halo, face_slot(in.s, c, mu, step > 0));
    const uint index = neighbour(in.s, c, mu, step);
    /* The neighbours along x, and behind in y, were read a row ago. */
    if (mu > Y || (mu == Y && step > 0))
        expect_spinor(in.spinors, index + 1);
    return wrapped(step > 0 ? sent_backward(in, index, mu) : sent_forward(in, index, mu), leaves,
                   mu, step);
}

NSD_INLINE scalar boundary_factor(shape s, hop_settings settings, cell c, int mu, int step)
{
    return mu == T && leaves_box(s, c, T, step) ? settings.time_factor[step > 0] : 1;
}

NSD_INLINE spinor add_hops(spinor sum, source in, field links, const __global word *halo,
                           hop_settings settings, cell c, int mu)
{
    const half_spinor ahead =
        multiply(load_link(in.s, links, c.index, mu), received(in, halo, c, mu, +1));
    const half_spinor behind = received(in, halo, c, mu, -1);
    sum = accumulate(sum, ahead, mu, -in.sign, boundary_factor(in.s, settings, c, mu, +1));
    return accumulate(sum, behind, mu, in.sign, boundary_factor(in.s, settings, c, mu, -1));
}

LATTICE_KERNEL dslash(FIELD_PARAMETERS(spinors), FIELD_PARAMETERS(links_of_in), shape given,
                      hop_settings settings, const __global word *restrict halo,
                      const __global uint *restrict shell, FIELD_PARAMETERS(links_of_out),
                      ENDING_PARAMETERS, NSD_TASKS)
{
    __local double_if_summing scratch[GROUP_SIZE];
    const shape s = known_shape(given);
    const source in = {s, field_of(spinors, spinors_map), field_of(links_of_in, links_of_in_map),
                       settings.sign};
    const field links = field_of(links_of_out, links_of_out_map);
    const ending end = ENDING_FROM_PARAMETERS;

    NSD_FOR_EACH_TASK (task) {
        double_if_summing norm2 = 0;
        FOR_EACH_CELL (n, task, settings.cells) {
            const cell c = SHELL ? cell_of_index(s, settings.parity, shell[n])
                                 : interior_cell(s, settings.parity, n);
            spinor sum = zero_spinor();
            sum = add_hops(sum, in, links, halo, settings, c, X);
            sum = add_hops(sum, in, links, halo, settings, c, Y);
            sum = add_hops(sum, in, links, halo, settings, c, Z);
            sum = add_hops(sum, in, links, halo, settings, c, T);
            norm2 += end_cell(s, end, c.index, sum);
        }
        end_task(end, task, norm2, scratch);
    }
}
