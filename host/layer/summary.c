#include "host/layer/summary.h"

#include "host/runtime/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_command(nsd_row_kind kind)
{
    return kind == NSD_ROW_KERNEL || kind == NSD_ROW_TRANSFER;
}

static nsd_ledger_row *row_at(nsd_ledger *ledger, size_t offset)
{
    return (nsd_ledger_row *)((char *)ledger + offset);
}

static bool is_whole(const nsd_ledger_row *row, size_t room)
{
    if (room <= sizeof *row || row->bytes <= sizeof *row || row->bytes > room || row->bytes % 8 ||
        row->kind >= NSD_ROW_KINDS)
        return false;
    const char *name = nsd_ledger_row_name(row), *end = (const char *)row + row->bytes;
    const char *gap = memchr(name, '\0', (size_t)(end - name));
    return gap && memchr(gap + 1, '\0', (size_t)(end - gap - 1));
}

static bool is_time(double time)
{
    return time >= 0 && time < 1e12;
}

static nsd_status check(nsd_ledger *ledger, size_t bytes, size_t *row_count)
{
    NSD_REQUIRE(ledger->magic == NSD_LEDGER_MAGIC, NSD_BAD_DATA, "it is no ledger");
    NSD_REQUIRE(ledger->version == NSD_LEDGER_VERSION, NSD_BAD_DATA,
                "it has version %u, from the layer of another release", ledger->version);
    NSD_REQUIRE(ledger->bytes >= sizeof *ledger && ledger->bytes <= bytes &&
                    is_time(ledger->loaded) && is_time(ledger->first_queue) &&
                    is_time(ledger->ended),
                NSD_BAD_DATA, "its header is damaged");
    for (size_t at = sizeof *ledger; at < ledger->bytes; at += row_at(ledger, at)->bytes) {
        NSD_REQUIRE(is_whole(row_at(ledger, at), ledger->bytes - at), NSD_BAD_DATA,
                    "its row at byte %zu is damaged", at);
        ++*row_count;
    }
    return NSD_OK;
}

static void take_fact(nsd_summary_process *process, const char *name, const char *value)
{
    if (strcmp(name, "program") == 0)
        process->program = value;
    else if (strcmp(name, "device") == 0)
        process->device = value;
    else if (strcmp(name, "driver") == 0)
        process->driver = value;
    else if (strcmp(name, "platform") == 0)
        process->platform = value;
}

static void take_commands(nsd_ledger_row *row, nsd_summary_row *taken)
{
    const bool sampled = row->sampled > 0;
    const double known = (double)(sampled ? row->sampled : row->timed);
    const double of_known = (double)(sampled ? row->sampled_nanoseconds : row->timed_nanoseconds);
    row->setting[sizeof row->setting - 1] = '\0';
    taken->detail = row->setting;
    taken->count = row->timed + row->sampled + row->skipped + row->untimed;
    taken->bytes = row->bytes_moved;
    taken->estimated = known > 0 ? row->skipped : 0;
    taken->untimed = row->untimed + row->skipped - taken->estimated;
    taken->value = ((double)row->timed_nanoseconds + (double)row->sampled_nanoseconds +
                    of_known / fmax(known, 1) * (double)taken->estimated) /
                   1e9;
}

static void take_row(nsd_summary *summary, nsd_ledger_row *row)
{
    const char *name = nsd_ledger_row_name(row);
    nsd_summary_row taken = {row->kind,
                             name,
                             name + strlen(name) + 1,
                             .count = 1,
                             .value = row->value,
                             .process = summary->process_count,
                             .order = summary->row_count};
    if (is_command(row->kind))
        take_commands(row, &taken);
    if (row->kind == NSD_ROW_FACT)
        take_fact(&summary->processes[summary->process_count], name, taken.detail);
    else if (taken.count > 0)
        summary->rows[summary->row_count++] = taken;
}

static nsd_status take_ledger(nsd_summary *summary, nsd_ledger *ledger, size_t bytes)
{
    size_t row_count = 1;
    NSD_TRY(check(ledger, bytes, &row_count));
    nsd_summary_row *rows =
        reallocarray(summary->rows, summary->row_count + row_count, sizeof *rows);
    NSD_REQUIRE_MEMORY(rows);
    summary->rows = rows;
    nsd_summary_process *processes =
        reallocarray(summary->processes, summary->process_count + 1, sizeof *processes);
    NSD_REQUIRE_MEMORY(processes);
    summary->processes = processes;
    processes[summary->process_count] = (nsd_summary_process){ledger->process,
                                                              ledger->rank,
                                                              ledger->loaded,
                                                              ledger->first_queue,
                                                              ledger->ended,
                                                              "",
                                                              "",
                                                              "",
                                                              "",
                                                              ledger};
    for (size_t at = sizeof *ledger; at < ledger->bytes; at += row_at(ledger, at)->bytes)
        take_row(summary, row_at(ledger, at));
    summary->process_count++;
    return NSD_OK;
}

nsd_status nsd_summary_add(nsd_summary *summary, const void *ledger, size_t bytes)
{
    NSD_REQUIRE(bytes >= sizeof(nsd_ledger), NSD_BAD_DATA, "it is cut short");
    void *copy = malloc(bytes);
    NSD_REQUIRE_MEMORY(copy);
    memcpy(copy, ledger, bytes);
    const nsd_status status = take_ledger(summary, copy, bytes);
    if (status != NSD_OK)
        free(copy);
    return status;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_name(const void *first, const void *second)
{
    const nsd_summary_row *a = first, *b = second;
    const int names = a->kind == b->kind ? strcmp(a->name, b->name) : COMPARE(a->kind, b->kind);
    return names ? names : COMPARE(a->order, b->order);
}

static int as_shown(const void *first, const void *second)
{
    const nsd_summary_row *a = first, *b = second;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    const int times = is_command(a->kind) ? COMPARE(fmax(b->value, 0), fmax(a->value, 0)) : 0;
    return times ? times : COMPARE(a->order, b->order);
}

/* A meter covers a whole device, so processes that ran at once on one read the same joules. */
static bool is_read_elsewhere(const nsd_summary *summary, const nsd_summary_row *row,
                              const nsd_summary_row *rows, size_t count)
{
    const nsd_summary_process *own = &summary->processes[row->process];
    for (const nsd_summary_row *other = rows; other < rows + count; other++) {
        const nsd_summary_process *its = &summary->processes[other->process];
        const bool larger =
            other->value > row->value || (other->value == row->value && other < row);
        if (larger && strcmp(other->detail, row->detail) == 0 && its->first_queue < own->ended &&
            own->first_queue < its->ended)
            return true;
    }
    return false;
}

/* Joins `count` rows of one name. A figure that one process lacks has no sum. */
static nsd_summary_row join(const nsd_summary *summary, const nsd_summary_row *rows, size_t count,
                            size_t workers)
{
    const bool figure = rows->kind == NSD_ROW_FIGURE;
    const bool energy = figure && strcmp(rows->name, "joules") == 0;
    nsd_summary_row sum = {rows->kind, rows->name, rows->detail, .process = rows->process,
                           .order = rows->order};
    for (const nsd_summary_row *row = rows; row < rows + count; row++) {
        sum.count += row->count;
        sum.estimated += row->estimated;
        sum.untimed += row->untimed;
        sum.bytes += row->bytes;
        if (figure ? !isfinite(row->value) : *row->detail != '\0')
            sum.detail = row->detail;
        if (!energy || !is_read_elsewhere(summary, row, rows, count))
            sum.value += row->value;
    }
    if (figure && count < workers && isfinite(sum.value))
        sum.detail = "not every process has this figure";
    if (figure ? count < workers || !isfinite(sum.value) : sum.untimed == sum.count)
        sum.value = NAN;
    return sum;
}

/* Returns how many processes made a queue. */
static size_t take_span(nsd_summary *summary)
{
    size_t workers = 0;
    double first = INFINITY, last = 0;
    bool ended = true;
    for (size_t i = 0; i < summary->process_count; i++) {
        const nsd_summary_process *process = &summary->processes[i];
        if (process->first_queue == 0)
            continue;
        workers++;
        first = fmin(first, process->first_queue);
        last = fmax(last, process->ended);
        ended &= process->ended > 0;
    }
    summary->seconds = workers > 0 && ended ? last - first : NAN;
    return workers;
}

void nsd_summary_merge(nsd_summary *summary)
{
    const size_t workers = take_span(summary);
    nsd_summary_row *rows = summary->rows;
    if (!rows)
        return;
    qsort(rows, summary->row_count, sizeof *rows, by_name);
    size_t kept = 0;
    for (size_t begin = 0, end = 0; begin < summary->row_count; begin = end) {
        while (end < summary->row_count && rows[end].kind == rows[begin].kind &&
               strcmp(rows[end].name, rows[begin].name) == 0)
            end++;
        const nsd_summary_row sum = join(summary, rows + begin, end - begin, workers);
        summary->device_seconds += is_command(sum.kind) ? fmax(sum.value, 0) : 0;
        rows[kept++] = sum;
    }
    summary->row_count = kept;
    qsort(rows, kept, sizeof *rows, as_shown);
}

void nsd_summary_free(nsd_summary *summary)
{
    for (size_t i = 0; i < summary->process_count; i++)
        free(summary->processes[i].copy);
    free(summary->processes);
    free(summary->rows);
    *summary = (nsd_summary){0};
}
