/* Energy and power limits, from a mock NVML and a mock /sys. */
#include "host/measure/meter.h"
#include "host/runtime/device.h"
#include "tests/measure/mock_nvml.h"
#include "tests/measure/mock_sysfs.h"
#include "tests/support/program.h"

#include <nearside/measure.h>

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define PACKAGE_0 "class/powercap/intel-rapl:0"
#define PACKAGE_1 "class/powercap/intel-rapl:1"
#define CORES_0 "class/powercap/intel-rapl:0:0"
#define HWMON "bus/pci/devices/0000:03:00.0/hwmon/hwmon4"

static const char second_uuid[] = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee";

static nsd_device *disguise(nsd_device *device, nsd_device_type type, const char *uuid,
                            const char *pci_address)
{
    device->info.type = type;
    snprintf(device->info.uuid, sizeof device->info.uuid, "%s", uuid);
    snprintf(device->info.pci_address, sizeof device->info.pci_address, "%s", pci_address);
    return device;
}

static double limit_of(const nsd_device *device)
{
    double watts = 0;
    assert_ok(nsd_device_power_limit(device, &watts));
    return watts;
}

static void gpus_are_matched_by_uuid_or_pci_address(void **state)
{
    mock_sysfs_begin("empty");
    assert_true(limit_of(disguise(*state, NSD_DEVICE_GPU, second_uuid, "0000:3b:00.0")) == 400);
    assert_true(limit_of(disguise(*state, NSD_DEVICE_GPU, "", "0000:5e:00.0")) == 400);
    assert_true(limit_of(disguise(*state, NSD_DEVICE_GPU, "0123", "0000:3b:00.0")) == 700);
    double watts;
    assert_fails(
        nsd_device_power_limit(disguise(*state, NSD_DEVICE_GPU, "0123", "0000:01:00.0"), &watts),
        NSD_UNSUPPORTED, "NVML has no GPU");
    assert_fails(nsd_device_power_limit(disguise(*state, NSD_DEVICE_GPU, "", ""), &watts),
                 NSD_UNSUPPORTED, "neither a UUID nor a PCI address");
}

static void a_region_waits_for_the_meter_to_step(void **state)
{
    nsd_device *device = disguise(*state, NSD_DEVICE_GPU, second_uuid, "");
    nsd_region *region;
    mock_nvml_gpu(1)->millijoules += 5000000;
    assert_ok(nsd_region_begin(device, NULL, &region));
    mock_nvml_gpu(0)->millijoules += 999000;
    mock_nvml_gpu(1)->millijoules += 321500;
    usleep(1010000);
    assert_ok(nsd_region_end(region));
    assert_near(nsd_region_find(region, "joules")->value, 321.5, 1e-9);
    assert_contains(nsd_region_find(region, "joules")->source, "NVML");
    nsd_region_destroy(region);
}

static void a_failing_meter_is_a_reason(void **state)
{
    nsd_region *region;
    mock_nvml_gpu(1)->failure = 3;
    assert_ok(nsd_region_begin(disguise(*state, NSD_DEVICE_GPU, second_uuid, ""), NULL, &region));
    assert_ok(nsd_region_end(region));
    mock_nvml_gpu(1)->failure = 0;
    assert_true(isnan(nsd_region_find(region, "joules")->value));
    assert_contains(nsd_region_find(region, "joules")->reason, "Not Supported");
    nsd_region_destroy(region);
}

static void rapl_sums_packages_and_undoes_a_wrap(void **state)
{
    const nsd_device *device = disguise(*state, NSD_DEVICE_CPU, second_uuid, "");
    mock_sysfs_begin("rapl");
    mock_rapl_zone(PACKAGE_0, "package-0");
    mock_rapl_zone(PACKAGE_1, "package-1");
    mock_rapl_zone(CORES_0, "core");
    mock_sysfs_write(PACKAGE_1, "energy_uj", "99990000000");
    assert_true(limit_of(device) == 250);

    nsd_meter meter;
    nsd_meter_reading before;
    double joules;
    assert_ok(nsd_meter_find(&device->info, &meter));
    assert_ok(nsd_meter_read(&meter, &before));
    assert_fails(nsd_meter_joules_since(&meter, &before, 2, &joules), NSD_UNSUPPORTED, "advance");
    mock_sysfs_write(PACKAGE_0, "energy_uj", "100000000");
    mock_sysfs_write(PACKAGE_1, "energy_uj", "40000000");
    mock_sysfs_write(CORES_0, "energy_uj", "70000000");
    assert_ok(nsd_meter_joules_since(&meter, &before, 2, &joules));
    assert_near(joules, 150, 1e-9);
    assert_fails(nsd_meter_joules_since(&meter, &before, 0.9, &joules), NSD_UNSUPPORTED, "1 s");
    assert_fails(nsd_meter_joules_since(&meter, &before, 1e3, &joules), NSD_UNSUPPORTED, "wrap");
    mock_sysfs_write(PACKAGE_0, "energy_uj", "garbage");
    assert_fails(nsd_meter_read(&meter, &before), NSD_UNSUPPORTED, "no number");
}

static void other_gpus_are_read_through_hwmon(void **state)
{
    const nsd_device *device = disguise(*state, NSD_DEVICE_GPU, "", "0000:03:00.0");
    mock_sysfs_begin("hwmon");
    mock_sysfs_write(HWMON, "power1_max", "190000000");
    assert_true(limit_of(device) == 190);
    mock_sysfs_write(HWMON, "power1_cap", "300000000");
    assert_true(limit_of(device) == 300);

    nsd_meter meter;
    nsd_meter_reading before;
    double joules;
    assert_ok(nsd_meter_find(&device->info, &meter));
    assert_fails(nsd_meter_read(&meter, &before), NSD_UNSUPPORTED, "energy1_input");
    mock_sysfs_write(HWMON, "energy1_input", "1000000");
    assert_ok(nsd_meter_read(&meter, &before));
    mock_sysfs_write(HWMON, "energy1_input", "8500000");
    assert_ok(nsd_meter_joules_since(&meter, &before, 1, &joules));
    assert_near(joules, 7.5, 1e-9);
}

static const json_t *context_on_the_cpu(void)
{
    const program_run *run = run_shell("$nearside devices --device cpu --json");
    skip_unless(run->status == 0, "there is no CPU device");
    return json_object_get(run->document, "context");
}

static void the_context_names_the_limit_or_why_not(void **state)
{
    (void)state;
    mock_sysfs_begin("context");
    const json_t *context = context_on_the_cpu();
    assert_true(json_is_null(json_object_get(context, "power_limit_watts")));
    assert_contains(text_at(context, "power_limit_watts_reason"), "RAPL");
    mock_rapl_zone(PACKAGE_0, "package-0");
    assert_true(number_at(context_on_the_cpu(), "power_limit_watts") == 125);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_are_matched_by_uuid_or_pci_address),
        cmocka_unit_test(a_region_waits_for_the_meter_to_step),
        cmocka_unit_test(a_failing_meter_is_a_reason),
        cmocka_unit_test(rapl_sums_packages_and_undoes_a_wrap),
        cmocka_unit_test(other_gpus_are_read_through_hwmon),
        cmocka_unit_test(the_context_names_the_limit_or_why_not),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
