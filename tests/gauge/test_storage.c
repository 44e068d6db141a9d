/* Saving on ranks, over a file system that this program watches and spoils: it defines pwrite64()
 * and fsync() in place of the C library's. */
#include "partition/comm/comm.h"
#include "tests/gauge/plain_field.h"

#include <nearside/mpi.h>
#include <nearside/propagator.h>

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static nsd_comm *world;
static nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 2, 2, 2}};

static struct {
    bool watching;
    unsigned writes, unlocked_writes, folder_syncs;
    unsigned damaged_write; /* counts from 1 */
} storage;

/* The rule of Linux's nfs_can_extend_write(): a lock on less than the whole file. */
static bool holds_range_lock(int descriptor)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/self/fdinfo/%d", descriptor);
    FILE *about = fopen(line, "r");
    bool locked = false;
    while (about && fgets(line, sizeof line, about))
        locked |= strncmp(line, "lock:", strlen("lock:")) == 0 && !strstr(line, " 0 EOF");
    if (about)
        fclose(about);
    return locked;
}

/* A damaged write reports success, and stores a wrong last byte. */
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    const ssize_t written = syscall(SYS_pwrite64, fd, buf, n, offset);
    if (!storage.watching || written <= 0)
        return written;
    storage.unlocked_writes += !holds_range_lock(fd);
    const char wrong = (char)~((const char *)buf)[written - 1];
    if (++storage.writes == storage.damaged_write)
        syscall(SYS_pwrite64, fd, &wrong, 1, offset + written - 1);
    return written;
}

int fsync(int fd)
{
    struct stat about;
    storage.folder_syncs += fstat(fd, &about) == 0 && S_ISDIR(about.st_mode);
    return (int)syscall(SYS_fsync, fd);
}

static nsd_status save_gauge(const char *path)
{
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_create_random(&lattice, 1, &gauge));
    const nsd_status status = nsd_gauge_save(gauge, path, NULL);
    nsd_gauge_destroy(gauge);
    return status;
}

static nsd_status save_pair(const char *path, unsigned spin)
{
    static const double field[4 * 2 * 2 * 2 * 24] = {1};
    nsd_propagator_file *file;
    NSD_TRY(nsd_propagator_create(path, &lattice, NULL, &file));
    assert_ok(nsd_propagator_append(file, spin, 0, field, field, NSD_ORDER_QDP, NSD_DOUBLE));
    const nsd_status status = nsd_propagator_commit(file);
    nsd_propagator_destroy(file);
    return status;
}

static nsd_status save_first_pair(const char *path)
{
    return save_pair(path, 0);
}

/* Its file is copied into order. */
static nsd_status save_second_pair(const char *path)
{
    return save_pair(path, 1);
}

static nsd_status (*const savers[])(const char *path) = {save_gauge, save_first_pair,
                                                         save_second_pair};

static test_path shared_path(const char *name)
{
    test_path path = scratch_path(name);
    assert_ok(nsd_comm_broadcast(world, 0, &path, sizeof path));
    return path;
}

static struct stat status_of(const char *path)
{
    struct stat about = {0};
    assert_int_equal(stat(path, &about), 0);
    assert_ok(nsd_comm_agree(world, NSD_OK));
    return about;
}

static nsd_status save_watched(size_t saver, const char *path, unsigned damaged_write)
{
    memset(&storage, 0, sizeof storage);
    storage.damaged_write = damaged_write;
    storage.watching = true;
    const nsd_status status = savers[saver](path);
    storage.watching = false;
    return status;
}

static void ranks_write_under_locks_and_the_folder_is_synced(void **state)
{
    (void)state;
    for (size_t saver = 0; saver < 2; saver++) {
        assert_ok(save_watched(saver, shared_path("locked").chars, 0));
        assert_true(storage.writes > 0);
        assert_true(nsd_comm_size(world) == 1 || storage.unlocked_writes == 0);
        assert_int_equal(storage.folder_syncs, nsd_comm_rank(world) == 0);
    }
}

static void any_damaged_write_leaves_the_older_file(void **state)
{
    (void)state;
    const test_path path = shared_path("kept");
    for (size_t saver = 0; saver < NSD_COUNT_OF(savers); saver++) {
        assert_ok(save_watched(saver, path.chars, 0));
        const unsigned own_writes = storage.writes;
        const ino_t older = status_of(path.chars).st_ino;
        for (unsigned rank = 0; rank < nsd_comm_size(world); rank++) {
            unsigned writes = own_writes;
            assert_ok(nsd_comm_broadcast(world, rank, &writes, sizeof writes));
            for (unsigned damaged = 1; damaged <= writes; damaged++) {
                assert_fails(
                    save_watched(saver, path.chars, rank == nsd_comm_rank(world) ? damaged : 0),
                    NSD_IO_ERROR, "reads back differently");
                assert_int_equal(status_of(path.chars).st_ino, older);
            }
        }
    }
}

/* Root then obeys a file's mode, as its owner. */
static void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
}

static void a_read_only_file_is_replaced_and_stays_read_only(void **state)
{
    (void)state;
    const test_path path = shared_path("read-only");
    drop_capabilities();
    assert_ok(save_gauge(path.chars));
    assert_int_equal(chmod(path.chars, 0400), 0);
    for (size_t saver = 0; saver < NSD_COUNT_OF(savers); saver++) {
        const ino_t older = status_of(path.chars).st_ino;
        assert_ok(savers[saver](path.chars));
        assert_int_not_equal(status_of(path.chars).st_ino, older);
        assert_int_equal(status_of(path.chars).st_mode & 0777, 0400);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_write_under_locks_and_the_folder_is_synced),
        cmocka_unit_test(any_damaged_write_leaves_the_older_file),
        cmocka_unit_test(a_read_only_file_is_replaced_and_stays_read_only),
    };
    /* A rank that went on to its next test would leave the others waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &world));
    lattice.comm = world;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nsd_comm_destroy(world);
    MPI_Finalize();
    return failures;
}
