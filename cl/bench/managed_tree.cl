/* Each work-item goes from the root to a leaf, by the bits of its index, and adds up the keys. */

/* A child is an address or an index, and 0 for none. Intel's GPU compiler fails on a struct that
 * points to its own type. */
typedef struct {
    ulong children[2];
    ulong key;
} node;

__kernel void follow_pointers(const __global node *at, __global uint *total)
{
    uint sum = 0;
    for (uint path = get_global_id(0); at; path >>= 1) {
        sum += (uint)at->key;
        at = (const __global node *)at->children[path & 1]; // NOLINT(performance-no-int-to-ptr)
    }
    atomic_add(total, sum);
}

__kernel void follow_indices(const __global node *nodes, __global uint *total)
{
    uint sum = 0, path = get_global_id(0);
    ulong at = 0;
    do {
        sum += (uint)nodes[at].key;
        at = nodes[at].children[path & 1];
        path >>= 1;
    } while (at);
    atomic_add(total, sum);
}
