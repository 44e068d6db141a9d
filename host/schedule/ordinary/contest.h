/* The search for the best setting of one kernel, for ranges of about one size. One challenger at a
 * time meets the champion, and replaces it after two wins.
 *
 * A kernel's launches may differ in work, so a challenger's launch goes between two of the
 * champion's, and must beat both. A kernel with too few launches for that gives its first launch of
 * a run to one or the other, and runs with the same arguments are compared. */
#ifndef NSD_SCHEDULE_ORDINARY_CONTEST_H
#define NSD_SCHEDULE_ORDINARY_CONTEST_H

#include "host/schedule/ordinary/launch.h"

enum {
    NSD_MAX_BEATEN = 20
};

/* What a launch is timed for. */
typedef enum {
    NSD_UNTIMED,
    NSD_BEFORE,
    NSD_CHALLENGE,
    NSD_AFTER,
    NSD_FIRST_BY_CHAMPION,
    NSD_FIRST_BY_CHALLENGER
} nsd_role;

/* Start from {0} with a key. */
typedef struct nsd_contest {
    nsd_tune_hash key;
    /* These are remembered. */
    nsd_launch_setting champion;
    unsigned beaten_count;
    uint32_t beaten[NSD_MAX_BEATEN]; /* hashes of settings */
    uint32_t winner;                 /* the hash of a challenger that has won once */
    double first_seconds;            /* of the champion's first launch of a run, or 0 */
    uint32_t first_arguments;
    uint64_t earlier_launches;
    /* These are of this process. */
    nsd_tune_record recalled;
    bool eager;
    uint64_t launches, next_duel;
    double typical_seconds;
    nsd_launch_setting challenger;
    unsigned enqueued, delivered, undecided;
    double item_seconds[NSD_AFTER + 1];
} nsd_contest;

/* Recalls the contest, or starts it from the prediction. */
void nsd_contest_begin(nsd_contest *contest, const nsd_ordinary_launch *launch);

/* Gives the next launch's setting. A launch with a role must be given to nsd_contest_record(). */
nsd_role nsd_contest_next(nsd_contest *contest, const nsd_ordinary_launch *launch,
                          nsd_launch_setting *setting);

/* `seconds` is NaN if it is not known, and infinite if the driver refused the setting. */
void nsd_contest_record(nsd_contest *contest, nsd_role role, double seconds, double items);

/* Writes it to the file of choices, if that would say anything new. */
void nsd_contest_save(nsd_contest *contest);

#endif
