#include "io/gauge/input.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static nsd_status cannot_read(void)
{
    return NSD_FAIL(NSD_IO_ERROR, "cannot read it: %s", strerror(errno));
}

nsd_status nsd_input_open(const char *path, nsd_gauge_file *file)
{
    /* Without O_NONBLOCK, opening a pipe waits for its writer. */
    file->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat about;
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return cannot_read();
    NSD_REQUIRE(!S_ISDIR(about.st_mode), NSD_IO_ERROR, "it is a folder: name a gauge file in it");
    NSD_REQUIRE(S_ISREG(about.st_mode), NSD_IO_ERROR,
                "it is a pipe or a device, which cannot be read in parts: save it as a regular "
                "file first");
    NSD_REQUIRE(about.st_size > 0, NSD_BAD_DATA, "the file is empty: copy it again");
    file->bytes = (uint64_t)about.st_size;
    return fcntl(file->descriptor, F_SETFL, 0) == 0 ? NSD_OK : cannot_read();
}

nsd_status nsd_input_require(const nsd_gauge_file *file, uint64_t bytes)
{
    NSD_REQUIRE(bytes <= file->bytes, NSD_BAD_DATA,
                "the file is cut short (truncated): it has %ju bytes and needs at least %ju; copy "
                "it again",
                (uintmax_t)file->bytes, (uintmax_t)bytes);
    return NSD_OK;
}

nsd_status nsd_input_read(const nsd_gauge_file *file, uint64_t offset, void *data, size_t bytes)
{
    NSD_TRY(nsd_input_require(file, offset + bytes));
    const ssize_t got = nsd_read_at(file->descriptor, offset, data, bytes);
    if (got < 0)
        return cannot_read();
    NSD_REQUIRE((size_t)got == bytes, NSD_BAD_DATA,
                "the file was cut short while it was read: wait for its writer to finish");
    return NSD_OK;
}

bool nsd_input_ends_at(const nsd_gauge_file *file, uint64_t offset)
{
    unsigned char rest[1 << 14];
    const uint64_t bytes = offset < file->bytes ? file->bytes - offset : 0;
    if (bytes > sizeof rest || (bytes && nsd_input_read(file, offset, rest, bytes) != NSD_OK))
        return false;
    for (size_t i = 0; i < bytes; i++)
        if (rest[i] != 0 && !isspace(rest[i]))
            return false;
    return true;
}

static bool is_whole_value(const char *text, const char *end)
{
    return end != text && (*end == '\0' || *end == '<' || isspace((unsigned char)*end));
}

unsigned nsd_stated_count(const char *text)
{
    if (!text)
        return 0;
    char *end = NULL;
    const long long count = strtoll(text, &end, 10);
    if (!is_whole_value(text, end) || count < 0)
        return 0;
    return count < UINT_MAX ? (unsigned)count : UINT_MAX;
}

double nsd_stated_figure(const char *text)
{
    if (!text)
        return NAN;
    char *end = NULL;
    const double figure = strtod(text, &end);
    return is_whole_value(text, end) && figure != 0 ? figure : NAN;
}

uint32_t nsd_stated_sum(const char *text)
{
    if (!text)
        return UINT32_MAX;
    char *end = NULL;
    const unsigned long long sum = strtoull(text, &end, 16);
    return is_whole_value(text, end) ? (uint32_t)sum : UINT32_MAX;
}
