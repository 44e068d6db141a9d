#include "bench/experiments/managed/workspace.h"

#include "host/runtime/commands.h"
#include "host/runtime/system.h"

static nsd_status give_advice(const workspace *space)
{
    static const struct {
        nsd_advice advice;
        nsd_location location;
    } advice[SHARING_WAYS] = {[READ_MOSTLY] = {NSD_READ_MOSTLY, NSD_HOST},
                              [PREFER_HOST] = {NSD_PREFERRED_LOCATION, NSD_HOST},
                              [PREFER_DEVICE] = {NSD_PREFERRED_LOCATION, NSD_DEVICE},
                              [ACCESSED_BY] = {NSD_ACCESSED_BY, NSD_DEVICE}};
    if (!advice[space->way].location)
        return NSD_OK;
    return nsd_managed_advise(space->words, space->count * sizeof *space->words,
                              advice[space->way].advice, advice[space->way].location);
}

static nsd_status allocate(workspace *space, bool separate_copies)
{
    const size_t bytes = space->count * sizeof *space->words;
    if (space->way == BY_COPIES) {
        NSD_TRY(nsd_buffer_create(space->device, bytes, &space->buffer));
        NSD_TRY(nsd_pinned_create(space->device, bytes, &space->pinned));
        space->words = space->pinned.host;
        return NSD_OK;
    }
    void *start;
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.separate_copies = separate_copies;
    NSD_TRY(nsd_managed_alloc(space->device, bytes, &options, &start));
    space->words = start;
    return give_advice(space);
}

nsd_status workspace_create(nsd_device *device, sharing_way way, bool separate_copies, size_t count,
                            workspace *space)
{
    static const char *const names[KERNELS] = {"fill", "add", "scale", "order_pairs"};
    *space = (workspace){.device = device, .way = way, .count = count};
    NSD_TRY(allocate(space, separate_copies));
    cl_mem memory = nsd_buffer_mem(space->buffer);
    for (size_t i = 0; i < KERNELS; i++) {
        NSD_TRY(nsd_kernel_build(device, "#include <nearside/bench/managed.cl>", NULL, names[i],
                                 &space->kernels[i]));
        NSD_TRY(memory ? NSD_SET_ARGS(space->kernels[i], NSD_ARG(memory))
                       : nsd_managed_set_arg(space->kernels[i], 0, space->words));
    }
    return NSD_OK;
}

void workspace_destroy(workspace *space)
{
    if (space->way != BY_COPIES)
        nsd_managed_free(space->words);
    for (size_t i = 0; i < KERNELS; i++)
        nsd_release_kernel(space->kernels[i]);
    nsd_buffer_destroy(space->buffer);
    nsd_pinned_destroy(&space->pinned);
}

nsd_status workspace_hand_over(const workspace *space, nsd_location to, size_t first, size_t count)
{
    uint32_t *words = space->words + first;
    const size_t offset = first * sizeof *words, bytes = count * sizeof *words;
    cl_mem memory = nsd_buffer_mem(space->buffer);
    if (space->way == BY_PREFETCH)
        return nsd_managed_prefetch(space->device, words, bytes, to);
    if (space->way != BY_COPIES)
        return NSD_OK;
    return to == NSD_HOST ? nsd_enqueue_read(space->device, memory, offset, bytes, words, NULL)
                          : nsd_enqueue_write(space->device, memory, offset, bytes, words, NULL);
}

nsd_status workspace_launch(const workspace *space, workspace_kernel kernel, size_t count,
                            uint32_t argument)
{
    static const size_t words_an_item[KERNELS] = {4, 4, 8, 2};
    const size_t group = nsd_min(256, nsd_device_get_info(space->device)->max_group_size);
    const size_t groups = count / words_an_item[kernel] / group;
    NSD_TRY(nsd_set_args(space->kernels[kernel], 1, &NSD_ARG(argument), 1));
    if (space->way == BY_COPIES)
        return nsd_kernel_launch(space->device, space->kernels[kernel], groups, group);

    const size_t only_read = kernel == SCALE ? count / 2 : 0, word = sizeof *space->words;
    const nsd_managed_use uses[] = {
        {space->words + only_read, (count - only_read) * word, NSD_MANAGED_READ_WRITE},
        {space->words, only_read * word, NSD_MANAGED_READ}};
    return nsd_managed_launch(space->device, space->kernels[kernel], groups, group, uses,
                              only_read ? 2 : 1);
}

nsd_status check_managed_words(const uint32_t *words, size_t count, uint32_t seed, uint32_t added)
{
    for (size_t i = 0; i < count; i++)
        NSD_REQUIRE(words[i] == managed_word(i, seed) + added, NSD_BAD_DATA, "word %zu is wrong",
                    i);
    return NSD_OK;
}

nsd_status write_managed_words(uint32_t *words, size_t count, size_t stride, uint32_t seed)
{
    NSD_TRY(nsd_managed_hold(words, count * sizeof *words, NSD_MANAGED_READ_WRITE));
    for (size_t i = 0; i < count; i += stride)
        words[i] = managed_word(i, seed);
    return nsd_managed_release(words, count * sizeof *words);
}
