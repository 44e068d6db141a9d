/* Wraps the library's system calls, and passes them on unless one of these is set. */
#ifndef NSD_TESTS_MOCK_DISK_H
#define NSD_TESTS_MOCK_DISK_H

#include <stdatomic.h>

typedef struct {
    atomic_bool refuses_io_uring, refuses_direct;
    atomic_int read_error, write_error, sync_error; /* for errno; not seen through io_uring */
    atomic_long bad_offset;                         /* reads fail only if they cover it */
    atomic_bool short_io;                           /* every other call is interrupted or short */
    /* For errno: O_DIRECT opens, and then reads or writes that are not of whole 64 KiB fail. */
    atomic_int direct_read_error, direct_write_error;
    atomic_int writes_since_sync;
} disk_behaviour;

extern disk_behaviour mock_disk;

#endif
