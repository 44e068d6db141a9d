/* What won and lost, in words: each file against its baselines, then file against file. */
#include "bench/report/chart.h"
#include "bench/report/report.h"

#include "host/runtime/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LISTED = 3 /* of each outcome, beside the headlines */
};

typedef struct {
    const json_t *row;
    double against; /* the value that it is compared with */
    double ratio;
    outcome result;
    bool unverified;
} contest;

/* Contests, the best ratio first once ranked. */
typedef struct {
    contest *contests;
    size_t count;
    size_t tally[OUTCOME_COUNT];
} ranking;

static void enter(ranking *ranks, contest entry)
{
    if (entry.result == NOT_COMPARED)
        return;
    ranks->contests[ranks->count++] = entry;
    ranks->tally[entry.result]++;
}

static int best_first(const void *left, const void *right)
{
    const contest *a = left, *b = right;
    if (a->ratio != b->ratio)
        return a->ratio > b->ratio ? -1 : 1;
    return strcmp(text_in(a->row, "name"), text_in(b->row, "name"));
}

static contest against_baseline(const result_file *file, const json_t *row)
{
    return (contest){row, number_in(row, "baseline.value"), number_in(row, "ratio"),
                     outcome_of(file, row), is_unverified(row)};
}

static contest against_file(const json_t *row, const result_file *other)
{
    const json_t *rival = json_object_get(other->named, text_in(row, "name"));
    const json_t *higher = json_object_get(row, "higher_is_better");
    const double own = number_in(row, "value"), theirs = number_in(rival, "value");
    const double ratio = json_is_true(higher) ? own / theirs : theirs / own;
    if (!(own > 0 && theirs > 0) || !isfinite(ratio) || !json_is_boolean(higher) ||
        has_failed(row) || has_failed(rival) ||
        strcmp(text_in(row, "unit"), text_in(rival, "unit")) != 0)
        return (contest){.result = NOT_COMPARED};
    return (contest){row, theirs, ratio,
                     judge(ratio, hypot(spread_of(row), spread_of(rival)), false),
                     is_unverified(row) || is_unverified(rival)};
}

/* Against the baselines, where `other` is NULL. */
static void rank(ranking *ranks, const result_file *file, const result_file *other)
{
    *ranks = (ranking){.contests = ranks->contests};
    for (size_t i = 0; i < json_array_size(file->rows); i++) {
        const json_t *row = json_array_get(file->rows, i);
        enter(ranks, other ? against_file(row, other) : against_baseline(file, row));
    }
    qsort(ranks->contests, ranks->count, sizeof *ranks->contests, best_first);
}

static phrase amount_of(double value, const json_t *row)
{
    const char *unit = text_in(row, "unit");
    return phrase_of("%s%s%s", number_text(value).chars, *unit ? " " : "", unit);
}

static void write_verdict(nsd_text *out, const contest *entry, const char *rival, bool is_reference)
{
    const phrase ratio = ratio_text(entry->ratio);
    if (entry->result == WON)
        put(out, "beats %s by <strong>%s</strong>", rival, ratio.chars);
    else if (entry->result == LOST && entry->ratio < 0.1 && isnormal(entry->ratio))
        put(out, "trails %s by <strong>%s</strong>", rival, ratio_text(1 / entry->ratio).chars);
    else if (entry->result == LOST || entry->result == RATIO_ONLY)
        put(out, "reaches <strong>%s</strong> of %s", ratio.chars, rival);
    else if (entry->result == NOISY && is_reference)
        put(out, "reaches %s of %s, with a spread of %s", ratio.chars, rival,
            spread_text(ratio_spread_of(entry->row)).chars);
    else if (entry->result == NOISY)
        put(out, "cannot be told from %s: %s is within a wide spread", rival, ratio.chars);
    else
        put(out, "ties with %s: %s is within the spread", rival, ratio.chars);
    const double value = number_in(entry->row, "value");
    const bool repeats_ratio = entry->against == 1 && strcmp(text_in(entry->row, "unit"), "x") == 0;
    if (!isnan(value) && !isnan(entry->against) && !repeats_ratio)
        put(out, " <span class=detail>(%s against %s).</span>", number_text(value).chars,
            amount_of(entry->against, entry->row).chars);
    else
        put(out, ".");
}

/* `rival` is NULL for the row's own baseline. */
static void write_sentence(nsd_text *out, const contest *entry, const char *rival)
{
    const char *baseline = text_in(entry->row, "baseline.name");
    const char *failure = text_in(entry->row, "failure");
    const char *word = outcome_word(entry->result), *reason = reason_in(entry->row, "value");
    const double value = number_in(entry->row, "value");
    put(out, "<li><span class=\"verdict %s\">%s</span><span><b>%s</b> ", word, word,
        text_in(entry->row, "name"));
    if (entry->result != NOT_COMPARED)
        write_verdict(out, entry,
                      rival       ? rival
                      : *baseline ? baseline
                                  : "its baseline",
                      !rival && flag_in(entry->row, "yardstick"));
    else if (!isnan(value))
        put(out, "is <strong>%s</strong>.", amount_of(value, entry->row).chars);
    else
        put(out, "was not measured%s%s.", *reason ? ": " : "", reason);
    if (*text_in(entry->row, "caveat"))
        put(out, " <span class=detail>Note: %s.</span>", text_in(entry->row, "caveat"));
    if (*failure)
        put(out, " <span class=unverified>wrong output: %s</span>", failure);
    else if (entry->unverified)
        put(out, " <span class=unverified>unverified</span>");
    put(out, "</span></li>\n");
}

static void write_list(nsd_text *out, const char *heading, nsd_text *items)
{
    out->failed |= items->failed;
    if (items->length > 0) {
        put(out, "<h4>%s</h4><ul class=findings>\n", heading);
        nsd_text_append(out, items->chars, items->length);
        put(out, "</ul>");
    }
    free(items->chars);
}

static bool is_headline(const json_t *row)
{
    return flag_in(row, "headline") && !has_failed(row);
}

static void write_chosen(nsd_text *out, const char *heading, const result_file *file,
                         bool (*chosen)(const json_t *row))
{
    nsd_text items = {0};
    for (size_t i = 0; i < json_array_size(file->rows); i++) {
        const contest entry = against_baseline(file, json_array_get(file->rows, i));
        if (chosen(entry.row))
            write_sentence(&items, &entry, NULL);
    }
    write_list(out, heading, &items);
}

static void write_extremes(nsd_text *out, const ranking *ranks, const char *rival)
{
    static const outcome order[] = {LOST, WON, TIED};
    nsd_text items = {0};
    for (size_t kind = 0; kind < NSD_COUNT_OF(order); kind++) {
        /* Ties are news only where there is little else. */
        const bool skipped = order[kind] == TIED && ranks->count > (size_t)2 * MOST_LISTED;
        for (size_t i = 0, shown = 0; !skipped && i < ranks->count && shown < MOST_LISTED; i++) {
            const contest *entry = &ranks->contests[order[kind] == LOST ? ranks->count - 1 - i : i];
            if (entry->result != order[kind] || (!rival && flag_in(entry->row, "headline")))
                continue;
            write_sentence(&items, entry, rival);
            shown++;
        }
    }
    write_list(out, "Largest differences", &items);
}

static void write_tally(nsd_text *out, const ranking *ranks, const char *kind)
{
    const size_t *tally = ranks->tally;
    put(out, "Of %zu row%s %s, <strong>%zu won, %zu tied and %zu lost</strong>", ranks->count,
        plural(ranks->count), kind, tally[WON], tally[TIED], tally[LOST]);
    if (tally[NOISY] > 0)
        put(out, "; %zu %s too noisy to tell", tally[NOISY], tally[NOISY] == 1 ? "was" : "were");
    if (tally[RATIO_ONLY] > 0)
        put(out, "; %zu had a yardstick rather than a rival", tally[RATIO_ONLY]);
    put(out, ". ");
}

static void write_caveats(nsd_text *out, const result_file *file)
{
    size_t unverified = 0, unmeasured = 0;
    phrase names = {0};
    for (size_t i = 0; i < json_array_size(file->rows); i++) {
        const json_t *row = json_array_get(file->rows, i);
        if (is_unverified(row) && ++unverified <= MOST_LISTED + 1)
            names = listed(names.chars, unverified > MOST_LISTED ? "…" : text_in(row, "name"));
        unmeasured += json_is_null(json_object_get(row, "value"));
    }
    if (unverified > 0)
        put(out, "The output of %zu row%s is <span class=unverified>unverified</span> (%s). ",
            unverified, plural(unverified), names.chars);
    if (unmeasured > 0)
        put(out, "%zu row%s not measured. ", unmeasured, unmeasured == 1 ? " was" : "s were");
    if (flag_in(file->context, "interrupted"))
        put(out, "The run was interrupted. ");
}

/* The load average stands in where the system does not report the time of other programs. */
static void write_load(nsd_text *out, const json_t *context)
{
    const double measured = number_in(context, "other_load");
    const double load = isnan(measured) ? number_in(context, "load_average") : measured;
    const double cores = number_in(context, "host_cores");
    if (isnan(load) || isnan(cores))
        return;
    if (is_busy(load, cores))
        put(out,
            "<span class=unverified>The machine was busy, so these times are unreliable.</span> ");
    put(out, "Other programs used %.1f of the host's %.0f cores.", load, cores);
}

static void summarise_file(nsd_text *out, const result_set *set, size_t index, ranking *ranks)
{
    const result_file *file = &set->files[index];
    const size_t rows = json_array_size(file->rows);
    put(out, "<article%s>", set->count > 1 ? "" : " class=wide");
    if (set->count > 1) {
        put(out, "<h3>");
        draw_key(out, index);
        put(out, "%s</h3>", file->label.chars);
    }
    rank(ranks, file, NULL);
    put(out, "<p>");
    if (flag_in(file->context, "quick"))
        put(out,
            "This was a quick run, whose small cases are no guide to speed. It gets no verdicts, "
            "and is compared with no other run. ");
    else if (ranks->count > 0)
        write_tally(out, ranks, "with a baseline");
    else
        put(out, "%zu result%s, with no baseline to compare against. ", rows, plural(rows));
    write_caveats(out, file);
    write_load(out, file->context);
    put(out, "</p>");
    write_chosen(out, "Failed checks", file, has_failed);
    write_chosen(out, "Headlines", file, is_headline);
    write_extremes(out, ranks, NULL);
    put(out, "</article>\n");
}

static double median_ratio(const ranking *ranks)
{
    return sqrt(ranks->contests[(ranks->count - 1) / 2].ratio) *
           sqrt(ranks->contests[ranks->count / 2].ratio);
}

/* With the first earlier file that has rows in common. */
static void compare_file(nsd_text *out, const result_set *set, size_t index, ranking *ranks)
{
    const result_file *file = &set->files[index];
    for (const result_file *other = set->files; other < file; other++) {
        rank(ranks, file, other);
        if (ranks->count == 0 || flag_in(file->context, "quick") ||
            flag_in(other->context, "quick"))
            continue;
        put(out, "<article><h3>%s <span class=detail>against</span> %s</h3><p>", file->label.chars,
            other->label.chars);
        write_tally(out, ranks, "in common");
        put(out, "The median ratio is <strong>%s</strong>.</p>",
            ratio_text(median_ratio(ranks)).chars);
        write_extremes(out, ranks, "the other run");
        put(out, "</article>\n");
        return;
    }
}

void write_summary(nsd_text *out, const result_set *set)
{
    size_t rows = 0;
    for (size_t i = 0; i < set->count; i++)
        rows += json_array_size(set->files[i].rows);
    ranking ranks = {.contests = calloc(rows + 1, sizeof(contest))};
    out->failed |= !ranks.contests;
    for (size_t i = 0; ranks.contests && i < set->count; i++)
        summarise_file(out, set, i, &ranks);
    for (size_t i = 1; ranks.contests && i < set->count; i++)
        compare_file(out, set, i, &ranks);
    free(ranks.contests);
}
