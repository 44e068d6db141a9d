/* Each work-item goes from the root to a leaf, by the bits of its index, and adds up the keys. */
typedef struct node {
    const __global struct node *children[2];
    ulong key;
} node;

/* Index 0 is the root, and so is no node's child. */
typedef struct {
    ulong children[2];
    ulong key;
} indexed_node;

__kernel void follow_pointers(const __global node *root, __global uint *total)
{
    uint sum = 0, path = get_global_id(0);
    for (const __global node *at = root; at; at = at->children[path & 1], path >>= 1)
        sum += (uint)at->key;
    atomic_add(total, sum);
}

__kernel void follow_indices(const __global indexed_node *nodes, __global uint *total)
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
