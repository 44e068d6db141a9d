/* Headers of .npy files, as numpy and other writers make them, and damaged ones. */
#include "host/runtime/files.h"
#include "tests/support/support.h"

#include <nearside/cache.h>

#include <string.h>

enum {
    DATA_BYTES = 240
};

#define HEADER(descr, order, shape)                                                                \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }\n"

static nsd_status open_bytes(nsd_cache *cache, const void *bytes, size_t count, nsd_array **array)
{
    const test_path path = scratch_path("table.npy");
    assert_ok(nsd_write_file(path.chars, bytes, count));
    return nsd_array_open_npy(cache, path.chars, NULL, array);
}

static nsd_status open_header(nsd_cache *cache, char version, const char *header, nsd_array **array)
{
    char bytes[1024] = "\x93NUMPY";
    const size_t first = version == 1 ? 10 : 12, length = strlen(header);
    bytes[6] = version;
    bytes[8] = (char)length;
    memcpy(bytes + first, header, length + 1);
    return open_bytes(cache, bytes, first + length + DATA_BYTES, array);
}

/* The sizes are those that numpy gives for each dtype. */
static void headers_are_understood(void **state)
{
    static const struct {
        const char *header, *descr;
        uint64_t bytes, row_bytes;
        unsigned dimensions;
        nsd_element_type type;
        bool fortran_order;
    } cases[] = {
        {HEADER("'<f4'", "False", "(6, 10)"), "<f4", 240, 40, 2, NSD_FLOAT32, false},
        {HEADER("'<f2'", "False", "(2L, 3L, 4L)"), "<f2", 48, 24, 3, NSD_FLOAT16, false},
        {HEADER("'|u1'", "True", "(7, 1)"), "|u1", 7, 1, 2, NSD_INT8, false},
        {HEADER("'<c16'", "True", "(3, 5)"), "<c16", 240, 80, 2, NSD_FLOAT64, true},
        {HEADER("'>i4'", "False", "(5,)"), ">i4", 20, 4, 1, NSD_OTHER_TYPE, false},
        {HEADER("'<U3'", "False", "(0, 2)"), "<U3", 0, 24, 2, NSD_OTHER_TYPE, false},
        {HEADER("'<M8[ns]'", "False", "()"), "<M8[ns]", 8, 0, 0, NSD_OTHER_TYPE, false},
        {"{\"shape\":(3,2),\"fortran_order\":False,\"descr\":\"<i8\"}", "<i8", 48, 16, 2, NSD_INT64,
         false},
#define FIELDS "[(('a ]', 'i\\'d'), '<i8'), ('', '|V4'), ('p', [('x', '<f4', (2, 3))], (2,))]"
        {HEADER(FIELDS, "False", "(4,)"), FIELDS, 240, 60, 1, NSD_OTHER_TYPE, false},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const char version = (char)(1 + i % 3);
        nsd_array *array;
        assert_ok(open_header(*state, version, cases[i].header, &array));
        const nsd_array_info *info = nsd_array_get_info(array);
        assert_string_equal(info->descr, cases[i].descr);
        assert_int_equal(info->offset, strlen(cases[i].header) + (version == 1 ? 10 : 12));
        assert_that(info->bytes == cases[i].bytes && info->row_bytes == cases[i].row_bytes &&
                        info->dimensions == cases[i].dimensions && info->type == cases[i].type &&
                        info->fortran_order == cases[i].fortran_order,
                    "%s was misread", cases[i].header);
        assert_ok(nsd_array_close(array));
    }
}

static void damaged_and_foreign_files_are_refused(void **state)
{
    static const struct {
        const char *header, *words;
    } cases[] = {
        {HEADER("'<f4'", "False", "(61,)"), "cut short"},
        {HEADER("'<f4'", "False", "(4611686018427387904, 4)"), "cut short"},
        {HEADER("'<f4'", "False", "(-1,)"), "damaged"},
        {HEADER("'<f4'", "False", "(2 3)"), "damaged"},
        {HEADER("'<f4'", "maybe", "(2,)"), "damaged"},
        {HEADER("'float32'", "False", "(2,)"), "damaged"},
        {"{'descr': '<f4', 'shape': (2,)}", "damaged"},
        {"{'descr': '<f4", "damaged"},
    };
    nsd_array *array;
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_fails(open_header(*state, 1, cases[i].header, &array), NSD_BAD_DATA, cases[i].words);
    assert_fails(open_header(*state, 1, HEADER("'|O'", "False", "(2,)"), &array), NSD_UNSUPPORTED,
                 "pickled");
    assert_fails(open_header(*state, 4, "{}", &array), NSD_UNSUPPORTED, "version 4");
    assert_fails(open_bytes(*state, "PK\3\4", 4, &array), NSD_BAD_DATA, ".npz");
    assert_fails(open_bytes(*state, "", 0, &array), NSD_BAD_DATA, "not a .npy file");
    assert_fails(open_bytes(*state, "\x93NUMPY\1\0\x76\0{", 11, &array), NSD_BAD_DATA, "cut short");
}

static void rows_are_refused_in_fortran_order(void **state)
{
    nsd_array *array;
    float row[10];
    assert_ok(open_header(*state, 1, HEADER("'<f4'", "True", "(6, 10)"), &array));
    assert_fails(nsd_array_gather(array, &(uint64_t){0}, 1, NULL, row), NSD_UNSUPPORTED, "Fortran");
    assert_ok(nsd_array_close(array));
}

static int set_up(void **state)
{
    const nsd_cache_options small = {.size = sizeof small, .bytes = 1 << 16};
    open_test_device(state);
    nsd_device *device = *state;
    const nsd_status status = nsd_cache_create(device, &small, (nsd_cache **)state);
    nsd_device_close(device);
    return status != NSD_OK;
}

static int tear_down(void **state)
{
    nsd_cache_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(headers_are_understood),
                                       cmocka_unit_test(damaged_and_foreign_files_are_refused),
                                       cmocka_unit_test(rows_are_refused_in_fortran_order)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
