#include "host/schedule/ordinary/pieces.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/tune/inspect.h"
#include "partition/tasks.h"

#include <string.h>

enum {
    MAX_PIECES = 4096,
    NEEDS_SIZE = NSD_USES_GLOBAL_SIZE | NSD_USES_GROUP_COUNT
};

nsd_status nsd_enqueue_part(nsd_ordinary_launch *launch, cl_kernel kernel, const nsd_ndrange *part,
                            bool is_last)
{
    const bool is_first = !launch->first;
    const cl_event *previous = launch->last ? &launch->last : &launch->first;
    cl_event event = NULL;
    const cl_int code = nsd_enqueue_unannounced(
        launch->device->queue, kernel, part, is_first ? launch->wait_count : 1,
        is_first ? launch->wait_list : previous,
        is_first && is_last && !launch->wants_event ? NULL : &event);
    nsd_release_event(&launch->last);
    *(is_first && !is_last ? &launch->first : &launch->last) = event;
    return nsd_opencl(code, "launch a kernel");
}

/* A piece has the right global and local ids. These give the kernel the rest of the whole launch.
 */
static const char whole_launch[] =
    "size_t nsd_get_global_offset(uint d) { return d == 0 ? %zuUL : d == 1 ? %zuUL : d == 2 ? "
    "%zuUL : 0; }\n"
    "size_t nsd_get_global_size(uint d) { return d == 0 ? %zuUL : d == 1 ? %zuUL : d == 2 ? "
    "%zuUL : 1; }\n"
    "size_t nsd_index(uint d) { return get_global_id(d) - nsd_get_global_offset(d); }\n"
    "size_t nsd_get_group_id(uint d) { return nsd_index(d) / get_local_size(d); }\n"
    "size_t nsd_get_num_groups(uint d) { return nsd_get_global_size(d) / get_local_size(d); }\n"
    "size_t nsd_get_global_linear_id(void) { return nsd_index(0) + nsd_get_global_size(0) *\n"
    "    (nsd_index(1) + nsd_get_global_size(1) * nsd_index(2)); }\n";

static nsd_status write_source(const nsd_code *code, const nsd_kernel_form *form, nsd_text *source)
{
    static const char *const replaced[] = {"get_global_offset", "get_global_size", "get_group_id",
                                           "get_num_groups", "get_global_linear_id"};
    const size_t *offset = form->range.offset, *items = form->range.items;
    nsd_text_printf(source, whole_launch, offset[0], offset[1], offset[2], items[0], items[1],
                    items[2]);
    for (size_t i = 0; i < NSD_COUNT_OF(replaced); i++)
        nsd_text_printf(source, "#undef %s\n#define %s nsd_%s\n", replaced[i], replaced[i],
                        replaced[i]);
    nsd_text_printf(source, "#line 1\n%s", code->source);
    NSD_REQUIRE_MEMORY(!source->failed);
    return NSD_OK;
}

/* The form of the kernel that cannot tell a piece from the whole of `range`, with its arguments. */
static nsd_status kernel_for_pieces(const nsd_ordinary_launch *launch, const nsd_ndrange *range,
                                    cl_kernel *kernel)
{
    nsd_code *code = launch->code;
    NSD_REQUIRE(*code->source, NSD_UNSUPPORTED, "its program has no source");
    NSD_REQUIRE(!(code->uses & NSD_USES_ASSEMBLY), NSD_UNSUPPORTED, "it may use assembly");
    if (!(code->uses & (NEEDS_SIZE | NSD_USES_GROUP_ID)))
        return NSD_OK;
    NSD_REQUIRE(!(code->uses & NSD_USES_FILES), NSD_UNSUPPORTED,
                "its source includes files, which may have changed since it was built");
    nsd_ndrange reported = {.items = {1, 1, 1}};
    memcpy(reported.offset, range->offset, sizeof reported.offset);
    if (code->uses & NEEDS_SIZE)
        memcpy(reported.items, range->items, sizeof reported.items);
    for (nsd_kernel_form *form = code->pieces; form < code->pieces + NSD_MAX_PIECE_FORMS; form++) {
        if (!form->range.items[0])
            form->range = reported;
        if (memcmp(form->range.offset, reported.offset, sizeof reported.offset) != 0 ||
            memcmp(form->range.items, reported.items, sizeof reported.items) != 0)
            continue;
        NSD_TRY(nsd_code_build_form(code, form, false, write_source));
        NSD_TRY(nsd_code_set_arguments(code, form, launch->arguments));
        *kernel = form->kernel;
        return NSD_OK;
    }
    return NSD_FAIL(NSD_UNSUPPORTED, "it reads its range, and has had over %d different ones",
                    NSD_MAX_PIECE_FORMS);
}

nsd_status nsd_launch_in_pieces(nsd_ordinary_launch *launch, const nsd_ndrange *range)
{
    const size_t *group = range->group;
    size_t room = nsd_resident_groups(launch->device, group[0] * group[1] * group[2]);
    size_t step[3], steps[3], count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        const size_t groups = nsd_min(range->items[axis] / group[axis], room);
        room /= groups;
        step[axis] = groups * group[axis];
        steps[axis] = nsd_divide_up(range->items[axis], step[axis]);
        count *= steps[axis];
    }
    NSD_REQUIRE(count <= MAX_PIECES, NSD_UNSUPPORTED, "it would take over %d launches", MAX_PIECES);
    cl_kernel kernel = launch->kernel;
    if (count > 1)
        NSD_TRY(kernel_for_pieces(launch, range, &kernel));
    for (size_t index = 0; index < count; index++) {
        nsd_ndrange piece = *range;
        for (size_t axis = 0, rest = index; axis < 3; rest /= steps[axis++]) {
            const size_t start = rest % steps[axis] * step[axis];
            piece.offset[axis] += start;
            piece.items[axis] = nsd_min(step[axis], range->items[axis] - start);
        }
        NSD_TRY(nsd_enqueue_part(launch, kernel, &piece, index + 1 == count));
    }
    return NSD_OK;
}
