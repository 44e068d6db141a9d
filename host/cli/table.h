/* Aligned tables for a terminal. */
#ifndef NSD_CLI_TABLE_H
#define NSD_CLI_TABLE_H

#include "host/runtime/text.h"

#include <stdio.h>

/* Start from {0}. */
typedef struct {
    nsd_text text;
} cli_table;

/* Adds a row, whose cells are separated by tabs. A row's last cell does not widen its column. */
void table_row(cli_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the table and empties it. */
void table_print(cli_table *table, FILE *out);

#endif
