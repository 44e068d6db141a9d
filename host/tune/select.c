#include "host/runtime/error.h"
#include "host/tune/choices.h"
#include "host/tune/race.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static nsd_status take_selection(const nsd_selection *given, nsd_selection *wanted)
{
    NSD_TRY(nsd_take_options(wanted, sizeof *wanted, given));
    NSD_REQUIRE(wanted->key && wanted->count > 0 && wanted->names && wanted->time, NSD_BAD_ARGUMENT,
                "a selection needs a key, named candidates and a way to time them");
    for (unsigned i = 0; i < wanted->count; i++) {
        const char *name = wanted->names[i];
        NSD_REQUIRE(name && strlen(name) <= NSD_MAX_NAME_LENGTH && !strchr(name, '\n'),
                    NSD_BAD_ARGUMENT, "candidate %u needs a name of one line, up to %d characters",
                    i, NSD_MAX_NAME_LENGTH);
        for (unsigned before = 0; before < i; before++)
            NSD_REQUIRE(strcmp(name, wanted->names[before]) != 0, NSD_BAD_ARGUMENT,
                        "two candidates are named '%s'", name);
    }
    return NSD_OK;
}

static nsd_status time_candidate(const nsd_selection *wanted, unsigned candidate, double *seconds)
{
    *seconds = NAN;
    nsd_status status = wanted->time(wanted->context, candidate, seconds);
    if (status == NSD_OK && !(*seconds >= 0))
        status = NSD_FAIL(NSD_BAD_ARGUMENT, "'%s' was given no time", wanted->names[candidate]);
    status = nsd_comm_agree(wanted->comm, status);
    if (status == NSD_UNSUPPORTED || status == NSD_OUT_OF_MEMORY) {
        *seconds = INFINITY;
        return NSD_OK;
    }
    NSD_TRY(status);
    return nsd_comm_max(wanted->comm, seconds, 1);
}

static nsd_status run_race(const nsd_selection *wanted, nsd_race *race, nsd_tune_entry *entry)
{
    for (unsigned i = 0; i < race->count; i++)
        race->candidates[i].enabled = true;
    for (unsigned next; (next = nsd_race_next(race)) < race->count;) {
        double seconds;
        NSD_TRY(time_candidate(wanted, next, &seconds));
        if (isfinite(seconds))
            nsd_race_record(race, next, seconds);
        else
            nsd_race_rule_out(&race->candidates[next]);
    }
    entry->candidate = nsd_race_leader(race);
    /* The last candidate's own message names the cause, even where selections are nested. */
    NSD_REQUIRE(entry->candidate < race->count, NSD_UNSUPPORTED, "%s", nsd_last_error());
    entry->seconds = nsd_race_seconds(race, entry->candidate);
    return NSD_OK;
}

static nsd_status measure(const nsd_selection *wanted, nsd_tune_entry *entry)
{
    nsd_race race = {.candidates = calloc(wanted->count, sizeof *race.candidates),
                     .count = wanted->count};
    nsd_status status =
        race.candidates ? NSD_OK : NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    status = nsd_comm_agree(wanted->comm, status);
    if (status == NSD_OK && race.candidates)
        status = run_race(wanted, &race, entry);
    free(race.candidates);
    return status;
}

nsd_status nsd_select(nsd_device *device, const nsd_selection *selection, unsigned *choice)
{
    NSD_REQUIRE_GIVEN(device && selection && choice);
    nsd_selection wanted;
    NSD_TRY(take_selection(selection, &wanted));
    nsd_tune_key key = {.comm = wanted.comm, .names = wanted.names, .count = wanted.count};
    NSD_TRY(nsd_comm_agree(wanted.comm,
                           nsd_tune_hash_begin(device, wanted.comm, wanted.source, &key.hash)));
    nsd_tune_hash_add(&key.hash, wanted.key);

    nsd_tune_entry entry = {.candidate = wanted.count};
    if (!wanted.retune)
        NSD_TRY(nsd_recall(&key, &entry));
    if (entry.candidate == wanted.count) {
        NSD_TRY(measure(&wanted, &entry));
        nsd_remember(&key, entry);
    }
    *choice = entry.candidate;
    return NSD_OK;
}
