#include "host/schedule/ordinary/adaptive.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/candidates.h"

#include <nearside/partition.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONTESTS = 4096,
    RECORD_VERSION = 1 /* of a contest's text in the file of choices */
};

/* Contests outlive their programs, which may be built again. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *contests;
static unsigned contest_count;
static atomic_uint open_trials;

static void mix_in(nsd_tune_hash *hash, uint64_t value)
{
    hash->words[0] = nsd_mix(hash->words[0] ^ value);
    hash->words[1] = nsd_mix(hash->words[1] + hash->words[0]);
}

/* Ranges share a contest if their group is the same, and each extent rounds up to the same power
 * of two. */
static nsd_tune_hash key_of(const nsd_ordinary_launch *launch)
{
    nsd_tune_hash key = launch->code->hash;
    mix_in(&key, RECORD_VERSION);
    mix_in(&key, launch->device->info.compute_units);
    mix_in(&key, nsd_partition_get_info(launch->device)->isolation);
    for (unsigned axis = 0; axis < 3; axis++) {
        mix_in(&key, launch->range.group[axis]);
        mix_in(&key, (uint64_t)__builtin_clzll(2 * launch->range.items[axis] - 1));
    }
    return key;
}

/* A contest begins with its key. */
static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(nsd_tune_hash));
}

static nsd_contest *contest_of(const nsd_ordinary_launch *launch)
{
    const nsd_tune_hash key = key_of(launch);
    nsd_contest **found = tfind(&key, &contests, compare_keys);
    if (found)
        return *found;
    nsd_contest *contest = contest_count < MAX_CONTESTS ? malloc(sizeof *contest) : NULL;
    if (contest)
        *contest = (nsd_contest){.key = key};
    if (!contest || !tsearch(contest, &contests, compare_keys)) {
        free(contest);
        return NULL;
    }
    contest_count++;
    nsd_contest_begin(contest, launch);
    return contest;
}

nsd_trial nsd_adaptive_choose(const nsd_ordinary_launch *launch, nsd_launch_setting *setting)
{
    const size_t *items = launch->range.items;
    nsd_trial trial = {.items = (double)(items[0] * items[1] * items[2])};
    *setting = (nsd_launch_setting){0};
    if (!nsd_has_candidates(launch))
        return trial;
    pthread_mutex_lock(&lock);
    trial.contest = contest_of(launch);
    if (trial.contest)
        trial.role = nsd_contest_next(trial.contest, launch, setting);
    pthread_mutex_unlock(&lock);
    if (trial.role)
        open_trials++;
    return trial;
}

void nsd_adaptive_record(const nsd_trial *trial, double seconds)
{
    if (!trial->role)
        return;
    open_trials--;
    pthread_mutex_lock(&lock);
    nsd_contest_record(trial->contest, trial->role, seconds, trial->items);
    pthread_mutex_unlock(&lock);
}

bool nsd_adaptive_awaits_times(void)
{
    return open_trials > 0;
}

static void save_node(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        nsd_contest_save(*(nsd_contest *const *)node);
}

void nsd_adaptive_save(void)
{
    pthread_mutex_lock(&lock);
    twalk(contests, save_node);
    pthread_mutex_unlock(&lock);
}
