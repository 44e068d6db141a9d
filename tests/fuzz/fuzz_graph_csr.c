/* A CSR graph: two bytes give the lengths of its .col and .dst files, and the rest is its .ids. */
#include "host/runtime/system.h"
#include "io/graph/csr.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static nsd_status check_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    const nsd_csr *csr = context;
    ENSURE(from < csr->vertices && to < csr->vertices && weight == 0);
    return NSD_OK;
}

static void use(nsd_csr *csr)
{
    uint64_t id, vertex;
    accepted(nsd_csr_for_each(csr, check_edge, csr, NULL));
    ENSURE(csr->first_with_edge < csr->vertices);
    if (accepted(nsd_csr_id_of(csr, csr->first_with_edge, &id)) &&
        accepted(nsd_csr_vertex_of(csr, id, &vertex)))
        ENSURE(vertex < csr->vertices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const size_t targets = nsd_min(2 + data[0], size), ids = nsd_min(targets + data[1], size);
    as_file("a.bel.col", data + 2, targets - 2);
    as_file("a.bel.dst", data + targets, ids - targets);
    as_file("a.bel.ids", data + ids, size - ids);
    if (ids == size)
        remove("a.bel.ids");
    nsd_csr csr;
    if (accepted(nsd_csr_open("a.bel", &csr)))
        use(&csr);
    nsd_csr_close(&csr);
    return 0;
}
