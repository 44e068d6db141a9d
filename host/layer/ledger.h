/* The results of one process. Under `nearside run` they are a mapped file, which outlives a crash;
 * otherwise they are plain memory. Any thread may call. A forked child starts a ledger of its own,
 * and what it adds to its parent's rows is dropped. */
#ifndef NSD_LAYER_LEDGER_H
#define NSD_LAYER_LEDGER_H

#include <nearside/measure.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct nsd_ledger_row nsd_ledger_row;

/* Never NULL. Names beyond the first 4096 share one row for kernels and one for transfers. It takes
 * a lock and searches a tree, so keep the row. */
nsd_ledger_row *nsd_ledger_row_for(const char *name, bool is_kernel);

/* Counts one command. `nanoseconds` counts only if it was `timed`. */
void nsd_ledger_add(nsd_ledger_row *row, bool timed, int64_t nanoseconds, uint64_t bytes);

/* Counts a command that sampling left untimed, and a timed one that also stands for those. Without
 * a sample, the commands of nsd_ledger_add() stand for them. */
void nsd_ledger_skip(nsd_ledger_row *row, uint64_t bytes);
void nsd_ledger_add_sample(nsd_ledger_row *row, int64_t nanoseconds, uint64_t bytes);

/* Up to 63 bytes, such as "8x16". The latest counts. */
void nsd_ledger_set_setting(nsd_ledger_row *row, const char *setting);

/* A sentence for under the table. The first 100 different ones are kept, each once. */
void nsd_ledger_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For totals.c. */

typedef struct nsd_ledger nsd_ledger;

/* This process's ledger, which the first call opens. */
nsd_ledger *nsd_ledger_get(void);

/* The ledger's file, or NULL if no command will read it. */
const char *nsd_ledger_path(void);

/* A fact about the process, such as its "device". */
void nsd_ledger_set_fact(const char *name, const char *value);
void nsd_ledger_set_figure(const nsd_figure *figure);

#endif
