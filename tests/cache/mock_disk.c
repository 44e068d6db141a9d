#include "tests/cache/mock_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

disk_behaviour mock_disk;

/* The linker's --wrap sends calls of NAME to __wrap_NAME, and those of __real_NAME to NAME. */
#define WRAP(result, name, parameters)                                                             \
    result real_##name parameters __asm__("__real_" #name);                                        \
    result mock_##name parameters __asm__("__wrap_" #name);                                        \
    result mock_##name parameters

static int fail_with(int code)
{
    errno = code;
    return -1;
}

/* How many bytes a call may move, or 0 if it is interrupted. */
static size_t allowed(size_t bytes)
{
    static _Thread_local unsigned calls;
    if (!mock_disk.short_io)
        return bytes;
    return calls++ % 2 ? 0 : bytes < 1000 ? bytes : 1000;
}

/* As Lustre does on a client with 64 KiB pages. */
static bool is_unaligned_direct(int file, size_t bytes, off_t offset)
{
    return fcntl(file, F_GETFL) & O_DIRECT && (bytes | (size_t)offset) % (64 << 10) != 0;
}

WRAP(int, io_uring_queue_init, (unsigned entries, void *ring, unsigned flags))
{
    return mock_disk.refuses_io_uring ? -EPERM : real_io_uring_queue_init(entries, ring, flags);
}

WRAP(int, open64, (const char *path, int flags, mode_t mode))
{
    if (flags & O_DIRECT && mock_disk.refuses_direct)
        return fail_with(EINVAL);
    return real_open64(path, flags, mode);
}

WRAP(ssize_t, pread64, (int file, void *to, size_t bytes, off_t offset))
{
    if (mock_disk.direct_read_error && is_unaligned_direct(file, bytes, offset))
        return fail_with(mock_disk.direct_read_error);
    if (mock_disk.read_error && (size_t)(mock_disk.bad_offset - offset) < bytes)
        return fail_with(mock_disk.read_error);
    bytes = allowed(bytes);
    return bytes ? real_pread64(file, to, bytes, offset) : fail_with(EINTR);
}

WRAP(ssize_t, pwrite64, (int file, const void *from, size_t bytes, off_t offset))
{
    if (mock_disk.direct_write_error && is_unaligned_direct(file, bytes, offset))
        return fail_with(mock_disk.direct_write_error);
    if (mock_disk.write_error)
        return fail_with(mock_disk.write_error);
    mock_disk.writes_since_sync++;
    bytes = allowed(bytes);
    return bytes ? real_pwrite64(file, from, bytes, offset) : fail_with(EINTR);
}

WRAP(int, fdatasync, (int file))
{
    if (mock_disk.sync_error)
        return fail_with(mock_disk.sync_error);
    mock_disk.writes_since_sync = 0;
    return real_fdatasync(file);
}
