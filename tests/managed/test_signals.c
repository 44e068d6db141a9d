/* Faults that are not managed memory's, and the system's limit on mappings. What should crash runs
 * in a process of its own: this program, given the name of a case. */
#include "host/runtime/system.h"
#include "tests/managed/managed.h"
#include "tests/support/program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *this_program;
static struct sigaction found_installed;
static volatile sig_atomic_t calls;

static volatile char *forbidden_page(void)
{
    return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static volatile char *unmapped_page(void)
{
    volatile char *page = forbidden_page();
    munmap((void *)page, 1);
    return page;
}

static void repair(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    calls++;
    mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

static void pass_back(int number, siginfo_t *info, void *context)
{
    calls++;
    found_installed.sa_sigaction(number, info, context);
}

static void install(void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &found_installed);
}

static void misbehave(const char *how, test_array *array)
{
    void (*in_data)(void);
    memcpy(&in_data, &array->start, sizeof in_data);
    if (strcmp(how, "unmapped") == 0)
        *unmapped_page() = 1;
    if (strcmp(how, "forbidden") == 0)
        *forbidden_page() = 1;
    if (strcmp(how, "jump") == 0)
        in_data();
    if (strcmp(how, "freed") == 0) {
        free_array(array);
        array->words[0] = 1;
    }
}

/* Prints how often handlers of its own ran: after managed faults, and after a foreign one. */
static int run_case(const char *name)
{
    const bool chained = strcmp(name, "chained") == 0;
    nsd_device *device;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    assert_ok(nsd_device_open(NULL, &device));
    if (chained)
        install(repair);
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.separate_copies = true;
    options.paged_only = strcmp(name, "freed") == 0;
    test_array array = make_array_with(device, 4, options);
    array.words[0] = 1;
    if (chained)
        install(pass_back);
    test_array later = make_array_with(device, 4, options);
    later.words[0] = 1;
    printf("%d ", calls);
    fflush(stdout);
    misbehave(chained ? "forbidden" : name, &array);
    printf("%d", calls);
    fflush(stdout);
    _exit(EXIT_SUCCESS); /* a leak checker would read the protected pages */
}

static void a_wild_access_still_crashes(void **state)
{
    (void)state;
    static const char *const cases[] = {"unmapped", "forbidden", "jump", "freed"};
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const program_run *run = run_shell("'%s' %s; echo $?", this_program, cases[i]);
        assert_that(strcmp(run->out, "0 139\n") == 0, "%s: %s%s", cases[i], run->out, run->err);
    }
}

static void foreign_faults_reach_the_handlers_that_were_there(void **state)
{
    (void)state;
    assert_string_equal(run_shell("'%s' chained", this_program)->out, "0 2");
}

static size_t count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_that(maps, "cannot read the process's mappings");
    size_t lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

/* Every other page of 4 GiB would take 65536 mappings, where the usual limit is 65530. */
static void scattered_access_stays_within_the_limit_on_mappings(void **state)
{
    const size_t pages = 65536, stride = 20011;
    skip_unless(nsd_host_bytes_available() >= (uint64_t)5 << 30, "the host has under 5 GiB free");
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.separate_copies = true;
    test_array a = make_array_with(*state, pages, options);
    const size_t before = count_mappings();
    for (size_t i = 0; i < pages / 2; i++) {
        const size_t page = 2 * (i * stride % (pages / 2));
        *page_of(&a, page) = (uint32_t)page + 1;
        if (i % 4096 == 4095)
            assert_in_range(count_mappings(), 0, before + 17000);
    }
    assert_true(gained(&a, NSD_MANAGED_HOST_FAULTS) > 8000);
    for (size_t page = 0; page < pages; page += 2)
        assert_int_equal(*page_of(&a, page), page + 1);
    if (nsd_managed_get_info(a.start)->kind != NSD_PAGED_ONLY)
        assert_int_equal(sum_on_device(a.device, page_of(&a, pages - 4), 4 * a.page_words),
                         (pages - 3) + (pages - 1));
    free_array(&a);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return run_case(argv[1]);
    this_program = argv[0];
    /* The children come first: some loaders cut the list of drivers in the environment short. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wild_access_still_crashes),
        cmocka_unit_test(foreign_faults_reach_the_handlers_that_were_there),
        cmocka_unit_test_setup_teardown(scattered_access_stays_within_the_limit_on_mappings,
                                        open_test_device, close_test_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
