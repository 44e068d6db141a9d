/* The ledger and its reader: many threads and names, forks, merging, and damage. */
#include "host/layer/summary.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "tests/support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "ledgers-XXXXXX";

/* Runs `work` in a process that then dies, and returns what it left in its file. */
static nsd_ledger *ledger_after(void (*work)(void), size_t *bytes)
{
    int ends[2];
    char path[PATH_MAX] = "", *data;
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        work();
        (void)!write(ends[1], nsd_ledger_path(), strlen(nsd_ledger_path()));
        _exit(0);
    }
    close(ends[1]);
    assert_true(read(ends[0], path, sizeof path - 1) > 0);
    close(ends[0]);
    waitpid(child, NULL, 0);
    assert_ok(nsd_read_file(path, NSD_LEDGER_MAX_BYTES, &data, bytes));
    unlink(path);
    return (nsd_ledger *)data;
}

static void add_process(nsd_summary *summary, void (*work)(void), double start, double end)
{
    size_t bytes;
    nsd_ledger *ledger = ledger_after(work, &bytes);
    ledger->first_queue = start;
    ledger->ended = end;
    assert_ok(nsd_summary_add(summary, ledger, bytes));
    free(ledger);
}

static const nsd_summary_row *row_named(const nsd_summary *summary, const char *name)
{
    static const nsd_summary_row none;
    for (size_t i = 0; i < summary->row_count; i++)
        if (strcmp(summary->rows[i].name, name) == 0)
            return &summary->rows[i];
    fail_msg("no row is named %.100s", name);
    return &none;
}

/* Names that differ only after 500 bytes. */
static const char *long_name(char name[512], int number)
{
    snprintf(name, 512, "%0510d", number);
    return name;
}

static void *add_all_names(void *unused)
{
    char name[512];
    for (int i = 0; i < NSD_LEDGER_MAX_COMMANDS + 10; i++) {
        nsd_ledger_add(nsd_ledger_row_for(long_name(name, i), true), true, 1000, 0);
        nsd_ledger_note("Note %d.", i % 200);
    }
    return unused;
}

static void add_on_threads(void)
{
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, add_all_names, NULL);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void threads_lose_nothing_and_limits_hold(void **state)
{
    (void)state;
    char name[512];
    nsd_summary summary = {0};
    add_process(&summary, add_on_threads, 1, 2);
    nsd_summary_merge(&summary);
    assert_int_equal(summary.row_count, NSD_LEDGER_MAX_COMMANDS + 1 + NSD_LEDGER_MAX_NOTES + 1);
    assert_string_equal(summary.rows[0].name, "(other kernels)");
    assert_int_equal(summary.rows[0].count, 30);
    for (int i = 0; i < NSD_LEDGER_MAX_COMMANDS; i += 91)
        assert_int_equal(row_named(&summary, long_name(name, i))->count, 3);
    assert_true(fabs(summary.device_seconds - 3e-6 * (NSD_LEDGER_MAX_COMMANDS + 10)) < 1e-12);
    nsd_summary_free(&summary);
}

static void add_some_of_each(void)
{
    nsd_ledger_row *row = nsd_ledger_row_for("gemm", true);
    nsd_ledger_set_setting(row, "32x8, as given");
    nsd_ledger_set_setting(row, "8x16");
    nsd_ledger_add(row, true, 2000000000, 0);
    nsd_ledger_add(row, false, 5, 0);
    nsd_ledger_add(nsd_ledger_row_for("read", false), false, 0, 100);
    nsd_ledger_set_figure(&(nsd_figure){"cycles", 7, "PAPI", NULL});
    nsd_ledger_set_figure(&(nsd_figure){"joules", 50, "one GPU", NULL});
    nsd_ledger_note("Once.");
    const pid_t child = fork();
    if (child == 0) {
        nsd_ledger_add(row, true, 1, 0);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void add_nothing(void)
{
}

static void processes_are_merged(void **state)
{
    (void)state;
    nsd_summary summary = {0};
    add_process(&summary, add_some_of_each, 1, 3);
    add_process(&summary, add_some_of_each, 2, 4);
    add_process(&summary, add_some_of_each, 5, 6);
    add_process(&summary, add_nothing, 0, 0);
    nsd_summary_merge(&summary);
    assert_int_equal(summary.row_count, 5);
    const nsd_summary_row *gemm = row_named(&summary, "gemm");
    assert_true(gemm->count == 6 && gemm->untimed == 3 && gemm->value == 6);
    assert_string_equal(gemm->detail, "8x16");
    assert_int_equal(row_named(&summary, "read")->bytes, 300);
    assert_true(isnan(row_named(&summary, "read")->value));
    assert_true(row_named(&summary, "cycles")->value == 21);
    /* The first two read one meter at the same time. */
    assert_true(row_named(&summary, "joules")->value == 100);
    assert_true(summary.seconds == 5 && summary.device_seconds == 6);
    nsd_summary_free(&summary);

    add_process(&summary, add_some_of_each, 1, 3);
    add_process(&summary, add_nothing, 2, 0);
    nsd_summary_merge(&summary);
    assert_true(isnan(row_named(&summary, "cycles")->value) && isnan(summary.seconds));
    nsd_summary_free(&summary);
}

static void add_samples(void)
{
    const char *const names[] = {"sampled", "not yet sampled", "never timed"};
    for (int i = 0; i < 3; i++) {
        nsd_ledger_row *row = nsd_ledger_row_for(names[i], true);
        for (int k = 0; k < 8; k++)
            nsd_ledger_skip(row, 10);
        if (i < 2)
            nsd_ledger_add(row, true, 5000000000, 10);
        for (int64_t seconds = 1; i == 0 && seconds <= 3; seconds += 2)
            nsd_ledger_add_sample(row, 1000000000 * seconds, 10);
    }
}

static void samples_stand_for_what_was_skipped(void **state)
{
    (void)state;
    nsd_summary summary = {0};
    add_process(&summary, add_samples, 1, 2);
    nsd_summary_merge(&summary);
    const nsd_summary_row *row = row_named(&summary, "sampled");
    assert_true(row->count == 11 && row->estimated == 8 && row->bytes == 110 && row->value == 25);
    assert_true(row_named(&summary, "not yet sampled")->value == 45);
    row = row_named(&summary, "never timed");
    assert_true(row->count == 8 && row->untimed == 8 && row->estimated == 0 && isnan(row->value));
    nsd_summary_free(&summary);
}

/* Whatever is accepted has its strings inside the ledger. */
static bool is_accepted(const char *data, size_t bytes)
{
    nsd_summary summary = {0};
    const nsd_status status = nsd_summary_add(&summary, data, bytes);
    assert_true(status == NSD_OK || (status == NSD_BAD_DATA && summary.row_count == 0));
    nsd_summary_merge(&summary);
    for (size_t i = 0; i < summary.row_count; i++) {
        const char *end = (const char *)summary.processes->copy + bytes;
        assert_true(strchr(summary.rows[i].name, '\0') < end);
        assert_true(strchr(summary.rows[i].detail, '\0') < end);
    }
    nsd_summary_free(&summary);
    return status == NSD_OK;
}

static void damage_is_refused_or_harmless(void **state)
{
    (void)state;
    size_t room, refused = 0;
    nsd_ledger *ledger = ledger_after(add_some_of_each, &room);
    char *data = (char *)ledger, copy[2048];
    const size_t bytes = ledger->bytes;
    assert_true(bytes <= sizeof copy && is_accepted(data, bytes));
    for (size_t length = 0; length < bytes; length++)
        assert_false(is_accepted(data, length));
    for (uint64_t trial = 0; trial < 20000; trial++) {
        memcpy(copy, data, bytes);
        const size_t at = nsd_mix(3 * trial) % nsd_max(bytes, 1);
        memset(copy + at, (int)(nsd_mix(3 * trial + 1) & 255),
               nsd_min(1 + nsd_mix(3 * trial + 2) % 24, bytes - at));
        refused += !is_accepted(copy, bytes);
    }
    assert_in_range(refused, 1000, 19000);
    ledger->version++;
    assert_fails(nsd_summary_add(&(nsd_summary){0}, data, bytes), NSD_BAD_DATA, "version 2");
    free(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_lose_nothing_and_limits_hold),
        cmocka_unit_test(processes_are_merged),
        cmocka_unit_test(samples_stand_for_what_was_skipped),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    if (!mkdtemp(folder) || setenv(NSD_LEDGER_FOLDER_VARIABLE, folder, 1) != 0)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(folder) != 0 || failures;
}
