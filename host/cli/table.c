#include "host/cli/table.h"

#include "host/cli/progress.h"
#include "host/runtime/system.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_COLUMNS = 16,
    MAX_ROW_BYTES = 2048
};

void table_row(cli_table *table, const char *format, ...)
{
    char row[MAX_ROW_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row, sizeof row, format, arguments);
    va_end(arguments);
    for (char *c = row; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\t')
            *c = '?';
    nsd_text_printf(&table->text, "%s\n", row);
}

static size_t next_column(size_t column, char separator)
{
    return separator == '\t' ? nsd_min(column + 1, MAX_COLUMNS - 1) : 0;
}

static void measure_columns(const char *cell, size_t widths[MAX_COLUMNS])
{
    for (size_t column = 0; *cell;) {
        const size_t length = strcspn(cell, "\t\n");
        if (cell[length] == '\t')
            widths[column] = nsd_max(widths[column], length);
        column = next_column(column, cell[length]);
        cell += length + 1;
    }
}

void table_print(cli_table *table, FILE *out)
{
    const char *cell = table->text.chars ? table->text.chars : "";
    size_t widths[MAX_COLUMNS] = {0};
    measure_columns(cell, widths);
    cli_progress_end();
    for (size_t column = 0; *cell;) {
        const size_t length = strcspn(cell, "\t\n");
        if (cell[length] == '\t')
            fprintf(out, "%-*.*s  ", (int)widths[column], (int)length, cell);
        else
            fprintf(out, "%.*s\n", (int)length, cell);
        column = next_column(column, cell[length]);
        cell += length + 1;
    }
    free(table->text.chars);
    *table = (cli_table){0};
}
