/* Threads, forks and a host that is short of something. Each case runs in a child process, and the
 * parent never starts OpenCL. */
#include "host/runtime/cache_folder.h"
#include "host/runtime/dispatch.h"
#include "tests/support/support.h"

#include <nearside/cache.h>
#include <nearside/kernel.h>
#include <nearside/partition.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char source[] = "__kernel void k(__global int *a) { *a = 1; }";

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, nsd_last_error()),  \
                    _exit(1)))
#define CHECK_FAILS(call, words) CHECK((call) != NSD_OK && strstr(nsd_last_error(), words))

/* The child's wait status. The alarm ends one that hangs. */
static int in_child(void (*work)(void), unsigned seconds)
{
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        alarm(seconds);
        work();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void assert_passes(void (*work)(void))
{
    const int status = in_child(work, 120);
    skip_unless(!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_SKIPPED,
                "this needs PoCL, or leave to mount a folder or to change the user");
    assert_int_equal(status, 0);
}

enum {
    THREADS = 9
};

static pthread_barrier_t start;

static void *count_open_or_wrap(void *number)
{
    const size_t kind = *(size_t *)number % 3;
    unsigned count;
    nsd_device *device = NULL, *wrapped = NULL;
    pthread_barrier_wait(&start);
    CHECK(kind == 0 ? nsd_device_count(&count) == NSD_OK && count > 0
                    : nsd_device_open(NULL, &device) == NSD_OK);
    if (kind == 2)
        CHECK(!nsd_device_wrap(nsd_device_context(device), nsd_device_queue(device), &wrapped));
    nsd_device_close(wrapped);
    nsd_device_close(device);
    return NULL;
}

static void start_together(void)
{
    pthread_t threads[THREADS];
    size_t numbers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, count_open_or_wrap, &numbers[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_may_make_the_first_call_together(void **state)
{
    (void)state;
    assert_passes(start_together);
}

static struct {
    nsd_device *device;
    nsd_buffer *buffer;
    cl_kernel kernel;
    nsd_cache *cache;
    nsd_array *array;
    test_path path;
} held;

static void use_what_was_inherited(void)
{
    nsd_device *other, *parts[1];
    nsd_buffer *buffer;
    cl_kernel kernel;
    unsigned number;
    CHECK_FAILS(nsd_device_open(NULL, &other), "forked");
    CHECK_FAILS(nsd_device_count(&number), "forked");
    CHECK_FAILS(
        nsd_device_wrap(nsd_device_context(held.device), nsd_device_queue(held.device), &other),
        "forked");
    CHECK_FAILS(nsd_buffer_read(held.buffer, 0, sizeof number, &number), "forked");
    CHECK_FAILS(nsd_buffer_create(held.device, 4, &buffer), "forked");
    CHECK_FAILS(nsd_buffer_create(held.device, 4 << 20, &buffer), "forked");
    CHECK_FAILS(nsd_kernel_build(held.device, source, NULL, "k", &kernel), "forked");
    CHECK_FAILS(nsd_kernel_launch(held.device, held.kernel, 1, 1), "forked");
    CHECK_FAILS(nsd_partition_equally(held.device, 1, parts), "forked");
    CHECK_FAILS(nsd_device_finish(held.device), "forked");
    CHECK_FAILS(nsd_array_close(held.array), "forked");
    nsd_cache_destroy(held.cache);
    nsd_buffer_destroy(held.buffer);
    nsd_device_close(held.device);
}

static void open_and_fork(void)
{
    int number = -1;
    CHECK(nsd_device_open(NULL, &held.device) == NSD_OK);
    CHECK(nsd_buffer_create(held.device, sizeof number, &held.buffer) == NSD_OK);
    CHECK(nsd_kernel_build(held.device, source, NULL, "k", &held.kernel) == NSD_OK);
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = 4096};
    CHECK(nsd_cache_create(held.device, NULL, &held.cache) == NSD_OK);
    CHECK(nsd_array_open(held.cache, held.path.chars, &fresh, &held.array) == NSD_OK);
    CHECK(in_child(use_what_was_inherited, 20) == 0);
    CHECK(nsd_buffer_read(held.buffer, 0, sizeof number, &number) == NSD_OK && number == 0);
}

static void a_forked_child_gets_errors_and_the_parent_goes_on(void **state)
{
    (void)state;
    held.path = scratch_path("array");
    assert_passes(open_and_fork);
}

static test_path home;

static void move_home(void)
{
    setenv("HOME", home.chars, 1);
    setenv("NEARSIDE_PORTABLE", "1", 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("NEARSIDE_CACHE");
    unsetenv("POCL_CACHE_DIR");
}

static void mount_home(unsigned long flags)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("none", home.chars, "tmpfs", flags, "size=256k") != 0)
        _exit(EXIT_SKIPPED);
    move_home();
}

/* Other drivers compile in memory. */
static nsd_device *open_pocl(void)
{
    nsd_device *device;
    if (nsd_device_open("pocl", &device) != NSD_OK)
        _exit(EXIT_SKIPPED);
    return device;
}

static void build_in_a_full_home(void)
{
    cl_kernel kernel;
    mount_home(0);
    nsd_device *device = open_pocl();
    CHECK(chdir(home.chars) == 0);
    FILE *ballast = fopen("ballast", "w");
    while (fputs(source, ballast) >= 0)
        continue;
    CHECK_FAILS(nsd_kernel_build(device, source, NULL, "k", &kernel), strerror(ENOSPC));
    CHECK(strstr(nsd_last_error(), home.chars));
    CHECK_FAILS(nsd_cache_check(), strerror(ENOSPC));
}

static void a_full_home_folder_is_named(void **state)
{
    (void)state;
    assert_passes(build_in_a_full_home);
}

static void build_with_few_descriptors(void)
{
    cl_kernel kernel;
    move_home();
    nsd_device *device = open_pocl();
    const int first_free = dup(0);
    close(first_free);
    for (rlim_t spare = 8; spare-- > 0;) {
        const rlim_t limit = (rlim_t)first_free + spare;
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}) == 0);
        CHECK_FAILS(nsd_kernel_build(device, source, NULL, "k", &kernel), "too many open files");
    }
}

static void open_without_descriptors(void)
{
    nsd_device *device;
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    CHECK_FAILS(nsd_device_open(NULL, &device), "too many open files");
}

static void too_few_descriptors_are_named(void **state)
{
    (void)state;
    assert_passes(open_without_descriptors);
    assert_passes(build_with_few_descriptors);
}

static void check_a_forbidden_folder(void)
{
    const uid_t nobody = 65534;
    move_home();
    CHECK(chdir(home.chars) == 0 && mkdir("forbidden", 0555) == 0);
    setenv("HOME", "forbidden", 1);
    if (geteuid() == 0 && setuid(nobody) != 0)
        _exit(EXIT_SKIPPED);
    CHECK_FAILS(nsd_cache_check(), strerror(EACCES));
}

static void check_a_read_only_mount(void)
{
    unsigned count;
    mount_home(MS_RDONLY);
    CHECK_FAILS(nsd_cache_check(), strerror(EROFS));
    /* PoCL then offers no device, which is an error only if there is no other. */
    CHECK(nsd_device_count(&count) == NSD_OK || strstr(nsd_last_error(), strerror(EROFS)));
}

static void a_read_only_cache_folder_is_not_called_missing(void **state)
{
    (void)state;
    assert_passes(check_a_forbidden_folder);
    assert_passes(check_a_read_only_mount);
}

/* As the CUDA toolkit's loader does. */
static cl_int split_drivers(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    (void)room, (void)platforms;
    char *drivers = getenv("OCL_ICD_FILENAMES");
    while (drivers)
        strsep(&drivers, ":");
    *count = 0;
    return CL_SUCCESS;
}

static void count_with_a_splitting_loader(void)
{
    static char variable[] = "OCL_ICD_FILENAMES=a.so:b.so:c.so";
    static const cl_icd_dispatch loader = {.clGetPlatformIDs = split_drivers};
    unsigned count;
    CHECK(putenv(variable) == 0);
    nsd_use_dispatch(&loader);
    CHECK_FAILS(nsd_device_count(&count), "no OpenCL platform");
    CHECK(strcmp(variable, "OCL_ICD_FILENAMES=a.so:b.so:c.so") == 0);
}

static void children_keep_the_whole_list_of_drivers(void **state)
{
    (void)state;
    assert_passes(count_with_a_splitting_loader);
}

int main(void)
{
    home = scratch_path("home");
    mkdir(home.chars, 0755);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_make_the_first_call_together),
        cmocka_unit_test(a_forked_child_gets_errors_and_the_parent_goes_on),
        cmocka_unit_test(children_keep_the_whole_list_of_drivers),
        cmocka_unit_test(a_full_home_folder_is_named),
        cmocka_unit_test(too_few_descriptors_are_named),
        cmocka_unit_test(a_read_only_cache_folder_is_not_called_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
