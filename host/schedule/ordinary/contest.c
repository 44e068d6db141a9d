#include "host/schedule/ordinary/contest.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/candidates.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_DUEL = 4,
    FEW_LAUNCHES = 8,
    BOLD_AFTER = 32,
    MAX_UNDECIDED = 3
};

static const double min_gain = 1.015, timer_noise = 1e-6, max_drift = 1.1;
/* What trials may cost, as a share of the kernel's time. */
static const double max_regret = 0.01;
/* No setting helps a launch that is hardly longer than an empty one. */
static const double min_launch_seconds = 8e-6;
/* A kernel must take this long in a run to repay compiling: its resident form, or on a CPU its code
 * for another group. */
static const double repays_resident = 0.1, repays_host_group = 1;

static uint32_t hash_of(const nsd_launch_setting *setting)
{
    uint64_t hash = nsd_mix(setting->resident | (uint64_t)setting->rows << 32);
    for (unsigned axis = 0; axis < 3; axis++)
        hash = nsd_mix(hash ^ setting->group[axis]);
    return (uint32_t)hash % 0xffffff + 1;
}

static bool is_given(const nsd_launch_setting *setting)
{
    return !setting->group[0] && !setting->resident && !setting->rows;
}

/* The record's text is hexadecimal numbers: the champion's five, the winner, the first launch's
 * arguments, the launches of a run, and the beaten. */
static void read_record(nsd_contest *contest)
{
    uint64_t numbers[8 + NSD_MAX_BEATEN];
    unsigned count = 0;
    for (char *at = contest->recalled.text; *at && count < NSD_COUNT_OF(numbers); count++)
        numbers[count] = strtoull(at, &at, 16);
    if (count < 8)
        return;
    contest->champion = (nsd_launch_setting){
        {numbers[0], numbers[1], numbers[2]}, (unsigned)numbers[3], (unsigned)numbers[4]};
    contest->winner = (uint32_t)numbers[5];
    contest->first_arguments = (uint32_t)numbers[6];
    contest->earlier_launches = numbers[7];
    contest->typical_seconds = contest->first_seconds = contest->recalled.seconds;
    for (unsigned i = 8; i < count; i++)
        contest->beaten[contest->beaten_count++] = (uint32_t)numbers[i];
}

void nsd_contest_save(nsd_contest *contest)
{
    const nsd_launch_setting *best = &contest->champion;
    nsd_tune_record record = {.seconds = contest->first_seconds};
    int length = snprintf(record.text, sizeof record.text, "%x %x %x %x %x %x %x %" PRIx64,
                          (unsigned)best->group[0], (unsigned)best->group[1],
                          (unsigned)best->group[2], best->resident, best->rows, contest->winner,
                          contest->first_arguments, contest->launches);
    for (unsigned i = 0; i < contest->beaten_count; i++)
        length += sprintf(record.text + length, " %x", contest->beaten[i] & 0xffffff);
    if (strcmp(record.text, contest->recalled.text) == 0 &&
        (record.seconds > 0) == (contest->recalled.seconds > 0))
        return;
    nsd_remember_record(&contest->key, &record);
    contest->recalled = record;
}

void nsd_contest_begin(nsd_contest *contest, const nsd_ordinary_launch *launch)
{
    contest->champion = nsd_predict_setting(launch);
    contest->eager = nsd_switched_on("NEARSIDE_RETUNE");
    contest->next_duel = FIRST_DUEL;
    nsd_recall_record(&contest->key, &contest->recalled);
    read_record(contest);
}

static bool is_worth_a_trial(const nsd_contest *contest, const nsd_device *device,
                             const nsd_launch_setting *setting)
{
    for (unsigned i = 0; i < contest->beaten_count; i++)
        if (contest->beaten[i] == hash_of(setting))
            return false;
    if (contest->eager || is_given(setting))
        return true;
    const double run_seconds =
        contest->typical_seconds * (double)nsd_max(contest->launches, contest->earlier_launches);
    const bool compiles = (setting->resident || setting->rows) && !nsd_needs_confining(device);
    return contest->typical_seconds >= min_launch_seconds &&
           run_seconds >= (device->traits.on_host ? repays_host_group
                           : compiles             ? repays_resident
                                                  : 0);
}

static bool find_challenger(nsd_contest *contest, const nsd_ordinary_launch *launch)
{
    nsd_launch_setting list[NSD_MAX_NEIGHBOURS];
    const bool bold = contest->eager || contest->launches > BOLD_AFTER;
    const unsigned count = nsd_list_neighbours(launch, &contest->champion, bold, list);
    for (unsigned i = 0; i < count && contest->beaten_count < NSD_MAX_BEATEN; i++)
        if (is_worth_a_trial(contest, launch->device, &list[i])) {
            contest->challenger = list[i];
            return true;
        }
    return false;
}

static nsd_role first_role(nsd_contest *contest, const nsd_ordinary_launch *launch)
{
    uint64_t hash = nsd_arguments_hash(launch->arguments);
    for (unsigned axis = 0; axis < 3; axis++)
        hash = nsd_mix(hash ^ launch->range.items[axis]);
    if (contest->first_arguments != (uint32_t)hash)
        contest->first_seconds = 0;
    contest->first_arguments = (uint32_t)hash;
    return contest->first_seconds > 0 && contest->earlier_launches < FEW_LAUNCHES &&
                   find_challenger(contest, launch)
               ? NSD_FIRST_BY_CHALLENGER
               : NSD_FIRST_BY_CHAMPION;
}

static nsd_role later_role(nsd_contest *contest, const nsd_ordinary_launch *launch)
{
    if (contest->enqueued == NSD_AFTER || contest->launches <= contest->next_duel)
        return NSD_UNTIMED;
    if (contest->enqueued == 0 && !find_challenger(contest, launch)) {
        contest->next_duel = contest->launches + contest->launches / 4;
        return NSD_UNTIMED;
    }
    return nsd_setting_fits(launch, &contest->challenger) ? ++contest->enqueued : NSD_UNTIMED;
}

nsd_role nsd_contest_next(nsd_contest *contest, const nsd_ordinary_launch *launch,
                          nsd_launch_setting *setting)
{
    const bool is_first = contest->launches++ == 0;
    *setting = (nsd_launch_setting){0};
    if (!nsd_setting_fits(launch, &contest->champion))
        return NSD_UNTIMED;
    const nsd_role role = is_first ? first_role(contest, launch) : later_role(contest, launch);
    const bool challenges = role == NSD_CHALLENGE || role == NSD_FIRST_BY_CHALLENGER;
    *setting = challenges ? contest->challenger : contest->champion;
    /* No duel begins before the first launch's time has come. */
    if (is_first)
        contest->next_duel = UINT64_MAX;
    return role;
}

static void retire(nsd_contest *contest, const nsd_launch_setting *setting)
{
    if (contest->beaten_count < NSD_MAX_BEATEN)
        contest->beaten[contest->beaten_count++] = hash_of(setting);
    contest->winner = 0;
    contest->undecided = 0;
}

/* `ratio` is the challenger's time over the champion's. */
static void judge(nsd_contest *contest, double ratio)
{
    if (!(ratio * min_gain < 1 && (1 - ratio) * contest->typical_seconds > timer_noise)) {
        retire(contest, &contest->challenger);
        return;
    }
    /* The champion's first launch is timed afresh, so that one slow run cannot decide. */
    contest->first_seconds = 0;
    if (contest->winner != hash_of(&contest->challenger)) {
        contest->winner = hash_of(&contest->challenger);
        return;
    }
    retire(contest, &contest->champion);
    contest->champion = contest->challenger;
    nsd_contest_save(contest);
}

static void end_duel(nsd_contest *contest)
{
    const double *times = contest->item_seconds;
    const double best = fmin(times[NSD_BEFORE], times[NSD_AFTER]);
    const double worst = fmax(times[NSD_BEFORE], times[NSD_AFTER]);
    const double ratio = times[NSD_CHALLENGE] / best;
    const bool is_clear = !isnan(times[NSD_BEFORE] + times[NSD_CHALLENGE] + times[NSD_AFTER]) &&
                          (worst <= best * max_drift || ratio * max_drift < 1 || isinf(ratio));
    if (is_clear || ++contest->undecided == MAX_UNDECIDED)
        judge(contest, is_clear ? ratio : 1);
    const double regret = contest->eager || !isfinite(ratio) ? 0 : fmin(fmax(ratio - 1, 0), 10);
    contest->next_duel = contest->launches + (uint64_t)(regret / max_regret);
    contest->enqueued = contest->delivered = 0;
}

void nsd_contest_record(nsd_contest *contest, nsd_role role, double seconds, double items)
{
    const bool by_champion = role != NSD_CHALLENGE && role != NSD_FIRST_BY_CHALLENGER;
    if (by_champion && isfinite(seconds))
        contest->typical_seconds = seconds;
    if (by_champion && isinf(seconds)) {
        retire(contest, &contest->champion);
        contest->champion = (nsd_launch_setting){0};
        seconds = NAN;
    }
    if (role == NSD_FIRST_BY_CHAMPION && isfinite(seconds))
        contest->first_seconds = seconds;
    if (role == NSD_FIRST_BY_CHALLENGER && !isnan(seconds))
        judge(contest, seconds / contest->first_seconds);
    if (role > NSD_AFTER) {
        contest->next_duel = FIRST_DUEL;
        return;
    }
    contest->item_seconds[role] = seconds / items;
    if (++contest->delivered == NSD_AFTER)
        end_duel(contest);
}
