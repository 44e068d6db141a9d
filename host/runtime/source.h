/* The kernel sources built into the library. */
#ifndef NSD_RUNTIME_SOURCE_H
#define NSD_RUNTIME_SOURCE_H

#include "host/runtime/text.h"

#include <nearside/status.h>

typedef struct {
    const char *name; /* below cl/: "runtime/vendor.clh" */
    const char *text;
} nsd_embedded_file;

/* Generated at build time; each ends with a NULL name. The second holds the benchmarks' kernels,
 * and exists only in the nearside program. */
extern const nsd_embedded_file nsd_embedded_files[];
extern const nsd_embedded_file nsd_program_files[] __attribute__((weak, visibility("hidden")));

/* Appends `source` with each `#include <nearside/NAME>` replaced by that embedded file. Sets
 * `*includes_others` if `source` itself includes anything else. */
nsd_status nsd_expand_source(const char *source, nsd_text *expanded, bool *includes_others);

#endif
