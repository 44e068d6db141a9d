/* One pointer for both sides: the host builds a linked list, and an ordinary kernel walks it. */
#include <nearside/managed.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct node {
    struct node *next;
    cl_ulong value;
} node;

static const char source[] =
    "typedef struct node { __global struct node *next; ulong value; } node;\n"
    "\n"
    "__kernel void running_totals(__global node *at) {\n"
    "    for (ulong total = 0; at; at = at->next)\n"
    "        at->value = total += at->value;\n"
    "}\n";

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    const size_t count = 100000, bytes = count * sizeof(node);
    nsd_device *device;
    void *memory;
    check(nsd_device_open(NULL, &device));
    check(nsd_managed_alloc(device, bytes, NULL, &memory));

    node *nodes = memory;
    for (size_t i = 0; i < count; i++)
        nodes[i] = (node){i + 1 < count ? &nodes[i + 1] : NULL, i + 1};

    cl_kernel kernel;
    check(nsd_kernel_build(device, source, NULL, "running_totals", &kernel));
    check(nsd_managed_set_arg(kernel, 0, nodes));
    check(nsd_managed_prefetch(device, nodes, bytes, NSD_DEVICE)); /* optional */
    check(nsd_managed_launch(device, kernel, 1, 1, NULL, 0));
    check(nsd_device_finish(device));

    /* This load brings back the one page that it needs. */
    const cl_ulong total = nodes[count - 1].value;
    uint64_t fetched;
    check(nsd_managed_count(nodes, NSD_MANAGED_BYTES_TO_HOST, &fetched));
    printf("the total is %ju; %ju of %zu bytes came back (%s)\n", (uintmax_t)total,
           (uintmax_t)fetched, bytes, nsd_managed_get_info(nodes)->reason);

    clReleaseKernel(kernel);
    check(nsd_managed_free(nodes));
    nsd_device_close(device);
    return total == count * (count + 1) / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
