/* Huge claims are refused at once, within 1 GiB of memory and 1 MiB of disk. */
#include "tests/gauge/plain_files.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

/* Sanitizers reserve terabytes of addresses. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEMORY_CAP ""
#else
#define MEMORY_CAP "ulimit -v 1048576; "
#endif
#define CAPPED MEMORY_CAP "ulimit -t 5; ulimit -f 2048; $nearside "

static nsd_text small_file(const char *kind)
{
    plain_field field = plain_random((const unsigned[4]){2, 2, 2, 2}, 1);
    const nsd_text file = plain_file(&field, kind_named(kind));
    free(field.links);
    return file;
}

static void assert_gauge_refused(nsd_text file, const char *words)
{
    assert_refused(run_shell(CAPPED "gauge '%s'", store(&file).chars), 1, words);
    free(file.chars);
}

static nsd_text huge_nersc_file(void)
{
    nsd_text file = small_file("nersc 32 two rows");
    replace_in(&file, "_1 = 2", "_1 = 65536");
    replace_in(&file, "_2 = 2", "_2 = 16384");
    return file;
}

static void gauge_headers_are_held_against_the_file(void **state)
{
    (void)state;
    assert_gauge_refused(huge_nersc_file(), "cut short");

    nsd_text file = small_file("ildg 64");
    memset(file.chars + find_in(&file, "ildg-binary-data") - 6, 0x7f, 1);
    assert_gauge_refused(file, "cut short");

    /* Both have four little-endian extents. */
    static const char *const binary[] = {"openqcd", "milc 32 little"};
    for (size_t i = 0; i < NSD_COUNT_OF(binary); i++) {
        file = small_file(binary[i]);
        for (size_t axis = 0; axis < 4; axis++)
            file.chars[4 * (i + axis) + 1] = 3;
        assert_gauge_refused(file, "cut short");
    }
}

/* A file with a hole can be as long as it claims. */
static void a_field_beyond_the_memory_is_named(void **state)
{
    (void)state;
    const size_t site_bytes = 4 * 12 * sizeof(float), sites = (size_t)65536 * 16384 * 2 * 2;
    nsd_text file = huge_nersc_file();
    const test_path path = store(&file);
    const size_t bytes = file.length + (sites - 16) * site_bytes;
    free(file.chars);
    assert_int_equal(run_shell("truncate -s %zu '%s'", bytes, path.chars)->status, 0);
    assert_refused(run_shell(CAPPED "gauge '%s'", path.chars), 1, "of host memory");
    assert_refused(run_shell(CAPPED "gauge random --lattice 512^4"), 1, "of host memory");
}

static void assert_matrix_refused(const char *sizes, const char *words)
{
    const test_path path = scratch_path("a.mtx");
    assert_refused(run_shell("printf '%s\\n1 2\\n' >'%s'; " CAPPED "graph import '%s' '%s'", sizes,
                             path.chars, path.chars, scratch_path("a").chars),
                   1, words);
}

static void graph_headers_are_held_against_the_file(void **state)
{
    (void)state;
    assert_matrix_refused("9000000000 9000000000 1", "vertices");
    assert_matrix_refused("2000000000 2000000000 1", "rows for each entry");
    assert_matrix_refused("2000000000 2000000000 90000000000", "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gauge_headers_are_held_against_the_file),
        cmocka_unit_test(a_field_beyond_the_memory_is_named),
        cmocka_unit_test(graph_headers_are_held_against_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
