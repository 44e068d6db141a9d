/* What the user asks of the layer: by NEARSIDE_RUN_* variables, which the flags of `nearside run`
 * set for the program. */
#ifndef NSD_LAYER_SETTINGS_H
#define NSD_LAYER_SETTINGS_H

#include <nearside/status.h>

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned part, parts; /* `part` counts from 0; `parts` is 0 without a partition */
    uint64_t memory;      /* 0 without a budget */
    bool adaptive;
    char counters[2048];  /* empty for the default ones */
    char trace[PATH_MAX]; /* an absolute path, or empty */
} nsd_layer_settings;

typedef struct {
    const char *flag; /* without the dashes */
    const char *variable;
    nsd_status (*read)(const char *text, nsd_layer_settings *settings);
} nsd_layer_option;

/* Ends with a NULL flag. */
extern const nsd_layer_option nsd_layer_options[];

/* Reads the variables. One that is empty counts as not set. A failure names the variable. */
nsd_status nsd_layer_settings_load(void);

/* What was loaded; the defaults before that. */
const nsd_layer_settings *nsd_layer_settings_get(void);

/* Call once, as the layer is loaded. Reads and checks the settings, and opens the ledger. After a
 * failure, whose cause it prints, the program must get no device: it would run without its limits.
 * It is in totals.c. */
nsd_status nsd_layer_begin(void);

/* The rank that an MPI launcher or Slurm gave this process, or -1. */
int nsd_layer_rank(void);

/* The file of one rank: `path` for rank 0 and without ranks, else "name.rank3.json". */
nsd_status nsd_layer_path_of_rank(const char *path, int rank, char own[PATH_MAX]);

#endif
