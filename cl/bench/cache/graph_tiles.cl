/* The traversals' baselines. The file of edges is cut into blocks of SKIP_WORDS. */
// lint: -DSKIP_WORDS=8192
#include <nearside/io/walk.clh>

/* Clears the entry of each block in which the frontier has edges. */
__kernel void mark_blocks(WALK_PARAMETERS, __global uint *places, uint tasks)
{
    const walk graph = WALK_ARGUMENTS;
    if (get_global_id(0) >= tasks)
        return;
    const piece own = piece_of(&graph, get_global_id(0));
    if (own.left > 0)
        places[own.next / SKIP_WORDS] = 0;
}

typedef struct {
    uint first_task, end_task;
    uint first_place, place_count; /* of the blocks that the tile holds */
    uint skew;                     /* bytes before the first of them */
} tile_range;

/* A tile without blocks is all the targets. */
__kernel void visit_tile(WALK_PARAMETERS, const __global uint *places, const __global uchar *tile,
                         const tile_range range)
{
    const walk graph = WALK_ARGUMENTS;
    const uint task = range.first_task + get_global_id(0);
    if (task >= range.end_task)
        return;
    const piece own = piece_of(&graph, task);
    if (own.left == 0)
        return;
    ulong word = own.next - HEAD_WORDS;
    if (range.place_count > 0) {
        const uint place = places[own.next / SKIP_WORDS] - range.first_place;
        if (place >= range.place_count)
            return;
        word = (ulong)place * SKIP_WORDS + own.next % SKIP_WORDS;
    }
    visit(&graph, own.vertex, (const __global ulong *)(tile + range.skew) + word, own.left);
}
