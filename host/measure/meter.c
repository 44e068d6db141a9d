#include "host/measure/meter.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "host/runtime/traits.h"

#include <nearside/measure.h>

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nsd_status read_attribute(const char *folder, const char *name, char **text)
{
    char path[PATH_MAX];
    size_t bytes;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return nsd_read_file(path, 4096, text, &bytes) == NSD_OK ? NSD_OK : NSD_UNSUPPORTED;
}

static nsd_status read_number(const char *folder, const char *name, uint64_t *number)
{
    char *text, *end;
    NSD_TRY(read_attribute(folder, name, &text));
    *number = strtoull(text, &end, 10);
    const bool found = end != text;
    free(text);
    NSD_REQUIRE(found, NSD_UNSUPPORTED, "%s/%s holds no number", folder, name);
    return NSD_OK;
}

/* RAPL's other zones are parts of a package, or the whole machine. */
static bool is_package(const char *folder)
{
    char *name = NULL;
    const bool package =
        read_attribute(folder, "name", &name) == NSD_OK && strncmp(name, "package", 7) == 0;
    free(name);
    return package;
}

static bool find_zones(nsd_meter *meter, const char *pattern)
{
    char whole_pattern[PATH_MAX];
    snprintf(whole_pattern, sizeof whole_pattern, "%s/%s", nsd_sysfs_root(), pattern);
    glob_t found;
    if (glob(whole_pattern, 0, NULL, &found) != 0)
        return false;
    bool fits = true;
    for (size_t i = 0; i < found.gl_pathc && fits; i++) {
        const char *folder = found.gl_pathv[i];
        if (meter->rapl && !is_package(folder))
            continue;
        fits = meter->zones < NSD_MAX_ZONES && strlen(folder) < sizeof *meter->folders;
        if (fits)
            memcpy(meter->folders[meter->zones++], folder, strlen(folder) + 1);
    }
    globfree(&found);
    return fits && meter->zones > 0;
}

/* amdgpu keeps no total. It shows the power, under a name that depends on the chip. */
static const char *find_power_to_sample(const char *folder)
{
    uint64_t value;
    if (read_number(folder, "energy1_input", &value) == NSD_OK)
        return NULL;
    if (read_number(folder, "power1_input", &value) == NSD_OK)
        return "power1_input";
    return read_number(folder, "power1_average", &value) == NSD_OK ? "power1_average" : NULL;
}

static nsd_status find_gpu_meter(const nsd_device_info *info, nsd_meter *meter)
{
    const char *identity = *info->pci_address ? info->pci_address : info->uuid;
    NSD_REQUIRE(*identity, NSD_UNSUPPORTED,
                "the driver tells neither a UUID nor a PCI address to find the meter by");
    char pattern[64];
    snprintf(pattern, sizeof pattern, "bus/pci/devices/%s/hwmon/hwmon*", info->pci_address);
    const bool by_nvml = nsd_nvml_find(info, &meter->gpu) == NSD_OK;
    NSD_REQUIRE(by_nvml || (*info->pci_address && find_zones(meter, pattern)), NSD_UNSUPPORTED,
                "the device has no hwmon meter, and %s", nsd_last_error());
    meter->zones = 1;
    meter->power = by_nvml ? NULL : find_power_to_sample(*meter->folders);
    snprintf(meter->source, sizeof meter->source, "%s, the whole device %s",
             by_nvml        ? "NVML"
             : meter->power ? "hwmon's power, sampled"
                            : "hwmon",
             identity);
    return NSD_OK;
}

nsd_status nsd_meter_find(const nsd_device_info *info, nsd_meter *meter)
{
    *meter = (nsd_meter){.rapl = nsd_traits_for(info, 0).on_host};
    if (!meter->rapl)
        return find_gpu_meter(info, meter);
    NSD_REQUIRE(find_zones(meter, "class/powercap/intel-rapl:*"), NSD_UNSUPPORTED,
                "this machine has no RAPL meter in /sys/class/powercap");
    strcpy(meter->source, "RAPL, all CPU packages");
    return NSD_OK;
}

nsd_status nsd_meter_start(nsd_meter *meter)
{
    if (!meter->power)
        return NSD_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", *meter->folders, meter->power);
    return nsd_sampler_start(path, &meter->sampler);
}

void nsd_meter_stop(nsd_meter *meter)
{
    nsd_sampler_destroy(meter->sampler);
    meter->sampler = NULL;
}

nsd_status nsd_meter_read(const nsd_meter *meter, nsd_meter_reading *reading)
{
    *reading = (nsd_meter_reading){0};
    if (meter->gpu)
        return nsd_nvml_microjoules(meter->gpu, reading->microjoules);
    if (meter->power)
        return meter->sampler ? nsd_sampler_microjoules(meter->sampler, reading->microjoules)
                              : NSD_OK;
    for (unsigned zone = 0; zone < meter->zones; zone++)
        NSD_TRY(read_number(meter->folders[zone], meter->rapl ? "energy_uj" : "energy1_input",
                            &reading->microjoules[zone]));
    return NSD_OK;
}

nsd_status nsd_meter_read_current(const nsd_meter *meter, nsd_meter_reading *reading)
{
    const double longest_step_seconds = 0.15;
    NSD_TRY(nsd_meter_read(meter, reading));
    const uint64_t stale = *reading->microjoules;
    const double deadline = nsd_now() + longest_step_seconds;
    while (meter->gpu && *reading->microjoules == stale && nsd_now() < deadline) {
        usleep(1000);
        NSD_TRY(nsd_meter_read(meter, reading));
    }
    return NSD_OK;
}

/* RAPL's total wraps within minutes. One wrap can be undone, so long as two are impossible. */
static nsd_status undo_wrap(const char *folder, double seconds, uint64_t before, uint64_t *after)
{
    const double max_package_watts = 600;
    uint64_t range;
    NSD_TRY(read_number(folder, "max_energy_range_uj", &range));
    const double safe_seconds = 1e-6 * (double)range / max_package_watts;
    NSD_REQUIRE(seconds < safe_seconds, NSD_UNSUPPORTED,
                "RAPL's total may wrap unseen in a region of over %.0f s", safe_seconds);
    *after += *after < before ? range : 0;
    return NSD_OK;
}

nsd_status nsd_meter_joules_since(const nsd_meter *meter, const nsd_meter_reading *before,
                                  double seconds, double *joules)
{
    NSD_REQUIRE(seconds >= NSD_MIN_ENERGY_SECONDS, NSD_UNSUPPORTED,
                "energy needs a region of %g s or more", NSD_MIN_ENERGY_SECONDS);
    nsd_meter_reading now;
    NSD_TRY(nsd_meter_read_current(meter, &now));
    *joules = 0;
    for (unsigned zone = 0; zone < meter->zones; zone++) {
        const uint64_t earlier = before->microjoules[zone];
        if (meter->rapl)
            NSD_TRY(undo_wrap(meter->folders[zone], seconds, earlier, &now.microjoules[zone]));
        NSD_REQUIRE(now.microjoules[zone] > earlier, NSD_UNSUPPORTED,
                    "the meter did not advance (%s)", meter->source);
        *joules += (double)(now.microjoules[zone] - earlier) / 1e6;
    }
    return NSD_OK;
}

/* In hwmon, AMD's driver calls the limit a cap and Intel's a maximum. */
static nsd_status read_zone_limit(const nsd_meter *meter, unsigned zone, uint64_t *microwatts)
{
    const char *folder = meter->folders[zone];
    if (meter->rapl)
        return read_number(folder, "constraint_0_power_limit_uw", microwatts);
    if (read_number(folder, "power1_cap", microwatts) == NSD_OK)
        return NSD_OK;
    return read_number(folder, "power1_max", microwatts);
}

nsd_status nsd_device_power_limit(const nsd_device *device, double *watts)
{
    NSD_REQUIRE_GIVEN(device && watts);
    nsd_meter meter;
    NSD_TRY(nsd_meter_find(nsd_device_get_info(device), &meter));
    if (meter.gpu)
        return nsd_nvml_power_limit(meter.gpu, watts);
    uint64_t total = 0;
    for (unsigned zone = 0; zone < meter.zones; zone++) {
        uint64_t microwatts;
        NSD_TRY(read_zone_limit(&meter, zone, &microwatts));
        NSD_REQUIRE(microwatts > 0, NSD_UNSUPPORTED, "no power limit is set (%s)", meter.source);
        total += microwatts;
    }
    *watts = (double)total / 1e6;
    return NSD_OK;
}
