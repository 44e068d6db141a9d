/* How a ledger is laid out, and where `nearside run` finds it. A ledger is a header and then rows,
 * which are only ever appended, and counted in `bytes` once they are whole. */
#ifndef NSD_LAYER_LEDGER_FILE_H
#define NSD_LAYER_LEDGER_FILE_H

#include "host/layer/ledger.h"

#include <stdatomic.h>

/* Names the folder for the files. A process's part of the trace is its ledger's name and more. */
#define NSD_LEDGER_FOLDER_VARIABLE "NEARSIDE_RUN_FOLDER"
#define NSD_LEDGER_ENDING ".ledger"
#define NSD_LEDGER_TRACE_ENDING ".trace"

#define NSD_LEDGER_MAGIC UINT64_C(0x72656764656c736e) /* "nsledger" */

enum {
    NSD_LEDGER_VERSION = 1,
    NSD_LEDGER_MAX_BYTES = 16 << 20,
    NSD_LEDGER_MAX_COMMANDS = 4096, /* rows of kernels and transfers */
    NSD_LEDGER_MAX_NOTES = 100,
    NSD_LEDGER_SETTING_BYTES = 64
};

typedef enum {
    NSD_ROW_KERNEL,
    NSD_ROW_TRANSFER,
    NSD_ROW_FIGURE, /* its detail is the source, or the reason if the value is NaN */
    NSD_ROW_FACT,   /* its detail is the value */
    NSD_ROW_NOTE,
    NSD_ROW_KINDS
} nsd_row_kind;

struct nsd_ledger_row {
    uint32_t bytes; /* of the row with its text; a multiple of 8 */
    uint32_t kind;
    _Atomic uint64_t timed, sampled, skipped, untimed; /* each command is in one of these */
    _Atomic uint64_t timed_nanoseconds, sampled_nanoseconds, bytes_moved;
    double value;
    char setting[NSD_LEDGER_SETTING_BYTES];
    /* The name and the detail follow, each with a NUL. */
};

struct nsd_ledger {
    uint64_t magic;
    uint32_t version;
    _Atomic uint32_t bytes; /* of the header and the rows */
    int32_t process, rank;
    /* On the nsd_now() clock; 0 until then. The trace's times count from `first_queue`. */
    double loaded, first_queue, ended;
};

static inline const char *nsd_ledger_row_name(const nsd_ledger_row *row)
{
    return (const char *)(row + 1);
}

#endif
