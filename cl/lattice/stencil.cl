/* The even-odd Wilson Dslash:
 *
 *   out(x) = sum over mu of (1 - g_mu) U_mu(x) in(x + mu) + (1 + g_mu) U_mu(x - mu)^+ in(x - mu)
 *
 * or one of the combinations in epilogue.clh. With BOUNDARY it covers the listed cells, whose
 * neighbours may be in the halo; with INTERIOR, all the others; and with both, all cells. */
// clang-format off
// lint: -DPRECISION=32 -DLINK_REALS=18 -DTILED=1 -DLANES=1 -DSIDES=2 -DBOUNDARY=1 -DINTERIOR=0 -DEPILOGUE=2 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128
// lint: -DPRECISION=64 -DLINK_REALS=12 -DTILED=0 -DLANES=2 -DLANES_X=1 -DLANES_Y=2 -DLANES_Z=1 -DSIDES=0 -DBOUNDARY=0 -DINTERIOR=1 -DEPILOGUE=0 -DGROUP_SIZE=1 -DTASK_ITEMS=64 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=64
// lint: -DPRECISION=16 -DLINK_REALS=8 -DTILED=1 -DLANES=1 -DSIDES=2 -DBOUNDARY=1 -DINTERIOR=1 -DEPILOGUE=0 -DGROUP_SIZE=128 -DTASK_ITEMS=128 -DITEM_RHS=1 -DREADS_ONCE=1 -DRUN_CELLS=128 -DFIXED_SHAPE={4,4,4,4},{0},{0},{0},{0},{0},256,1 -DORDER_COUNT=2 -DFIXED_ORDERS={{4,1,1,1},{4,4,4,4}},{{4,2,2,1},{4,4,4,4}}
// clang-format on
#include <nearside/lattice/epilogue.clh>
#include <nearside/lattice/hop.clh>

/* What the neighbour one `step` along `mu` sends to `c`. */
NSD_INLINE half_spinor received(source in, const __global face_word *halo, cell c, int mu, int step)
{
    const bool leaves = leaves_box(in.s, c, mu, step);
    if (BOUNDARY && in.s.cut[mu] && leaves)
        return load_face(halo, in, c, mu, step > 0);
    const uint index = neighbour(in.s, c, mu, step);
    /* The neighbours along x, and behind in y, were read a row ago. */
    if (mu > Y || (mu == Y && step > 0))
        prefetch_next_spinor(in.spinors, index);
    return wrapped(step > 0 ? sent_backward(in, index, mu) : sent_forward(in, index, mu), leaves,
                   mu, step);
}

NSD_INLINE scalar boundary_factor(shape s, nsd_hop_settings settings, cell c, int mu, int step)
{
    return mu == T && leaves_box(s, c, T, step) ? settings.time_factor[step > 0] : 1;
}

NSD_INLINE spinor add_hops(spinor sum, source in, field links, const __global face_word *halo,
                           nsd_hop_settings settings, cell c, int mu)
{
    const half_spinor ahead =
        times_link(load_link(in.s, links, c.index, mu), received(in, halo, c, mu, +1));
    const scalar ahead_factor = boundary_factor(in.s, settings, c, mu, +1);
    /* A GPU has the loads of both hops in flight at once. A core would spill the first hop. */
    if (!TILED)
        sum = accumulate(sum, ahead, mu, -in.sign, ahead_factor);
    const half_spinor behind = received(in, halo, c, mu, -1);
    if (TILED)
        sum = accumulate(sum, ahead, mu, -in.sign, ahead_factor);
    return accumulate(sum, behind, mu, in.sign, boundary_factor(in.s, settings, c, mu, -1));
}

/* Keeps the compiler from loading the next axis before this one is summed, which spills registers.
 */
NSD_INLINE void end_axis(spinor *sum)
{
#if SERIAL_AXES && defined(__AMDGCN__) && LANES == 1
    UNROLLED (i, 12)
        __asm__ volatile("" : "+v"(sum->at[i].re), "+v"(sum->at[i].im));
#elif SERIAL_AXES
    mem_fence(CLK_LOCAL_MEM_FENCE);
#endif
    (void)sum;
}

/* For ITEM_RHS right-hand sides in turn, so that each link is loaded and rebuilt once for them all.
 */
NSD_INLINE void add_axis(spinor *sums, source in, field links, const __global face_word *halo,
                         nsd_hop_settings settings, cell c, int mu)
{
    UNROLLED (k, ITEM_RHS) {
        sums[k] = add_hops(sums[k], in, links, halo, settings, c, mu);
        if (mu < T)
            end_axis(&sums[k]);
        in.spinors.rhs++;
    }
}

NSD_INLINE cell nth_cell(shape s, uint parity, const __global uint *boundary, uint n)
{
    if (!INTERIOR)
        return cell_of_index(s, parity, boundary[n]);
    if (BOUNDARY) {
        UNROLLED (mu, AXES)
            s.cut[mu] = 0;
    }
    return interior_cell(s, parity, n);
}

LATTICE_KERNEL dslash(FIELD_PARAMETERS(spinors), FIELD_PARAMETERS(links_of_in), shape given,
                      nsd_hop_settings settings, const __global face_word *restrict halo,
                      const __global uint *restrict boundary, FIELD_PARAMETERS(links_of_out),
                      EPILOGUE_PARAMETERS, NSD_TASKS)
{
    __local wide scratch[ITEM_SUMS * GROUP_SIZE];
    const shape s = known_shape(given);
    const bool may_reverse = INTERIOR + BOUNDARY == 2;
    NSD_ALIGN_STACK;

    NSD_FOR_EACH_TASK (drawn) {
        const uint task = may_reverse && settings.reversed ? nsd_launch.count - 1 - drawn : drawn;
        __global wide *task_sums = begin_task(s, sums, flags, task);
        wide item_sums[ITEM_SUMS] = {0};
        FOR_EACH_ITEM (it, task, settings.cells, s.rhs_count) {
            if (skips_item(flags, it))
                continue;
            const source in = {s, SPINORS(spinors, s, it.rhs), FIELD(links_of_in), settings.sign};
            const field links = FIELD(links_of_out);
            const cell c = nth_cell(s, settings.parity, boundary, it.cell);
            spinor results[ITEM_RHS];
            UNROLLED (k, ITEM_RHS)
                results[k] = zero_spinor();
            add_axis(results, in, links, halo, settings, c, X);
            add_axis(results, in, links, halo, settings, c, Y);
            add_axis(results, in, links, halo, settings, c, Z);
            add_axis(results, in, links, halo, settings, c, T);
            clover_on_results(s, FIELD(clover), flags, c.index, results);
            UNROLLED (k, ITEM_RHS)
                finish_cell(s, EPILOGUE_OF(s, it.rhs + k, task_sums), c.index, results[k], k,
                            item_sums);
        }
        finish_task(task_sums, item_sums, scratch);
    }
}
