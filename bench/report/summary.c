/* What won and lost, in words: each file against its baselines, then file against file. */
#include "bench/report/chart.h"
#include "bench/report/report.h"

#include "host/runtime/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LISTED = 3 /* of each outcome, beside the headlines */
};

typedef struct {
    const json_t *row;
    double against; /* the value that it is compared with */
    double ratio;
    outcome result;
    bool unverified;
} comparison;

/* Comparisons, which rank() sorts with the best ratio first. */
typedef struct {
    comparison *entries;
    size_t count;
    size_t counts[OUTCOME_COUNT];
} ranking;

static void enter(ranking *ranks, comparison entry)
{
    if (entry.result == NOT_COMPARED)
        return;
    ranks->entries[ranks->count++] = entry;
    ranks->counts[entry.result]++;
}

static int best_first(const void *left, const void *right)
{
    const comparison *a = left, *b = right;
    if (a->ratio != b->ratio)
        return a->ratio > b->ratio ? -1 : 1;
    return strcmp(text_in(a->row, "name"), text_in(b->row, "name"));
}

static comparison against_baseline(const result_file *file, const json_t *row)
{
    return (comparison){row, number_in(row, "baseline.value"), number_in(row, "ratio"),
                        outcome_of(file, row), is_unverified(row)};
}

static comparison against_file(const json_t *row, const result_file *other)
{
    const json_t *peer = json_object_get(other->named, text_in(row, "name"));
    const json_t *higher = json_object_get(row, "higher_is_better");
    const double own = number_in(row, "value"), theirs = number_in(peer, "value");
    const double ratio = json_is_true(higher) ? own / theirs : theirs / own;
    if (!(own > 0 && theirs > 0) || !isfinite(ratio) || !json_is_boolean(higher) ||
        has_failed(row) || has_failed(peer) ||
        strcmp(text_in(row, "unit"), text_in(peer, "unit")) != 0)
        return (comparison){.result = NOT_COMPARED};
    return (comparison){row, theirs, ratio,
                        judge(ratio, hypot(spread_of(row), spread_of(peer)), false),
                        is_unverified(row) || is_unverified(peer)};
}

/* Compares the rows with those of `other`, or with their baselines if it is NULL. */
static void rank(ranking *ranks, const result_file *file, const result_file *other)
{
    *ranks = (ranking){.entries = ranks->entries};
    for (size_t i = 0; i < json_array_size(file->rows); i++) {
        const json_t *row = json_array_get(file->rows, i);
        enter(ranks, other ? against_file(row, other) : against_baseline(file, row));
    }
    qsort(ranks->entries, ranks->count, sizeof *ranks->entries, best_first);
}

static phrase amount_of(double value, const json_t *row)
{
    const char *unit = text_in(row, "unit");
    return phrase_of("%s%s%s", number_text(value).chars, *unit ? " " : "", unit);
}

static void write_verdict(nsd_text *out, const comparison *entry, const char *other_name,
                          bool is_reference)
{
    const phrase ratio = ratio_text(entry->ratio);
    if (entry->result == WON)
        put(out, "beats %s by <strong>%s</strong>", other_name, ratio.chars);
    else if (entry->result == LOST && entry->ratio < 0.1 && isnormal(entry->ratio))
        put(out, "trails %s by <strong>%s</strong>", other_name,
            ratio_text(1 / entry->ratio).chars);
    else if (entry->result == LOST || entry->result == RATIO_ONLY)
        put(out, "reaches <strong>%s</strong> of %s", ratio.chars, other_name);
    else if (entry->result == NOISY && is_reference)
        put(out, "reaches %s of %s, with a spread of %s", ratio.chars, other_name,
            spread_text(ratio_spread_of(entry->row)).chars);
    else if (entry->result == NOISY)
        put(out, "cannot be told from %s: %s is within a wide spread", other_name, ratio.chars);
    else
        put(out, "ties with %s: %s is within the spread, or within 1%%", other_name, ratio.chars);
    const double value = number_in(entry->row, "value");
    const bool repeats_ratio = entry->against == 1 && strcmp(text_in(entry->row, "unit"), "x") == 0;
    if (!isnan(value) && !isnan(entry->against) && !repeats_ratio)
        put(out, " <span class=detail>(%s against %s).</span>", number_text(value).chars,
            amount_of(entry->against, entry->row).chars);
    else
        put(out, ".");
}

/* `other_name` is NULL for the row's own baseline. */
static void write_sentence(nsd_text *out, const comparison *entry, const char *other_name)
{
    const char *baseline = text_in(entry->row, "baseline.name");
    const char *failure = text_in(entry->row, "failure");
    const char *word = outcome_word(entry->result), *reason = reason_in(entry->row, "value");
    const double value = number_in(entry->row, "value");
    put(out, "<li><span class=\"verdict %s\">%s</span><span><b>%s</b> ", word, word,
        text_in(entry->row, "name"));
    if (entry->result != NOT_COMPARED)
        write_verdict(out, entry,
                      other_name  ? other_name
                      : *baseline ? baseline
                                  : "its baseline",
                      !other_name && flag_in(entry->row, "yardstick"));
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
        const comparison entry = against_baseline(file, json_array_get(file->rows, i));
        if (chosen(entry.row))
            write_sentence(&items, &entry, NULL);
    }
    write_list(out, heading, &items);
}

static void write_extremes(nsd_text *out, const ranking *ranks, const char *other_name)
{
    static const outcome order[] = {LOST, WON, TIED};
    nsd_text items = {0};
    for (size_t kind = 0; kind < NSD_COUNT_OF(order); kind++) {
        /* Ties are listed only where there are few rows. */
        const bool skipped = order[kind] == TIED && ranks->count > (size_t)2 * MAX_LISTED;
        for (size_t i = 0, shown = 0; !skipped && i < ranks->count && shown < MAX_LISTED; i++) {
            const comparison *entry =
                &ranks->entries[order[kind] == LOST ? ranks->count - 1 - i : i];
            if (entry->result != order[kind] || (!other_name && flag_in(entry->row, "headline")))
                continue;
            write_sentence(&items, entry, other_name);
            shown++;
        }
    }
    write_list(out, "Largest differences", &items);
}

static void write_counts(nsd_text *out, const ranking *ranks, const char *kind)
{
    const size_t *counts = ranks->counts;
    put(out, "Of %zu row%s %s, <strong>%zu won, %zu tied and %zu lost</strong>", ranks->count,
        plural(ranks->count), kind, counts[WON], counts[TIED], counts[LOST]);
    if (counts[NOISY] > 0)
        put(out, "; %zu %s too noisy to tell", counts[NOISY], counts[NOISY] == 1 ? "was" : "were");
    if (counts[RATIO_ONLY] > 0)
        put(out, "; %zu had only a reference for a baseline", counts[RATIO_ONLY]);
    put(out, ". ");
}

static void write_caveats(nsd_text *out, const result_file *file)
{
    size_t unverified = 0, unmeasured = 0;
    phrase names = {0};
    for (size_t i = 0; i < json_array_size(file->rows); i++) {
        const json_t *row = json_array_get(file->rows, i);
        if (is_unverified(row) && ++unverified <= MAX_LISTED + 1)
            names = listed(names.chars, unverified > MAX_LISTED ? "…" : text_in(row, "name"));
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

/* The kernels come first, with the longest at the front. */
static void describe_run(nsd_text *out, const result_file *file)
{
    const json_t *longest = json_array_get(file->rows, 0);
    const double wall = number_in(file->context, "wall_seconds");
    const double busy = number_in(file->context, "device_seconds");
    const double status = number_in(file->context, "exit_status");
    put(out, "<b>%s</b> ran", text_in(file->context, "program"));
    if (!isnan(wall))
        put(out, " for %s s", number_text(wall).chars);
    if (!isnan(busy))
        put(out, ", and its kernels and transfers took <strong>%s s</strong>",
            number_text(busy).chars);
    put(out, ". ");
    if (json_object_get(longest, "launches") && !isnan(number_in(longest, "share")))
        put(out, "The longest kernel is <b>%s</b>, with %.0f%% of that. ", text_in(longest, "name"),
            100 * number_in(longest, "share"));
    if (status > 0)
        put(out, "<span class=unverified>It ended with status %.0f.</span> ", status);
}

static void write_notes(nsd_text *out, const result_file *file)
{
    size_t i;
    const json_t *note;
    json_array_foreach (file->notes, i, note)
        if (json_is_string(note))
            put(out, "<p class=note>%s</p>", json_string_value(note));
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
        write_counts(out, ranks, "with a baseline");
    else if (is_of_run(file))
        describe_run(out, file);
    else
        put(out, "%zu result%s, with no baseline to compare against. ", rows, plural(rows));
    write_caveats(out, file);
    write_load(out, file->context);
    put(out, "</p>");
    write_notes(out, file);
    write_chosen(out, "Failed checks", file, has_failed);
    write_chosen(out, "Headlines", file, is_headline);
    write_extremes(out, ranks, NULL);
    put(out, "</article>\n");
}

static double median_ratio(const ranking *ranks)
{
    return sqrt(ranks->entries[(ranks->count - 1) / 2].ratio) *
           sqrt(ranks->entries[ranks->count / 2].ratio);
}

/* Compares a file with the first earlier one that has rows in common. */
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
        write_counts(out, ranks, "in common");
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
    ranking ranks = {.entries = calloc(rows + 1, sizeof(comparison))};
    out->failed |= !ranks.entries;
    for (size_t i = 0; ranks.entries && i < set->count; i++)
        summarise_file(out, set, i, &ranks);
    for (size_t i = 1; ranks.entries && i < set->count; i++)
        compare_file(out, set, i, &ranks);
    free(ranks.entries);
}
