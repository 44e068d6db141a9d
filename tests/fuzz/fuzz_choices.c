/* The file of saved choices. Whatever it holds, a choice that is added to it is found again. */
#include "host/runtime/files.h"
#include "host/tune/choices.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char *const names[] = {"a", "lrr 8"};
static const nsd_tune_key tune_key = {.names = names, .count = 2};

static unsigned recalled(void)
{
    nsd_tune_entry entry;
    ENSURE(accepted(nsd_recall(&tune_key, &entry)));
    ENSURE(entry.candidate <= tune_key.count && entry.seconds >= 0);
    return entry.candidate;
}

/* No fuzzer would find a checksum, so the data also becomes a line with the right one and the key
 * of the file's last line. */
static void seal(const uint8_t *data, size_t size)
{
    const int crc_width = 9, key_width = 33;
    char *file, *text = as_text(data, size), *body, *line;
    size_t bytes;
    ENSURE(accepted(nsd_read_file(NSD_CHOICES_FILE, SIZE_MAX, &file, &bytes)));
    const char *key = (const char *)memrchr(file, '\n', bytes) + 1 + crc_width;
    ENSURE(asprintf(&body, "%.*s%s", key_width, key, text) > 0);
    ENSURE(asprintf(&line, "%08lx %s", crc32_z(0, (unsigned char *)body, strlen(body)), body) > 0);
    as_file(NSD_CHOICES_FILE, line, strlen(line));
    free(line);
    free(body);
    free(text);
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setenv("NEARSIDE_CACHE", ".", 1);
    as_file(NSD_CHOICES_FILE, data, size);
    recalled();
    nsd_remember(&tune_key, (nsd_tune_entry){1, 1e-6});
    ENSURE(recalled() == 1);
    seal(data, size);
    recalled();
    return 0;
}
