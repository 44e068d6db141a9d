/* The summary as a table. */
#include "host/layer/summary.h"

#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_NAME_COLUMNS = 40 /* a longer name gets a line of its own */
};

/* Appends a program's text without the characters that would steer a terminal. */
static void append_text(nsd_text *out, const char *text)
{
    for (; *text; text++)
        nsd_text_append(out, (unsigned char)*text < ' ' || *text == 127 ? "?" : text, 1);
}

static void append_name(nsd_text *out, const char *name, int width)
{
    const bool fits = strlen(name) <= (size_t)width;
    append_text(out, name);
    nsd_text_printf(out, "%s%*s", fits ? "" : "\n", fits ? width - (int)strlen(name) : width, "");
}

static nsd_label time_label(double seconds, bool estimated)
{
    const char *mark = estimated ? "~" : "";
    nsd_label label = {"-"};
    if (seconds >= 1)
        snprintf(label.chars, sizeof label.chars, "%s%.3f s ", mark, seconds);
    else if (seconds >= 1e-3)
        snprintf(label.chars, sizeof label.chars, "%s%.3f ms", mark, 1e3 * seconds);
    else if (seconds >= 0)
        snprintf(label.chars, sizeof label.chars, "%s%.3f us", mark, 1e6 * seconds);
    return label;
}

static void append_title(nsd_text *out, const nsd_summary *summary)
{
    const nsd_summary_process *first = NULL;
    size_t workers = 0;
    for (size_t i = 0; i < summary->process_count; i++)
        if (summary->processes[i].first_queue > 0 && workers++ == 0)
            first = &summary->processes[i];
    if (!first)
        return;
    nsd_text_printf(out, "\nnearside: ");
    append_text(out, first->program);
    if (workers > 1)
        nsd_text_printf(out, " (%zu processes)", workers);
    else if (first->rank >= 0)
        nsd_text_printf(out, " (rank %d)", first->rank);
    nsd_text_printf(out, " on ");
    append_text(out, first->device);
    if (isfinite(summary->seconds))
        nsd_text_printf(out, ", %.3f s from its first queue", summary->seconds);
    nsd_text_printf(out, "\n");
}

static void append_command(nsd_text *out, const nsd_summary *summary, const nsd_summary_row *row,
                           int width)
{
    nsd_label share = {"-"};
    if (isfinite(row->value) && summary->device_seconds > 0)
        snprintf(share.chars, sizeof share.chars, "%.1f%%",
                 100 * row->value / summary->device_seconds);
    append_name(out, row->name, width);
    nsd_text_printf(
        out, "  %9ju  %11s  %11s  %6s  ", (uintmax_t)row->count,
        time_label(row->value, row->estimated > 0).chars,
        time_label(row->value / (double)(row->count - row->untimed), row->estimated > 0).chars,
        share.chars);
    if (row->kind == NSD_ROW_KERNEL)
        append_text(out, *row->detail ? row->detail : "-");
    else
        append_text(out, row->bytes ? nsd_bytes_label(row->bytes).chars : "-");
    if (row->untimed > 0)
        nsd_text_printf(out, " (%ju not timed)", (uintmax_t)row->untimed);
}

static void append_figure(nsd_text *out, const nsd_summary_row *row, int width)
{
    append_name(out, row->name, width);
    nsd_text_printf(out, "  %15.*f  ", row->value == floor(row->value) ? 0 : 3, row->value);
    append_text(out, row->detail);
}

/* Figures that are missing for one reason share a line. Returns the last of them. */
static const nsd_summary_row *append_missing(nsd_text *out, const nsd_summary_row *row,
                                             const nsd_summary_row *end)
{
    append_text(out, row->name);
    while (row + 1 < end && row[1].kind == row->kind && strcmp(row[1].detail, row->detail) == 0) {
        nsd_text_printf(out, ", ");
        append_text(out, (++row)->name);
    }
    nsd_text_printf(out, " not measured: ");
    append_text(out, row->detail);
    return row;
}

static void append_heading(nsd_text *out, nsd_row_kind kind, int width)
{
    const bool kernel = kind == NSD_ROW_KERNEL;
    nsd_text_printf(out, "\n");
    if (kernel || kind == NSD_ROW_TRANSFER)
        nsd_text_printf(out, "%-*s  %9s  %11s  %11s  %6s  %s\n", width,
                        kernel ? "kernel" : "transfer", kernel ? "launches" : "count", "time",
                        "each", "share", kernel ? "setting" : "size");
}

static int name_width(const nsd_summary *summary)
{
    size_t width = strlen("transfer");
    for (const nsd_summary_row *row = summary->rows; row < summary->rows + summary->row_count;
         row++)
        if (row->kind != NSD_ROW_NOTE && strlen(row->name) <= MAX_NAME_COLUMNS)
            width = nsd_max(width, strlen(row->name));
    return (int)width;
}

/* A reader that has gone must not change how the program ends, so SIGPIPE is swallowed. */
static void write_out(const nsd_text *text)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t written = 0;
    for (size_t done = 0; done < text->length && (written >= 0 || errno == EINTR);) {
        written = write(STDERR_FILENO, text->chars + done, text->length - done);
        done += written > 0 ? (size_t)written : 0;
    }
    if (written < 0 && errno == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void nsd_summary_print(const nsd_summary *summary)
{
    nsd_text out = {0};
    const int width = name_width(summary);
    bool has_estimates = false;
    append_title(&out, summary);
    for (size_t i = 0; i < summary->row_count; i++) {
        const nsd_summary_row *row = &summary->rows[i];
        if (i == 0 || row->kind != row[-1].kind)
            append_heading(&out, row->kind, width);
        if (row->kind == NSD_ROW_NOTE)
            append_text(&out, row->name);
        else if (row->kind != NSD_ROW_FIGURE)
            append_command(&out, summary, row, width);
        else if (isfinite(row->value))
            append_figure(&out, row, width);
        else
            i += (size_t)(append_missing(&out, row, summary->rows + summary->row_count) - row);
        nsd_text_printf(&out, "\n");
        has_estimates |= row->estimated > 0;
    }
    if (has_estimates)
        nsd_text_printf(&out, "\nA time with ~ is estimated from a sample of the commands; a trace "
                              "times them all.\n");
    write_out(&out);
    free(out.chars);
}
