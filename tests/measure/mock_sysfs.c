#include "tests/measure/mock_sysfs.h"

#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static test_path root;

void mock_sysfs_begin(const char *name)
{
    root = scratch_path(name);
    setenv("NEARSIDE_SYSFS", root.chars, 1);
}

void mock_sysfs_write(const char *folder, const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root.chars, folder, name);
    for (char *slash = path + strlen(root.chars); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_that(file, "cannot write %s", path);
    fprintf(file, "%s\n", text);
    fclose(file);
}

void mock_rapl_zone(const char *folder, const char *name)
{
    mock_sysfs_write(folder, "name", name);
    mock_sysfs_write(folder, "energy_uj", "0");
    mock_sysfs_write(folder, "max_energy_range_uj", "100000000000");
    mock_sysfs_write(folder, "constraint_0_power_limit_uw", "125000000");
}
