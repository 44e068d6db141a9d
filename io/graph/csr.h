/* BaM's CSR files, and the file of ids that this library adds to them. docs/graphs.md has the
 * layouts. All numbers are little-endian, as the host is taken to be. */
#ifndef NSD_GRAPH_CSR_H
#define NSD_GRAPH_CSR_H

#include "host/runtime/files.h"
#include "io/cache/file.h"
#include "io/graph/progress.h"

/* Vertices and tasks are 32-bit on the device. */
#define NSD_MAX_VERTICES (1U << 31)

enum {
    NSD_CSR_HEAD_WORDS = 2, /* before the numbers in .col, .dst and .val */
    NSD_CSR_HEAD_BYTES = NSD_CSR_HEAD_WORDS * sizeof(uint64_t),
    NSD_IDS_VERSION = 1
};

#define NSD_IDS_MAGIC "nsd-ids"

/* The header of the .ids file. It is followed by every vertex's id in rising order, unless they are
 * consecutive. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t listed;
    uint64_t vertices, targets;
    uint64_t first_id;
    uint64_t offsets_digest; /* of the .col file that it belongs to */
} nsd_ids_head;

typedef struct {
    nsd_file offsets, targets, ids; /* `ids.path` is NULL if there is no .ids file */
    nsd_file weights;               /* so is its path, until nsd_csr_open_weights() */
    bool integer_weights;           /* and not floats */
    uint64_t vertices, target_count;
    uint64_t first_id;
    bool ids_listed;
    uint64_t first_with_edge;
} nsd_csr;

/* Gives "NAME.bel" for NAME, NAME.bel or the name of one of its files. */
nsd_status nsd_csr_stem(const char *path, char stem[PATH_MAX]);
bool nsd_is_csr(const char *path);

/* Checks the sizes, the offsets and the ids, but not the targets. Close it after a failure too. */
nsd_status nsd_csr_open(const char *path, nsd_csr *csr);
nsd_status nsd_csr_open_weights(nsd_csr *csr);
void nsd_csr_close(nsd_csr *csr);

/* `first` counts from the first number after the file's header. */
nsd_status nsd_csr_read(const nsd_file *file, uint64_t first, size_t count, uint64_t *numbers);

/* Makes a buffer of the first `bytes` after the file's header. */
nsd_status nsd_csr_upload(const nsd_file *file, uint64_t bytes, nsd_device *device,
                          nsd_buffer **buffer);

/* The weight is 0 where weights are not read. */
typedef nsd_status (*nsd_take_edge)(void *context, uint64_t from, uint64_t to, float weight);

/* Gives every edge in the file's order, as vertex indices (0 to V - 1), not ids. */
nsd_status nsd_csr_for_each(const nsd_csr *csr, nsd_take_edge take, void *context,
                            const nsd_graph_options *options);

nsd_status nsd_csr_id_of(const nsd_csr *csr, uint64_t vertex, uint64_t *id);
nsd_status nsd_csr_vertex_of(const nsd_csr *csr, uint64_t id, uint64_t *vertex);

uint64_t nsd_digest_with(uint64_t digest, uint64_t number);

/* Summed over a graph's edges, this is 0 if each has its reverse with the same weight, and
 * otherwise only by a chance of 2^-64. */
uint64_t nsd_edge_imbalance(uint64_t from, uint64_t to, float weight);

/* csr_write.c */

typedef struct nsd_csr_writer nsd_csr_writer;

/* Refuses to replace a non-empty file of another kind, or a file of `source`, which may be NULL.
 * The caller ends every writer that is not NULL, even if this fails. */
nsd_status nsd_csr_begin(const char *stem, const nsd_csr *source, bool weighted,
                         nsd_csr_writer **writer);

/* Vertices come in rising order of id, each followed by the indices of its neighbours. */
nsd_status nsd_csr_add_vertex(nsd_csr_writer *writer, uint64_t id);
nsd_status nsd_csr_add_target(nsd_csr_writer *writer, uint64_t vertex, float weight);

/* Gives the files their names if `status` is NSD_OK, and otherwise removes them and returns it. */
nsd_status nsd_csr_end(nsd_csr_writer *writer, nsd_status status);

#endif
