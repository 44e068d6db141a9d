/* A made-up /sys in the scratch folder. */
#ifndef NSD_TESTS_MEASURE_MOCK_SYSFS_H
#define NSD_TESTS_MEASURE_MOCK_SYSFS_H

/* Points NEARSIDE_SYSFS at an empty tree of this name. */
void mock_sysfs_begin(const char *name);

/* Writes the file `name` in `folder` ("class/powercap/intel-rapl:0"), which is made if need be. */
void mock_sysfs_write(const char *folder, const char *name, const char *text);

/* A RAPL zone at 0 J that wraps at 100 kJ and is limited to 125 W. */
void mock_rapl_zone(const char *folder, const char *name);

#endif
