#include "tests/graph/plain_graph.h"

#include "host/runtime/files.h"

#include <stdio.h>
#include <string.h>

static void put(const test_path *path, const char *mode, const void *bytes, size_t count)
{
    FILE *file = fopen(path->chars, mode);
    assert_that(file, "cannot open %s", path->chars);
    const size_t written = fwrite(bytes, 1, count, file);
    assert_that(fclose(file) == 0 && written == count, "cannot write %s", path->chars);
}

test_path write_bytes(const char *name, const void *bytes, size_t count)
{
    const test_path path = scratch_path(name);
    put(&path, "wb", bytes, count);
    return path;
}

test_path write_text(const char *name, const char *text)
{
    return write_bytes(name, text, strlen(text));
}

test_path write_numbers(const char *name, uint64_t stated, const uint64_t *numbers, size_t count)
{
    const uint64_t head[] = {stated, 0};
    const test_path path = write_bytes(name, head, sizeof head);
    put(&path, "ab", numbers, count * sizeof *numbers);
    return path;
}

uint64_t *read_words(const char *name, size_t *count)
{
    char *bytes;
    assert_ok(nsd_read_file(scratch_path(name).chars, 1 << 30, &bytes, count));
    *count /= sizeof(uint64_t);
    return (uint64_t *)bytes;
}
