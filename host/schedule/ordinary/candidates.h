/* The settings that a launch may be given: a predicted one, and the neighbours of any. */
#ifndef NSD_SCHEDULE_ORDINARY_CANDIDATES_H
#define NSD_SCHEDULE_ORDINARY_CANDIDATES_H

#include "host/schedule/ordinary/launch.h"

enum {
    NSD_MAX_NEIGHBOURS = 10
};

/* Whether any setting may differ from the program's own. */
bool nsd_has_candidates(const nsd_ordinary_launch *launch);

/* Whether `setting` is allowed for this launch, and gives the same results. */
bool nsd_setting_fits(const nsd_ordinary_launch *launch, const nsd_launch_setting *setting);

nsd_launch_setting nsd_predict_setting(const nsd_ordinary_launch *launch);

/* Lists the settings that fit and are worth a trial against `from`, and returns how many. Without
 * `bold` it leaves out those that often lose a quarter. */
unsigned nsd_list_neighbours(const nsd_ordinary_launch *launch, const nsd_launch_setting *from,
                             bool bold, nsd_launch_setting list[NSD_MAX_NEIGHBOURS]);

/* "8x32", "32x8@4, 8 rows" or "32x8, as given". The `given` group may be NULL. */
nsd_label nsd_setting_label(cl_uint dimensions, const size_t *given,
                            const nsd_launch_setting *setting);

#endif
