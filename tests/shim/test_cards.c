/* AMD's and Intel's cards, as the shim plays their drivers. */
#include "host/runtime/capabilities.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/rank_placement.h"
#include "partition/tasks.h"
#include "tests/measure/mock_sysfs.h"
#include "tests/shim/jobs.h"
#include "tests/shim/shim.h"

#include <nearside/managed.h>
#include <nearside/measure.h>
#include <nearside/partition.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nsd_device *open_played(shim_limits played)
{
    nsd_device *device;
    shim_play(played);
    assert_ok(nsd_device_open("gpu", &device));
    return device;
}

static nsd_device *open_card(shim_card card)
{
    return open_played((shim_limits){.card = card});
}

static nsd_device_list best_of(shim_card first, shim_card second)
{
    nsd_device_list found;
    shim_play((shim_limits){.card = first, .second_card = second});
    assert_ok(nsd_find_devices("", &found));
    return found;
}

static void the_default_is_the_stronger_card(void **state)
{
    (void)state;
    static const struct {
        shim_card stronger, weaker;
        const char *name;
    } pairs[] = {{SHIM_H100, SHIM_A770, "H100"},
                 {SHIM_H100, SHIM_MAX1550, "H100"},
                 {SHIM_MI210, SHIM_A770, "MI210"},
                 {SHIM_RX6800, SHIM_IRIS_XE, "RX 6800"}};
    for (size_t i = 0; i < NSD_COUNT_OF(pairs); i++) {
        nsd_device_info info;
        assert_ok(nsd_query_capabilities(*best_of(pairs[i].stronger, pairs[i].weaker).ids, &info));
        assert_contains(info.name, pairs[i].name);
        assert_ok(nsd_query_capabilities(*best_of(pairs[i].weaker, pairs[i].stronger).ids, &info));
        assert_contains(info.name, pairs[i].name);
    }
}

/* The figures are the makers': units, times threads or waves on each, times their width. */
static void resident_work_items_are_the_hardwares(void **state)
{
    (void)state;
    static const size_t items[] = {[SHIM_MI210] = 104 * 32 * 64,
                                   [SHIM_RX6800] = 60 * 32 * 32,
                                   [SHIM_A770] = 512 * 8 * 16,
                                   [SHIM_MAX1550] = 1024 * 8 * 32,
                                   [SHIM_IRIS_XE] = 96 * 7 * 16};
    for (shim_card card = SHIM_MI210; card <= SHIM_IRIS_XE; card++) {
        nsd_device *device = open_card(card);
        assert_int_equal(256 * nsd_resident_groups(device, 256), items[card]);
        nsd_device_close(device);
    }
}

static bool is_watched(shim_limits played)
{
    nsd_device_list found;
    nsd_device_info info;
    shim_play(played);
    assert_ok(nsd_find_devices("", &found));
    assert_ok(nsd_query_capabilities(*found.ids, &info));
    return nsd_query_traits(*found.ids, &info).max_launch_seconds > 0;
}

static void cards_that_may_have_a_watchdog_are_known(void **state)
{
    (void)state;
    assert_true(is_watched((shim_limits){.card = SHIM_H100, .display = true}));
    assert_true(is_watched((shim_limits){.card = SHIM_RX6800}));
    assert_true(is_watched((shim_limits){.card = SHIM_MAX1550}));
    assert_false(is_watched((shim_limits){.card = SHIM_H100}));
    assert_false(is_watched((shim_limits){.card = SHIM_MI210}));
}

static nsd_device_info info_of(shim_card card)
{
    nsd_device *device = open_card(card);
    const nsd_device_info info = device->info;
    nsd_device_close(device);
    return info;
}

static void amd_cards_have_a_name_and_an_address(void **state)
{
    (void)state;
    mock_sysfs_begin("domains");
    assert_string_equal(info_of(SHIM_RX6800).name, "AMD Radeon RX 6800 (gfx1030)");
    assert_string_equal(info_of(SHIM_RX6800).pci_address, "0000:43:00.0");
    mock_sysfs_write("bus/pci/drivers/amdgpu/0000:44:00.0", "vendor", "0x1002");
    mock_sysfs_write("bus/pci/drivers/amdgpu/0002:43:00.0", "vendor", "0x1002");
    assert_string_equal(info_of(SHIM_MI210).pci_address, "0002:43:00.0");
    mock_sysfs_write("bus/pci/drivers/amdgpu/0003:43:00.0", "vendor", "0x1002");
    assert_string_equal(info_of(SHIM_MI210).pci_address, "");
}

#define HWMON "bus/pci/devices/0000:43:00.0/hwmon/hwmon2"

/* A rename, so that the sampler never meets an empty file. */
static void set_power(const char *name, const char *microwatts)
{
    char from[2 * PATH_MAX], to[2 * PATH_MAX];
    mock_sysfs_write(HWMON, "draft", microwatts);
    snprintf(from, sizeof from, "%s/" HWMON "/draft", nsd_sysfs_root());
    snprintf(to, sizeof to, "%s/" HWMON "/%s", nsd_sysfs_root(), name);
    assert_int_equal(rename(from, to), 0);
}

/* Both ends of the region see 100 W, so only samples in between can find more. */
static void amd_energy_is_the_integral_of_hwmons_power(void **state)
{
    (void)state;
    nsd_region *region, *broken;
    mock_sysfs_begin("power");
    nsd_device *device = open_card(SHIM_MI210);
    set_power("power1_average", "100000000");
    assert_ok(nsd_region_begin(device, NULL, &region));
    set_power("power1_input", "100000000");
    assert_ok(nsd_region_begin(device, NULL, &broken));
    set_power("power1_input", "garbage");
    set_power("power1_average", "300000000");
    usleep(1010000);
    set_power("power1_average", "100000000");
    set_power("power1_input", "100000000");
    assert_ok(nsd_region_end(region));
    assert_ok(nsd_region_end(broken));
    const double joules = nsd_region_find(region, "joules")->value;
    assert_below(200, joules);
    assert_below(joules, 330 * nsd_region_find(region, "seconds")->value);
    assert_contains(nsd_region_find(region, "joules")->source, "0000:43:00.0");
    assert_true(isnan(nsd_region_find(broken, "joules")->value));
    assert_contains(nsd_region_find(broken, "joules")->reason, "power1_input");
    nsd_region_destroy(region);
    nsd_region_destroy(broken);
    nsd_device_close(device);
}

/* hwloc reads a made-up machine, on which only the second card is attached to a package that the
 * process may use. */
static void ranks_find_the_amd_card_near_them(void **state)
{
    (void)state;
#define NODE "nodeset='0x1' complete_nodeset='0x1'"
    char machine[] =
        "<topology version='2.0'>\n"
        "<object type='Machine' cpuset='0x3' complete_cpuset='0x3' allowed_cpuset='0x1' " NODE ">\n"
        "<object type='NUMANode' os_index='0' cpuset='0x3' complete_cpuset='0x3' " NODE "/>\n"
        "<object type='Package' os_index='0' cpuset='0x1' complete_cpuset='0x1' " NODE ">\n"
        "<object type='PU' os_index='0' cpuset='0x1' complete_cpuset='0x1' " NODE "/>\n"
        "<object type='PCIDev' pci_busid='0000:c3:00.0'/></object>\n"
        "<object type='Package' os_index='1' cpuset='0x2' complete_cpuset='0x2' " NODE ">\n"
        "<object type='PU' os_index='1' cpuset='0x2' complete_cpuset='0x2' " NODE "/>\n"
        "<object type='PCIDev' pci_busid='0000:43:00.0'/></object>\n"
        "</object></topology>";
    for (char *quote; (quote = strchr(machine, '\''));)
        *quote = '"';
    mock_sysfs_begin("machine");
    mock_sysfs_write(".", "machine.xml", machine);
    const nsd_device_list cards = best_of(SHIM_MI210, SHIM_MI210);
    assert_int_equal(cards.count, 2);
    unsetenv("HWLOC_COMPONENTS"); /* which would hide the file */
    setenv("HWLOC_XMLFILE", scratch_path("machine/machine.xml").chars, 1);
    const uint64_t near = nsd_find_near_devices(&cards);
    unsetenv("HWLOC_XMLFILE");
    assert_int_equal(near, 0x2);
}

/* The host and a kernel count in turn, in the first word of every other page. */
static void assert_managed_memory_works(shim_card card, nsd_managed_kind kind)
{
    enum {
        GROUPS = 4,
        STRIDE = 32768,
        ROUNDS = 3
    };
    static const char source[] = "__kernel void count(__global uint *words) {"
                                 "    words[get_global_id(0) * 32768] += 10;"
                                 "}";
    nsd_device *device = open_card(card);
    cl_uint *words;
    cl_kernel kernel;
    assert_ok(nsd_managed_alloc(device, GROUPS * STRIDE * sizeof *words, NULL, (void **)&words));
    assert_int_equal(nsd_managed_get_info(words)->kind, kind);
    assert_ok(nsd_kernel_build(device, source, NULL, "count", &kernel));
    assert_ok(nsd_managed_set_arg(kernel, 0, words));
    for (int round = 0; round < ROUNDS; round++) {
        words[STRIDE]++;
        assert_ok(nsd_managed_launch(device, kernel, GROUPS, 1, NULL, 0));
        assert_ok(nsd_device_finish(device));
    }
    for (size_t i = 0; i < GROUPS * STRIDE; i++)
        assert_int_equal(words[i], i % STRIDE ? 0 : ROUNDS * (10 + (i == STRIDE)));
    nsd_release_kernel(kernel);
    assert_ok(nsd_managed_free(words));
    nsd_device_close(device);
    assert_null(shim_unbalanced());
}

static void ordinary_kernels_get_managed_memory(void **state)
{
    (void)state;
    assert_managed_memory_works(SHIM_H100, NSD_SEPARATE_COPIES);
    assert_managed_memory_works(SHIM_RX6800, NSD_SEPARATE_COPIES);
    assert_managed_memory_works(SHIM_MAX1550, NSD_SEPARATE_COPIES);
    assert_managed_memory_works(SHIM_IRIS_XE, NSD_SHARED_MEMORY);
}

static void a_driver_that_copies_with_the_cpu_is_refused(void **state)
{
    (void)state;
    nsd_device *device = open_played((shim_limits){.card = SHIM_RX6800, .one_svm_copy = true});
    assert_fails(share_a_pointer(device), NSD_UNSUPPORTED, "failed the self-test");
    nsd_device_close(device);
}

static void intels_tiles_have_their_own_contexts(void **state)
{
    (void)state;
    nsd_device *device = open_card(SHIM_MAX1550), *tiles[2];
    unsigned count;
    void *memory;
    assert_ok(nsd_partition_by_affinity(device, 2, tiles, &count));
    assert_true(count == 2 && tiles[1]->info.compute_units == 512);
    assert_ptr_not_equal(tiles[1]->context, device->context);
    assert_ok(share_a_pointer(tiles[1]));
    assert_ok(run_tasks_on_partitions(tiles[1]));
    assert_ok(nsd_managed_alloc(device, 1, NULL, &memory));
    assert_fails(nsd_managed_prefetch(tiles[0], memory, 1, NSD_DEVICE), NSD_BAD_ARGUMENT,
                 "allocate it for the partition");
    assert_ok(nsd_managed_free(memory));
    nsd_device_close(tiles[0]);
    nsd_device_close(tiles[1]);
    nsd_device_close(device);
    assert_null(shim_unbalanced());
}

static void a_kernel_without_tasks_is_refused_on_intel(void **state)
{
    (void)state;
    nsd_device *device = open_card(SHIM_A770);
    cl_kernel kernel;
    const cl_uint4 too_large = {{0}};
    /* The path makes it new to the cache: a driver need not describe a binary's parameters. */
    char source[PATH_MAX + 64];
    snprintf(source, sizeof source, "__kernel void k(__global uint *x, uint n) {} // %s\n",
             scratch_path("k").chars);
    assert_ok(nsd_kernel_build(device, source, NULL, "k", &kernel));
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof too_large, &too_large), CL_SUCCESS);
    assert_fails(nsd_tasks_launch(device, kernel, 1, 1), NSD_BAD_ARGUMENT,
                 "must end with NSD_TASKS");
    nsd_release_kernel(kernel);
    nsd_device_close(device);
}

static nsd_status require_fine_svm(nsd_device *device)
{
    return device->info.fine_svm && device->info.sub_devices ? NSD_OK : NSD_UNSUPPORTED;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_stronger_card),
        cmocka_unit_test(resident_work_items_are_the_hardwares),
        cmocka_unit_test(cards_that_may_have_a_watchdog_are_known),
        cmocka_unit_test(amd_cards_have_a_name_and_an_address),
        cmocka_unit_test(amd_energy_is_the_integral_of_hwmons_power),
        cmocka_unit_test(ranks_find_the_amd_card_near_them),
        cmocka_unit_test(ordinary_kernels_get_managed_memory),
        cmocka_unit_test(a_driver_that_copies_with_the_cpu_is_refused),
        cmocka_unit_test(intels_tiles_have_their_own_contexts),
        cmocka_unit_test(a_kernel_without_tasks_is_refused_on_intel),
    };
    require_cpu_device();
    if (run_on_fresh_device(require_fine_svm) != NSD_OK) {
        puts("skipped: the cards are played on a CPU with sub-devices and fine-grained SVM");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
