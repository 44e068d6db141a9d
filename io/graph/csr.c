#include "io/graph/csr.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 32 << 10,
    UPLOAD_BYTES = 1 << 20,
    VERTICES_PER_REPORT = 1 << 16
};

/* As a float, a word below this is 0 or under 3e-29. */
#define MAX_INTEGER_WEIGHT (1U << 28)

/* Reads the numbers after a file's header in order, through a buffer. */
typedef struct {
    const nsd_file *file;
    uint64_t next, count;
    char window[WINDOW_BYTES];
} reader;

static bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) && !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

static bool names_a_part(const char *path)
{
    return ends_with(path, ".bel.col") || ends_with(path, ".bel.dst") ||
           ends_with(path, ".bel.val") || ends_with(path, ".bel.ids");
}

nsd_status nsd_csr_stem(const char *path, char stem[PATH_MAX])
{
    const size_t length = strlen(path) - (names_a_part(path) ? strlen(".col") : 0);
    NSD_REQUIRE(length > 0 && length < PATH_MAX - 32, NSD_BAD_ARGUMENT,
                "a graph's path is empty or too long");
    NSD_REQUIRE(path[length - 1] != '/', NSD_BAD_ARGUMENT,
                "%s is a folder: add a name for the graph, as in %sgraph", path, path);
    const bool whole = names_a_part(path) || ends_with(path, ".bel");
    snprintf(stem, PATH_MAX, "%.*s%s", (int)length, path, whole ? "" : ".bel");
    return NSD_OK;
}

bool nsd_is_csr(const char *path)
{
    char offsets[PATH_MAX + 8];
    snprintf(offsets, sizeof offsets, "%s.bel.col", path);
    return names_a_part(path) || ends_with(path, ".bel") ||
           (access(path, F_OK) != 0 && access(offsets, F_OK) == 0);
}

nsd_status nsd_csr_read(const nsd_file *file, uint64_t first, size_t count, uint64_t *numbers)
{
    return nsd_file_read(file, (NSD_CSR_HEAD_WORDS + first) * sizeof *numbers,
                         count * sizeof *numbers, numbers);
}

static nsd_status upload(const nsd_file *file, uint64_t bytes, char *window, nsd_buffer *buffer)
{
    for (uint64_t done = 0; done < bytes; done += UPLOAD_BYTES) {
        const size_t count = nsd_min(UPLOAD_BYTES, bytes - done);
        NSD_TRY(nsd_file_read(file, NSD_CSR_HEAD_BYTES + done, count, window));
        NSD_TRY(nsd_buffer_write(buffer, done, count, window));
    }
    return NSD_OK;
}

/* A graph may have no edges, but a buffer cannot be empty. */
nsd_status nsd_csr_upload(const nsd_file *file, uint64_t bytes, nsd_device *device,
                          nsd_buffer **buffer)
{
    char *window = malloc(UPLOAD_BYTES);
    NSD_REQUIRE_MEMORY(window);
    nsd_status status = nsd_buffer_create(device, nsd_max(bytes, 1), buffer);
    if (status == NSD_OK && (status = upload(file, bytes, window, *buffer)) != NSD_OK) {
        nsd_buffer_destroy(*buffer);
        *buffer = NULL;
    }
    free(window);
    return status;
}

static inline nsd_status read_next_of(reader *from, size_t size, void *number)
{
    const uint64_t position = from->next * size;
    if (position % WINDOW_BYTES == 0)
        NSD_TRY(nsd_file_read(from->file, NSD_CSR_HEAD_BYTES + position,
                              nsd_min(WINDOW_BYTES, from->count * size - position), from->window));
    memcpy(number, from->window + position % WINDOW_BYTES, size);
    from->next++;
    return NSD_OK;
}

static nsd_status read_next(reader *from, uint64_t *number)
{
    return read_next_of(from, sizeof *number, number);
}

static nsd_status read_weight(const nsd_csr *csr, reader *from, float *weight)
{
    uint32_t word;
    NSD_TRY(read_next_of(from, sizeof word, &word));
    memcpy(weight, &word, sizeof word);
    if (csr->integer_weights)
        *weight = (float)word;
    NSD_REQUIRE(isfinite(*weight), NSD_BAD_DATA, "%s is damaged: weight %ju is no finite float",
                csr->weights.path, (uintmax_t)from->next - 1);
    return NSD_OK;
}

uint64_t nsd_digest_with(uint64_t digest, uint64_t number)
{
    return nsd_mix(digest ^ number);
}

uint64_t nsd_edge_imbalance(uint64_t from, uint64_t to, float weight)
{
    uint32_t bits;
    memcpy(&bits, &weight, sizeof bits);
    const uint64_t key = nsd_mix(bits);
    return nsd_mix(key + (from << 32 | to)) - nsd_mix(key + (to << 32 | from));
}

/* BaM's own converter writes a wrong count in the header, so the file's length is used. */
static nsd_status open_part(const char *stem, const char *suffix, nsd_file *file, uint64_t *words)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s%s", stem, suffix);
    NSD_TRY(nsd_file_open(path, false, 0, file));
    NSD_REQUIRE(file->bytes % sizeof(uint64_t) == 0 && file->bytes >= NSD_CSR_HEAD_BYTES,
                NSD_BAD_DATA, "%s is cut short: its %ju bytes are not a header and 64-bit numbers",
                path, (uintmax_t)file->bytes);
    *words = file->bytes / sizeof(uint64_t) - NSD_CSR_HEAD_WORDS;
    return NSD_OK;
}

static nsd_status check_offsets(nsd_csr *csr, uint64_t *digest)
{
    reader offsets = {.file = &csr->offsets, .count = csr->vertices + 1};
    uint64_t previous = 0, offset = 0;
    for (uint64_t index = 0; index <= csr->vertices; index++, previous = offset) {
        NSD_TRY(read_next(&offsets, &offset));
        NSD_REQUIRE(index > 0 ? offset >= previous : offset == 0, NSD_BAD_DATA,
                    "%s is damaged: its offsets do not rise from 0, at vertex %ju",
                    csr->offsets.path, (uintmax_t)index);
        if (previous == 0 && offset > 0)
            csr->first_with_edge = index - 1;
        *digest = nsd_digest_with(*digest, offset);
    }
    NSD_REQUIRE(offset == csr->target_count, NSD_BAD_DATA,
                "%s counts %ju targets and %s holds %ju: one is cut short or of another graph",
                csr->offsets.path, (uintmax_t)offset, csr->targets.path,
                (uintmax_t)csr->target_count);
    return NSD_OK;
}

static nsd_status open_ids(const char *stem, uint64_t digest, nsd_csr *csr)
{
    char path[PATH_MAX + 8];
    nsd_ids_head head;
    snprintf(path, sizeof path, "%s.ids", stem);
    if (access(path, F_OK) != 0)
        return NSD_OK;
    NSD_TRY(nsd_file_open(path, false, 0, &csr->ids));
    NSD_TRY(nsd_file_read(&csr->ids, 0, sizeof head, &head));
    NSD_REQUIRE(memcmp(head.magic, NSD_IDS_MAGIC, sizeof head.magic) == 0, NSD_BAD_DATA,
                "%s is not a file of vertex ids", path);
    NSD_REQUIRE(head.version == NSD_IDS_VERSION, NSD_BAD_DATA,
                "%s has version %u, and this program reads %d: import the graph again", path,
                head.version, NSD_IDS_VERSION);
    NSD_REQUIRE(head.vertices == csr->vertices && head.targets == csr->target_count &&
                    head.offsets_digest == digest &&
                    csr->ids.bytes == sizeof head + (head.listed ? head.vertices * 8 : 0),
                NSD_BAD_DATA, "%s is damaged or of another graph: import the graph again", path);
    csr->first_id = head.first_id;
    csr->ids_listed = head.listed;
    return NSD_OK;
}

nsd_status nsd_csr_open(const char *path, nsd_csr *csr)
{
    char stem[PATH_MAX];
    uint64_t offset_count, digest = 0;
    *csr = (nsd_csr){0};
    NSD_TRY(nsd_csr_stem(path, stem));
    NSD_TRY(open_part(stem, ".col", &csr->offsets, &offset_count));
    NSD_TRY(open_part(stem, ".dst", &csr->targets, &csr->target_count));
    NSD_REQUIRE(offset_count > 1 && offset_count - 1 <= NSD_MAX_VERTICES, NSD_BAD_DATA,
                "%s holds %ju offsets, and a graph has from 1 to %u vertices", csr->offsets.path,
                (uintmax_t)offset_count, NSD_MAX_VERTICES);
    csr->vertices = offset_count - 1;
    NSD_TRY(check_offsets(csr, &digest));
    return open_ids(stem, digest, csr);
}

/* BaM's programs keep either integers or floats there, and only the values tell which. */
nsd_status nsd_csr_open_weights(nsd_csr *csr)
{
    char stem[PATH_MAX], path[PATH_MAX + 8];
    NSD_TRY(nsd_csr_stem(csr->targets.path, stem));
    snprintf(path, sizeof path, "%s.val", stem);
    NSD_REQUIRE(access(path, F_OK) == 0, NSD_BAD_DATA,
                "%s has no weights, as there is no %s: import it with --weights", stem, path);
    NSD_TRY(nsd_file_open(path, false, 0, &csr->weights));
    NSD_REQUIRE(
        csr->weights.bytes == NSD_CSR_HEAD_BYTES + csr->target_count * sizeof(float), NSD_BAD_DATA,
        "%s is cut short or of another graph: it is not a header and %ju weights of 4 bytes", path,
        (uintmax_t)csr->target_count);
    reader weights = {.file = &csr->weights, .count = csr->target_count};
    uint32_t bits = 0;
    for (uint32_t word; weights.next < weights.count && bits < MAX_INTEGER_WEIGHT; bits |= word)
        NSD_TRY(read_next_of(&weights, sizeof word, &word));
    csr->integer_weights = bits > 0 && bits < MAX_INTEGER_WEIGHT;
    return NSD_OK;
}

void nsd_csr_close(nsd_csr *csr)
{
    nsd_file_close(&csr->weights);
    nsd_file_close(&csr->offsets);
    nsd_file_close(&csr->targets);
    nsd_file_close(&csr->ids);
}

nsd_status nsd_csr_for_each(const nsd_csr *csr, nsd_take_edge take, void *context,
                            const nsd_graph_options *options)
{
    reader offsets = {.file = &csr->offsets, .count = csr->vertices + 1};
    reader targets = {.file = &csr->targets, .count = csr->target_count};
    reader weights = {.file = &csr->weights, .count = csr->target_count};
    uint64_t end, target;
    float weight = 0;
    NSD_TRY(read_next(&offsets, &end));
    for (uint64_t vertex = 0; vertex < csr->vertices; vertex++) {
        if (vertex % VERTICES_PER_REPORT == 0)
            nsd_report_progress(options, "reading the graph",
                                (double)vertex / (double)csr->vertices);
        NSD_TRY(read_next(&offsets, &end));
        while (targets.next < nsd_min(end, targets.count)) {
            NSD_TRY(read_next(&targets, &target));
            NSD_REQUIRE(target < csr->vertices, NSD_BAD_DATA,
                        "%s is damaged: an edge leads to vertex %ju of %ju", csr->targets.path,
                        (uintmax_t)target, (uintmax_t)csr->vertices);
            if (csr->weights.path)
                NSD_TRY(read_weight(csr, &weights, &weight));
            NSD_TRY(take(context, vertex, target, weight));
        }
    }
    return NSD_OK;
}

nsd_status nsd_csr_id_of(const nsd_csr *csr, uint64_t vertex, uint64_t *id)
{
    *id = csr->first_id + vertex;
    if (!csr->ids_listed)
        return NSD_OK;
    return nsd_file_read(&csr->ids, sizeof(nsd_ids_head) + vertex * sizeof *id, sizeof *id, id);
}

nsd_status nsd_csr_vertex_of(const nsd_csr *csr, uint64_t id, uint64_t *vertex)
{
    uint64_t found, last;
    for (uint64_t low = 0, high = csr->vertices; low < high;) {
        *vertex = low + (high - low) / 2;
        NSD_TRY(nsd_csr_id_of(csr, *vertex, &found));
        if (found == id)
            return NSD_OK;
        if (found < id)
            low = *vertex + 1;
        else
            high = *vertex;
    }
    NSD_TRY(nsd_csr_id_of(csr, csr->vertices - 1, &last));
    return NSD_FAIL(NSD_BAD_ARGUMENT, "the graph has no vertex %ju: its ids are from %ju to %ju%s",
                    (uintmax_t)id, (uintmax_t)csr->first_id, (uintmax_t)last,
                    csr->ids_listed ? ", with gaps" : "");
}
