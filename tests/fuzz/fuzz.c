#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void broken(const char *promise)
{
    fprintf(stderr, "not true: %s\n", promise);
    abort();
}

bool accepted(nsd_status status)
{
    ENSURE(status == NSD_OK || *nsd_last_error());
    nsd_set_error("%s", "");
    return status == NSD_OK;
}

const char *as_file(const char *name, const void *data, size_t size)
{
    /* Some file systems flush a file that is emptied and written again. */
    remove(name);
    FILE *file = fopen(name, "wb");
    ENSURE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return name;
}

char *as_text(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    ENSURE(text);
    return text;
}
