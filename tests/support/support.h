/* What every test shares. Tests run on the default device, which NEARSIDE_DEVICE can choose. */
#ifndef NSD_TESTS_SUPPORT_H
#define NSD_TESTS_SUPPORT_H

#include "host/runtime/error.h"

#include <nearside/ranks.h>

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The exit status that ctest shows as skipped. */
enum {
    EXIT_SKIPPED = 77
};

/* Ends the test as failed. Unlike cmocka's own, it is declared not to return. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define assert_that(condition, ...)                                                                \
    ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

#define assert_ok(call) assert_that((call) == NSD_OK, "%s: %s", #call, nsd_last_error())

/* The call fails with `expected`, and its message holds `words`. */
#define assert_fails(call, expected, words) check_failure(call, expected, words, __FILE__, __LINE__)
void check_failure(nsd_status status, nsd_status expected, const char *words, const char *file,
                   int line);

/* Both fail on NaN. */
#define assert_below(value, limit) check_below(value, limit, #value, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    check_below(__builtin_fabs((value) - (expected)), tolerance, #value " - " #expected, __FILE__, \
                __LINE__)
void check_below(double value, double limit, const char *what, const char *file, int line);

#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)
void check_contains(const char *text, const char *words, const char *file, int line);

/* Unless the condition holds, prints the reason and ends the test as skipped. */
#define skip_unless(condition, reason) ((condition) ? (void)0 : skip_at(__FILE__, __LINE__, reason))
_Noreturn void skip_at(const char *file, int line, const char *reason);

/* Whether the default device has double precision. A test that needs none runs without it too, in
 * the widest precision that there is. */
bool has_fp64(void);
#define widest_precision() (has_fp64() ? NSD_DOUBLE : NSD_SINGLE)
#define skip_without_fp64() skip_unless(has_fp64(), "the device has no double precision")

/* For a test of resident memory, which would count ThreadSanitizer's own. */
static inline void skip_under_thread_sanitizer(void)
{
#ifdef __SANITIZE_THREAD__
    skip_unless(false, "ThreadSanitizer's memory would count");
#endif
}

/* Group fixtures that keep the default device in `*state`. */
int open_test_device(void **state);
int close_test_device(void **state);

typedef struct {
    char chars[PATH_MAX];
} test_path;

/* `name` in a folder of this process's own, which is removed when it ends. */
test_path scratch_path(const char *name);

/* `name` ("gauge/EXPECTED.tsv") under NEARSIDE_SAMPLES. */
test_path sample_path(const char *name);

/* For main(): ends the process as skipped where NEARSIDE_SAMPLES is unset. */
void require_samples(void);

#endif
