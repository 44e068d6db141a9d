/* Sides for any device. The map is scrambled, so results are right only if it is obeyed. */
#ifndef NSD_TESTS_MADE_UP_SIDES_H
#define NSD_TESTS_MADE_UP_SIDES_H

#include <nearside/device.h>

/* The default device, with its real sides if it has any and with made-up ones otherwise. */
nsd_device *open_device_with_sides(void);

/* The default device, with made-up sides that are wrong even where it has real ones. */
nsd_device *open_device_with_made_up_sides(void);

#endif
