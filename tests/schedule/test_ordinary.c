/* Unmodified kernels cover each item once, under every shape that the tuner tries. */
#include "host/runtime/commands.h"
#include "tests/support/support.h"

#include <nearside/schedule.h>

enum {
    ITEMS = 300007,
    BEYOND = 2048,
    LAUNCHES = 80
};

static const char source[] =
    "__kernel void unguarded(__global uint *visits, uint items) { visits[get_global_id(0)]++; }\n"
    "__kernel void striding(__global uint *visits, uint items) {\n"
    "    for (size_t i = get_global_id(0); i < items; i += get_global_size(0)) visits[i]++;\n"
    "}\n";

static void assert_covers(nsd_device *device, const char *name, bool strides)
{
    static cl_uint visits[ITEMS + BEYOND];
    const nsd_tuned_options options = {sizeof options, .strides = strides, .retune = true};
    const cl_uint items = ITEMS;
    nsd_tuned *tuned;
    nsd_buffer *buffer;
    assert_ok(nsd_tuned_create(device, source, name, &options, &tuned));
    assert_ok(nsd_buffer_create(device, sizeof visits, &buffer));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(nsd_tuned_kernel(tuned), NSD_ARG(memory), NSD_ARG(items)));
    assert_ok(nsd_tuned_launch(tuned, 0));
    cl_uint launches = 0;
    for (; !nsd_tuned_choice(tuned) && launches < LAUNCHES; launches++)
        assert_ok(nsd_tuned_launch(tuned, ITEMS));
    assert_in_range(launches, 5, LAUNCHES - 1);
    assert_ok(nsd_buffer_read(buffer, 0, sizeof visits, visits));
    for (size_t i = 0; i < NSD_COUNT_OF(visits); i++)
        assert_int_equal(visits[i], i < ITEMS ? launches : 0);
    nsd_tuned_destroy(tuned);
    nsd_buffer_destroy(buffer);
}

static void a_kernel_with_an_item_each_needs_no_guard(void **state)
{
    assert_covers(*state, "unguarded", false);
}

static void a_striding_kernel_covers_its_items(void **state)
{
    assert_covers(*state, "striding", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_with_an_item_each_needs_no_guard),
        cmocka_unit_test(a_striding_kernel_covers_its_items),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
