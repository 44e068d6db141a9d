/* Result files, through to the report. */
#include "bench/report/report.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *paths[] = {"a.json", "b.json"};
    const size_t count = 1 + size % 2;
    for (size_t i = 0; i < count; i++)
        as_file(paths[i], data, size);
    result_set set = {0};
    nsd_text page = {0}, rows = {0};
    if (accepted(results_load(&set, paths, count))) {
        write_page(&page, &set);
        write_csv(&rows, &set);
        ENSURE(!page.failed && !rows.failed && !strstr(page.chars, "<script"));
    }
    free(page.chars);
    free(rows.chars);
    results_release(&set);
    return 0;
}
