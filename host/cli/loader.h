/* Sets up the environment in which a program's OpenCL loader loads the layer. Nothing here calls
 * OpenCL before the program has ended, since loaders cut their variables short as they read them.
 */
#ifndef NSD_CLI_LOADER_H
#define NSD_CLI_LOADER_H

#include "host/cli/program_file.h"
#include "host/runtime/error.h"

typedef struct {
    program_file program;
    char layer[PATH_MAX];
    char usual[PATH_MAX];      /* the loader that the program would get; empty if unknown */
    bool lacks_layers;         /* that one does */
    char substitute[PATH_MAX]; /* the one that it gets instead, or empty */
} loader_setup;

/* `folder` is empty, and must last as long as the program. */
nsd_status loader_prepare(const char *program, const char *folder, loader_setup *setup);

/* For a program that has ended without the layer: the reason, as far as it can be told. */
void loader_explain(const loader_setup *setup, char reason[NSD_MESSAGE_BYTES]);

/* loader_drivers.c */

/* Makes ocl-icd load the drivers that Khronos's loader would, in the same order. */
nsd_status loader_keep_drivers(const program_file *program, const char *folder);

#endif
