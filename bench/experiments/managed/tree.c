/* A binary tree whose nodes are allocated one by one. Node i has the children 2i + 1 and 2i + 2. */
#include "bench/experiments/managed/counts.h"
#include "bench/experiments/managed/parts.h"
#include "bench/experiments/managed/workspace.h"
#include "host/runtime/commands.h"

#include <stdlib.h>

enum {
    PATHS = 4096,
    GROUP_SIZE = 16
};

/* As in cl/bench/managed_tree.cl. */
typedef struct {
    uint64_t children[2], key;
} node;

typedef struct {
    nsd_device *device;
    bool is_managed;
    size_t count;
    node **nodes;

    cl_kernel kernel;
    nsd_buffer *array, *total;
    uint32_t found;
    managed_counts totals;
} tree;

static nsd_status free_nodes(void *context)
{
    const tree *own = context;
    for (size_t i = 0; i < own->count && own->nodes[i]; i++) {
        if (own->is_managed)
            NSD_TRY(nsd_managed_free(own->nodes[i]));
        else
            free(own->nodes[i]);
        own->nodes[i] = NULL;
    }
    return NSD_OK;
}

static nsd_status build(void *context, size_t iterations)
{
    (void)iterations;
    const tree *own = context;
    const nsd_managed_options options = {.size = sizeof options, .separate_copies = true};
    for (size_t i = 0; i < own->count; i++) {
        void *made = own->is_managed ? NULL : malloc(sizeof(node));
        if (own->is_managed)
            NSD_TRY(nsd_managed_alloc(own->device, sizeof(node), &options, &made));
        NSD_REQUIRE_MEMORY(made);
        own->nodes[i] = made;
        *own->nodes[i] = (node){.key = managed_word(i, 0)};
        if (i > 0)
            own->nodes[(i - 1) / 2]->children[(i - 1) % 2] = (uintptr_t)made;
    }
    return NSD_OK;
}

static nsd_status check_nodes(void *context)
{
    const tree *own = context;
    for (size_t i = 1; i < own->count; i++)
        NSD_REQUIRE(own->nodes[i]->key == managed_word(i, 0) &&
                        own->nodes[(i - 1) / 2]->children[(i - 1) % 2] == (uintptr_t)own->nodes[i],
                    NSD_BAD_DATA, "node %zu was overwritten", i);
    return NSD_OK;
}

/* The array has indices where the nodes have pointers. */
static nsd_status copy_to_array(tree *own)
{
    node *array = calloc(own->count, sizeof *array);
    NSD_REQUIRE_MEMORY(array);
    for (size_t i = 0; i < own->count; i++) {
        array[i].key = own->nodes[i]->key;
        if (i > 0)
            array[(i - 1) / 2].children[(i - 1) % 2] = i;
    }
    const nsd_status status =
        nsd_buffer_create_from(own->device, own->count * sizeof *array, array, &own->array);
    free(array);
    return status;
}

static nsd_status set_up_launch(tree *own)
{
    NSD_TRY(build(own, 1));
    NSD_TRY(nsd_buffer_create(own->device, sizeof own->found, &own->total));
    NSD_TRY(nsd_kernel_build(own->device, "#include <nearside/bench/managed_tree.cl>", NULL,
                             own->is_managed ? "follow_pointers" : "follow_indices", &own->kernel));
    cl_mem total = nsd_buffer_mem(own->total);
    NSD_TRY(nsd_set_args(own->kernel, 1, &NSD_ARG(total), 1));
    if (own->is_managed)
        return nsd_managed_set_arg(own->kernel, 0, own->nodes[0]);
    NSD_TRY(copy_to_array(own));
    cl_mem array = nsd_buffer_mem(own->array);
    return NSD_SET_ARGS(own->kernel, NSD_ARG(array));
}

/* Every path begins at the root, so the total shows whether its new key arrived. */
static nsd_status change_and_launch(void *context)
{
    tree *own = context;
    const uint32_t zero = 0;
    own->nodes[0]->key++;
    NSD_TRY(nsd_enqueue_fill(own->device, nsd_buffer_mem(own->total), 0, sizeof zero, NSD_ARG(zero),
                             NULL));
    if (own->is_managed) {
        NSD_TRY(
            nsd_managed_launch(own->device, own->kernel, PATHS / GROUP_SIZE, GROUP_SIZE, NULL, 0));
    } else {
        NSD_TRY(nsd_enqueue_write(own->device, nsd_buffer_mem(own->array), offsetof(node, key),
                                  sizeof own->nodes[0]->key, &own->nodes[0]->key, NULL));
        NSD_TRY(nsd_kernel_launch(own->device, own->kernel, PATHS / GROUP_SIZE, GROUP_SIZE));
    }
    return nsd_buffer_read(own->total, 0, sizeof own->found, &own->found);
}

static nsd_status run_launches(void *context, size_t iterations)
{
    tree *own = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(own->is_managed ? count_run(&own->totals, own->nodes[0], change_and_launch, own)
                                : change_and_launch(own));
    return NSD_OK;
}

static nsd_status check_total(void *context)
{
    const tree *own = context;
    uint32_t total = 0;
    for (size_t first = 0; first < PATHS; first++)
        for (size_t at = 0, path = first; at < own->count; at = 2 * at + 1 + path % 2, path /= 2)
            total += (uint32_t)own->nodes[at]->key;
    NSD_REQUIRE(own->found == total, NSD_BAD_DATA, "the sum of the keys differs from the host's");
    return NSD_OK;
}

static void destroy_tree(void *context)
{
    tree *own = context;
    if (own->nodes)
        free_nodes(own);
    free(own->nodes);
    nsd_release_kernel(own->kernel);
    nsd_buffer_destroy(own->array);
    nsd_buffer_destroy(own->total);
}

static nsd_status set_up(tree *own, bool launches, bench_subject *subject)
{
    *subject = launches ? (bench_subject){.name = "an array, and a copy by hand",
                                          .run = run_launches,
                                          .check = check_total}
                        : (bench_subject){.name = "malloc",
                                          .prepare = free_nodes,
                                          .run = build,
                                          .check = check_nodes,
                                          .iterations = 1};
    subject->context = own;
    subject->destroy = destroy_tree;
    NSD_REQUIRE(nsd_device_get_info(own->device)->coarse_svm, NSD_UNSUPPORTED,
                "the device has no shared virtual memory");
    own->nodes = calloc(own->count, sizeof(node *));
    NSD_REQUIRE_MEMORY(own->nodes);
    return launches ? set_up_launch(own) : NSD_OK;
}

static nsd_status compare(bench_session *session, const char *name, bool launches)
{
    if (!bench_wants(session, name))
        return NSD_OK;
    nsd_device *device = session->run->device;
    const size_t count = session->quick ? 10000 : 1000000, before = nsd_device_bytes_in_use(device);
    tree trees[2] = {{device, true, .count = count}, {device, false, .count = count}};
    bench_subject pair[2] = {0};
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < 2 && status == NSD_OK; i++)
        status = bench_admit(session, &pair[i], set_up(&trees[i], launches, &pair[i]));
    if (status == NSD_OK)
        status = bench_measure(session, name, pair, 2);
    json_t *row = status == NSD_OK
                      ? bench_add_row(session, name, bench_milliseconds, &pair[0], &pair[1])
                      : NULL;
    if (row && launches)
        set_managed_counts(&trees[0].totals, row);
    else if (row && !pair[0].skipped)
        json_object_set_new(row, "bytes_in_use",
                            json_integer((json_int_t)(nsd_device_bytes_in_use(device) - before)));
    bench_release(pair, 2);
    return status;
}

nsd_status bench_managed_tree(bench_session *session)
{
    NSD_TRY(compare(session, "managed/tree/build", false));
    return compare(session, "managed/tree/launch", true);
}
