#include "bench/experiments/load.h"

#include "host/cli/output.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/times.h>
#include <unistd.h>

/* The columns of the first line of /proc/stat. */
enum {
    USER,
    NICE,
    SYSTEM,
    STEAL = 7,
    COLUMNS
};

bench_load bench_read_load(const cli_run *run)
{
    bench_load load = {.average = NAN};
    getloadavg(&load.average, 1);
    char line[256] = "";
    FILE *file = fopen("/proc/stat", "re");
    const bool readable = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    char *next = line + sizeof "cpu";
    for (int column = 0; readable && column < COLUMNS; column++) {
        const double ticks = strtod(next, &next);
        load.all_ticks += ticks;
        load.others_ticks += column <= SYSTEM || column == STEAL ? ticks : 0;
    }
    /* The other ranks of this node are taken to use as much time as this one. */
    struct tms own;
    times(&own);
    load.others_ticks -= (double)(own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime) *
                         nsd_comm_node_size(run->comm);
    return load;
}

nsd_status bench_record_load(const cli_run *run, const bench_load *start)
{
    static const char *const keys[] = {"load_average", "other_load", "host_cores"};
    const bench_load end = bench_read_load(run);
    const double cores = (double)sysconf(_SC_NPROCESSORS_ONLN);
    const double ticks = end.all_ticks - start->all_ticks;
    const double others = fmax(end.others_ticks - start->others_ticks, 0);
    double figures[] = {start->average, ticks > 0 ? cores * others / ticks : NAN, cores};
    NSD_TRY(nsd_comm_max(run->comm, figures, NSD_COUNT_OF(figures)));
    json_t *context = json_object_get(run->document, "context");
    json_object_del(context, "other_load_reason");
    for (size_t i = 0; i < NSD_COUNT_OF(keys); i++)
        json_set_figure(context, keys[i], figures[i], "the system does not report it");
    return NSD_OK;
}
