/* What the real layer adds to a launch. A loader takes its layers once, so this program runs again
 * under `nearside run`, where these rows have a value and no baseline. */
#include "bench/experiments/launch.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/layer/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const names[] = {"schedule/layer/back-to-back", "schedule/layer/round-trip"};

typedef struct {
    const bench_session *session;
    json_t *document;
} second_run;

static int is_layer(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    return strcmp(basename(library->dlpi_name), "libnearside-layer.so") == 0;
}

static nsd_status start_again(const bench_session *session, int output, pid_t *child)
{
    char self[PATH_MAX];
    NSD_REQUIRE(realpath("/proc/self/exe", self), NSD_UNSUPPORTED, "cannot find this program: %s",
                strerror(errno));
    const char *device = nsd_device_get_info(session->run->device)->name;
    const char *words[] = {self,     "run",      "--",     self,
                           "bench",  "schedule", "--only", "schedule/layer/",
                           "--json", "--device", device,   session->quick ? "--quick" : NULL,
                           NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawn(child, self, &files, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&files);
    NSD_REQUIRE(!error, NSD_UNSUPPORTED, "cannot start a process: %s", strerror(error));
    return NSD_OK;
}

static nsd_status run_under_layer(void *context)
{
    second_run *again = context;
    int ends[2];
    pid_t child;
    NSD_REQUIRE(pipe2(ends, O_CLOEXEC) == 0, NSD_UNSUPPORTED, "cannot make a pipe: %s",
                strerror(errno));
    cli_progress("launches under the layer", -1);
    const nsd_status status = start_again(again->session, ends[1], &child);
    close(ends[1]);
    again->document = json_loadfd(ends[0], 0, NULL);
    close(ends[0]);
    NSD_TRY(status);
    waitpid(child, NULL, 0);
    return NSD_OK;
}

static nsd_status read_subject(const json_t *document, size_t index, bench_subject *subject)
{
    json_t *row = json_array_get(json_object_get(document, "results"), index);
    const char *reason = NULL, *failure = NULL;
    int verified = 0, samples = 0;
    NSD_REQUIRE(json_unpack(row, "{s?s, s?s}", "reason", &reason, "failure", &failure) == 0,
                NSD_UNSUPPORTED,
                "a second process failed: to see why, run 'nearside run -- nearside bench "
                "schedule --only schedule/layer/'");
    NSD_REQUIRE(json_unpack(row, "{s:F, s:F, s:i, s:b}", "seconds", &subject->seconds, "spread",
                            &subject->spread, "samples", &samples, "verified", &verified) == 0,
                NSD_UNSUPPORTED, "%s", reason ? reason : "a second process gave no time");
    subject->samples = (unsigned)samples;
    subject->verified = verified;
    subject->wrong = failure != NULL;
    snprintf(subject->reason, sizeof subject->reason, "%s", failure ? failure : "");
    return NSD_OK;
}

static nsd_status measure_here(const bench_session *session, size_t index, bench_subject *subject)
{
    nsd_status status = bench_plain_launch_subject(session, index == 1, subject);
    if (status == NSD_OK)
        status = bench_measure(session, names[index], subject, 1);
    bench_release(subject, 1);
    return status;
}

static nsd_status require_a_comparison(const bench_session *session)
{
    NSD_REQUIRE(!session->run->comm, NSD_UNSUPPORTED,
                "this starts a second process: run it without mpiexec");
    NSD_REQUIRE(!getenv(NSD_LEDGER_FOLDER_VARIABLE), NSD_UNSUPPORTED,
                "the layer did not load: 'nearside run -- nearside devices' says why");
    return NSD_OK;
}

static nsd_status compare(bench_session *session, size_t index, second_run *again)
{
    bench_subject layered = {.joules = NAN,
                             .joules_reason = "energy was not measured for this case"},
                  plain;
    nsd_status status = require_a_comparison(session);
    if (status == NSD_OK && !again->document)
        status = bench_without_cache(run_under_layer, again);
    if (status == NSD_OK)
        status = read_subject(again->document, index, &layered);
    NSD_TRY(bench_admit(session, &layered, status));
    if (layered.skipped) {
        bench_add_row(session, names[index], bench_microseconds, &layered, NULL);
        return NSD_OK;
    }
    NSD_TRY(measure_here(session, index, &plain));
    strcpy(plain.name, "without the layer");
    json_t *row = bench_add_row(session, names[index], bench_microseconds, &layered, &plain);
    const double added = layered.seconds - plain.seconds;
    json_set_figure(row, "added_seconds", added, plain.reason);
    if (!plain.skipped)
        json_object_set_new(row, "detail", json_sprintf("the layer adds %.2f us", 1e6 * added));
    return NSD_OK;
}

static nsd_status measure_under_layer(bench_session *session, size_t index)
{
    bench_subject layered;
    NSD_TRY(measure_here(session, index, &layered));
    json_t *row = bench_add_row(session, names[index], bench_microseconds, &layered, NULL);
    json_object_set_new(row, "baseline_reason", json_string("this process is under the layer"));
    return NSD_OK;
}

nsd_status bench_layer_cost(bench_session *session)
{
    second_run again = {.session = session};
    const bool is_under_layer = dl_iterate_phdr(is_layer, NULL) && !session->run->comm;
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(names) && status == NSD_OK; i++)
        if (bench_wants(session, names[i]))
            status = is_under_layer ? measure_under_layer(session, i) : compare(session, i, &again);
    json_decref(again.document);
    return status;
}
