/* The expansion of a kernel's includes. */
#include "host/runtime/source.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *source = as_text(data, size);
    nsd_text expanded = {0};
    bool includes_others;
    if (accepted(nsd_expand_source(source, &expanded, &includes_others)))
        ENSURE(!strstr(expanded.chars, "\n#include <nearside/"));
    free(expanded.chars);
    free(source);
    return 0;
}
