#include "host/lattice/multigrid/settings.h"

#include "host/lattice/multigrid/transfer.h"
#include "host/runtime/text.h"

#include <string.h>

enum {
    MAX_BLOCK = 8,
    MAX_STEPS = 100,
    MAX_COARSEST_SITES = 1024 /* that two levels are chosen for */
};

nsd_status nsd_check_multigrid_options(const nsd_multigrid_options *options)
{
    NSD_REQUIRE(options->levels != 1 && options->levels <= NSD_MAX_MULTIGRID_LEVELS,
                NSD_BAD_ARGUMENT, "multigrid has 2 or 3 levels, not %u", options->levels);
    NSD_REQUIRE(options->vectors % 4 == 0 && options->vectors <= NSD_MAX_NULL_VECTORS,
                NSD_BAD_ARGUMENT, "multigrid's vectors must be a multiple of 4 up to %d, not %u",
                NSD_MAX_NULL_VECTORS, options->vectors);
    NSD_REQUIRE(options->setup_passes <= MAX_STEPS && options->smoother_steps <= MAX_STEPS,
                NSD_BAD_ARGUMENT, "multigrid takes up to %d set-up passes and smoother steps",
                MAX_STEPS);
    return NSD_OK;
}

/* One level's lattice, and the box of a domain. */
typedef struct {
    unsigned whole[NSD_AXES], box[NSD_AXES];
} level_extents;

/* Even-odd needs an even number of blocks along each axis, and along x in each domain. Probing
 * needs a block's two faces to differ. */
static bool tiles(const level_extents *level, int axis, unsigned length)
{
    const unsigned counted = axis == NSD_X ? level->box[axis] : level->whole[axis];
    return length >= 2 && level->box[axis] % length == 0 && counted / length % 2 == 0;
}

static unsigned choose_length(const level_extents *level, int axis, bool is_first)
{
    static const unsigned lengths[2][MAX_BLOCK - 1] = {{2, 3, 4, 5, 6, 7, 8},
                                                       {4, 3, 5, 2, 6, 7, 8}};
    for (int i = 0; i < MAX_BLOCK - 1; i++)
        if (tiles(level, axis, lengths[is_first][i]))
            return lengths[is_first][i];
    return 0;
}

static bool can_block(const level_extents *level)
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        if (!choose_length(level, axis, false))
            return false;
    return true;
}

static bool is_given(const unsigned block[NSD_AXES])
{
    return block[NSD_X] || block[NSD_Y] || block[NSD_Z] || block[NSD_T];
}

#define BLOCKING_RULE                                                                              \
    "a block has at least 2 sites along each axis and lies within a box, and their number is "     \
    "even along each axis of the lattice and along x of a box"

/* Settles the blocks of a level, which then becomes the next. */
static nsd_status coarsen(level_extents *level, unsigned number, unsigned block[NSD_AXES])
{
    const bool chooses = !is_given(block);
    const level_extents finer = *level;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        if (chooses)
            block[axis] = choose_length(&finer, axis, number == 1);
        NSD_REQUIRE(!chooses || block[axis], NSD_UNSUPPORTED,
                    "multigrid cannot block level %u, which is %s in boxes of %s, along %c with up "
                    "to %d sites: " BLOCKING_RULE,
                    number, nsd_extent_label(finer.whole).chars, nsd_extent_label(finer.box).chars,
                    "xyzt"[axis], MAX_BLOCK);
        NSD_REQUIRE(tiles(&finer, axis, block[axis]), NSD_BAD_ARGUMENT,
                    "blocks of %s do not fit level %u, which is %s in boxes of %s: " BLOCKING_RULE,
                    nsd_extent_label(block).chars, number, nsd_extent_label(finer.whole).chars,
                    nsd_extent_label(finer.box).chars);
        level->whole[axis] /= block[axis];
        level->box[axis] /= block[axis];
    }
    return NSD_OK;
}

nsd_status nsd_settle_multigrid(const nsd_decomposition *decomposition,
                                nsd_multigrid_options *options)
{
    level_extents level;
    memcpy(level.whole, decomposition->geometry.extent, sizeof level.whole);
    memcpy(level.box, decomposition->domains[0].layout.box.extent, sizeof level.box);
    NSD_TRY(coarsen(&level, 1, options->block[0]));
    const bool wants_third = is_given(options->block[1]) ||
                             (nsd_volume(level.whole) > MAX_COARSEST_SITES && can_block(&level));
    if (options->levels == 0)
        options->levels = wants_third ? 3 : 2;
    if (options->levels == 3)
        NSD_TRY(coarsen(&level, 2, options->block[1]));
    NSD_REQUIRE(options->levels == 3 || !is_given(options->block[1]), NSD_BAD_ARGUMENT,
                "multigrid was given two levels, and blocks for three");
    /* Small blocks need fewer vectors, and each costs more in the coarse operator. */
    if (options->vectors == 0)
        options->vectors = nsd_volume(options->block[0]) >= 64 ? 24 : 12;
    NSD_REQUIRE(options->vectors <= 3 * nsd_volume(options->block[0]), NSD_BAD_ARGUMENT,
                "blocks of %s are too small for %u vectors",
                nsd_extent_label(options->block[0]).chars, options->vectors);
    if (options->setup_passes == 0)
        options->setup_passes = 3;
    if (options->smoother_steps == 0)
        options->smoother_steps = 8;
    return NSD_OK;
}
