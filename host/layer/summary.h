/* The ledgers of one or more processes, merged, and the table that shows them. */
#ifndef NSD_LAYER_SUMMARY_H
#define NSD_LAYER_SUMMARY_H

#include "host/layer/ledger_file.h"

typedef struct {
    int process, rank;
    double loaded, first_queue, ended;                /* as in the ledger */
    const char *program, *device, *driver, *platform; /* empty where unknown */
    void *copy;                                       /* of the ledger, which holds the strings */
} nsd_summary_process;

typedef struct {
    nsd_row_kind kind;
    const char *name;
    const char *detail; /* a command's setting, or a figure's source or reason */
    uint64_t count, bytes;
    uint64_t estimated, untimed; /* of the count: those whose time is from samples, or unknown */
    double value;   /* a figure, or the seconds of all but the untimed commands; else NaN */
    size_t process; /* the index of one that has the row */
    size_t order;
} nsd_summary_row;

/* Start from {0}. */
typedef struct {
    nsd_summary_process *processes;
    nsd_summary_row *rows;
    size_t process_count, row_count;
    double device_seconds; /* the sum over all commands */
    double seconds;        /* from the first queue to the last exit; NaN if one is unknown */
} nsd_summary;

/* Copies the `bytes` of a ledger, and checks every one. NSD_BAD_DATA adds nothing. */
nsd_status nsd_summary_add(nsd_summary *summary, const void *ledger, size_t bytes);

/* Call once, after the last ledger. Joins the rows of one name, and sorts them by kind: commands
 * with the longest first, and the others as they came. */
void nsd_summary_merge(nsd_summary *summary);

/* Prints to standard error in one write, so that the tables of several ranks do not mix. */
void nsd_summary_print(const nsd_summary *summary);

void nsd_summary_free(nsd_summary *summary);

#endif
