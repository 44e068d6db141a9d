#include "host/layer/totals.h"

#include "host/layer/ledger_file.h"
#include "host/layer/settings.h"
#include "host/layer/summary.h"
#include "host/measure/tally.h"
#include "host/measure/trace.h"
#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    _Atomic pid_t process; /* that began them */
    pid_t loading_process;
    nsd_device *device;
    nsd_region *counters, *energy;
    pthread_t meter_thread;
    bool metering, tracing;
    bool started_papi;
    char trace_path[PATH_MAX]; /* without the command */
} totals;

/* PAPI runs one event set a thread, so counting would make the program's own PAPI_start() fail. */
static bool program_uses_papi(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    const bool linked = program && dlsym(program, "PAPI_library_init");
    void *address = dlsym(RTLD_DEFAULT, "PAPI_is_initialized");
    int (*is_initialized)(void);
    memcpy(&is_initialized, &address, sizeof address);
    (void)dlerror();
    return linked || (!totals.started_papi && address && is_initialized());
}

static nsd_status check_counters(const char *names)
{
    if (!*names || program_uses_papi())
        return NSD_OK;
    totals.started_papi = true;
    const nsd_status status = nsd_tally_check_names(names);
    NSD_REQUIRE(status == NSD_OK, status, "NEARSIDE_RUN_COUNTERS: %s", nsd_last_error());
    return NSD_OK;
}

static bool may_replace(const char *path)
{
    char start[256];
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return access(path, F_OK) != 0;
    const ssize_t bytes = nsd_read_at(file, 0, start, sizeof start);
    close(file);
    return bytes == 0 || (bytes > 0 && memmem(start, (size_t)bytes, "\"traceEvents\"", 13));
}

static nsd_status check_trace(const char *path)
{
    if (!*path || nsd_ledger_path())
        return NSD_OK;
    nsd_draft draft;
    NSD_TRY(nsd_layer_path_of_rank(path, nsd_layer_rank(), totals.trace_path));
    NSD_REQUIRE(nsd_draft_begin(totals.trace_path, &draft) == NSD_OK, NSD_IO_ERROR,
                "NEARSIDE_RUN_TRACE: %s", nsd_last_error());
    nsd_draft_end(&draft, NSD_IO_ERROR);
    NSD_REQUIRE(may_replace(totals.trace_path), NSD_BAD_ARGUMENT,
                "NEARSIDE_RUN_TRACE would overwrite %s, which is not a trace", totals.trace_path);
    return NSD_OK;
}

static nsd_status load_settings(void)
{
    NSD_TRY(nsd_layer_settings_load());
    NSD_TRY(check_counters(nsd_layer_settings_get()->counters));
    return check_trace(nsd_layer_settings_get()->trace);
}

static void print_summary(const nsd_ledger *ledger)
{
    nsd_summary summary = {0};
    nsd_summary_add(&summary, ledger, ledger->bytes);
    nsd_summary_merge(&summary);
    nsd_summary_print(&summary);
    nsd_summary_free(&summary);
}

/* A note may tell why the program never came to make a queue. */
static void print_early_notes(void)
{
    if (getpid() == totals.loading_process && nsd_ledger_get()->first_queue == 0)
        print_summary(nsd_ledger_get());
}

nsd_status nsd_layer_begin(void)
{
    totals.loading_process = getpid();
    if (!nsd_ledger_path())
        atexit(print_early_notes);
    const nsd_status status = load_settings();
    if (status != NSD_OK)
        dprintf(STDERR_FILENO, "nearside: %s; the program gets no OpenCL device\n",
                nsd_last_error());
    return status;
}

static void withhold(const char *name, const char *reason)
{
    nsd_ledger_set_figure(&(nsd_figure){name, NAN, NULL, reason});
}

static void *begin_energy(void *unused)
{
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.skip_device_time = options.skip_counters = true;
    if (nsd_region_begin(totals.device, &options, &totals.energy) != NSD_OK)
        withhold("joules", nsd_last_error());
    return unused;
}

/* A GPU's meter is slow to open and to step, so another thread waits for it. That thread, and any
 * that it starts, takes none of the program's signals. */
static void begin_energy_aside(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    totals.metering = pthread_create(&totals.meter_thread, NULL, begin_energy, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!totals.metering)
        withhold("joules", "no thread could be started to open the meter");
}

static void begin_counters(const char *names)
{
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.skip_device_time = options.skip_energy = true;
    options.counters = *names ? names : NULL;
    if (program_uses_papi())
        nsd_ledger_note("No counters are taken, since the program uses PAPI itself.");
    else if (nsd_region_begin(totals.device, &options, &totals.counters) != NSD_OK)
        nsd_ledger_note("No counters are taken: %s.", nsd_last_error());
}

void nsd_layer_totals_begin(nsd_device *device)
{
    const nsd_layer_settings *settings = nsd_layer_settings_get();
    const nsd_device_info *info = nsd_device_get_info(device);
    totals.device = device;
    nsd_ledger_set_fact("device", info->name);
    nsd_ledger_set_fact("driver", info->driver);
    nsd_ledger_set_fact("platform", info->platform);
    begin_counters(settings->counters);
    begin_energy_aside();
    nsd_ledger_get()->first_queue = nsd_now();
    totals.tracing = *settings->trace && nsd_trace_begin() == NSD_OK;
    if (*settings->trace && !totals.tracing)
        nsd_ledger_note("No trace is recorded: %s.", nsd_last_error());
    totals.process = getpid();
}

/* The first figure is the region's wall time, which the ledger has already. */
static void end_region(nsd_region *region)
{
    if (region && nsd_region_end(region) != NSD_OK)
        nsd_ledger_note("Some figures are missing: %s.", nsd_last_error());
    for (size_t i = 1; nsd_region_figure(region, i); i++)
        nsd_ledger_set_figure(nsd_region_figure(region, i));
    nsd_region_destroy(region);
}

static nsd_status write_trace(const char *ledger_path, uint64_t *left_out)
{
    char part_path[PATH_MAX];
    nsd_text text = {0};
    nsd_text_printf(&text, "%s", ledger_path ? "" : NSD_TRACE_HEAD);
    nsd_status status = nsd_trace_end_part(0, nsd_ledger_get()->first_queue, &text, left_out);
    nsd_text_printf(&text, "%s", ledger_path ? "\n" : NSD_TRACE_TAIL);
    if (status == NSD_OK && text.failed)
        status = NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    if (ledger_path)
        nsd_join_path(part_path, ledger_path, NSD_LEDGER_TRACE_ENDING);
    if (status == NSD_OK)
        status =
            nsd_write_file(ledger_path ? part_path : totals.trace_path, text.chars, text.length);
    free(text.chars);
    return status;
}

static void end_trace(void)
{
    uint64_t left_out = 0;
    if (write_trace(nsd_ledger_path(), &left_out) != NSD_OK)
        nsd_ledger_note("The trace is lost: %s.", nsd_last_error());
    else if (left_out > 0)
        nsd_ledger_note("The trace leaves out %ju commands: it holds the first %d of a process "
                        "that have times.",
                        (uintmax_t)left_out, NSD_TRACE_MAX_SPANS);
}

void nsd_layer_totals_end(void)
{
    if (atomic_exchange(&totals.process, 0) != getpid())
        return;
    nsd_ledger *ledger = nsd_ledger_get();
    const double ended = nsd_now();
    end_region(totals.counters);
    if (totals.metering)
        pthread_join(totals.meter_thread, NULL);
    end_region(totals.energy);
    if (totals.tracing)
        end_trace();
    ledger->ended = ended;
    if (!nsd_ledger_path())
        print_summary(ledger);
}
