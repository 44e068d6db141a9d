#include "host/cli/trace_file.h"

#include "host/cli/output_files.h"
#include "host/measure/trace.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

nsd_status cli_trace_begin(cli_run *run, double *origin)
{
    const char *path = cli_value(run, "trace");
    if (!path)
        return NSD_OK;
    const nsd_comm *comm = run->comm;
    NSD_TRY(nsd_comm_agree(
        comm, cli_check_output(run, (cli_output){"trace", path, CLI_TRACE_FILE, .input = NULL})));
    /* The ranks of one node share a clock. Ranks on different nodes use the time of the collective
     * call above. */
    *origin = nsd_now();
    if (nsd_comm_node_size(comm) == nsd_comm_size(comm))
        NSD_TRY(nsd_comm_broadcast(comm, 0, origin, sizeof *origin));
    return nsd_comm_agree(comm, nsd_trace_begin());
}

/* Rank 0's file. After a failure nothing more is written, but the ranks' messages are still
 * received. */
typedef struct {
    nsd_draft draft;
    uint64_t length;
    nsd_status status;
} trace_file;

static void append(trace_file *file, const char *chars, size_t length)
{
    if (file->status == NSD_OK)
        file->status = nsd_draft_write(&file->draft, file->length, chars, length);
    file->length += length;
}

/* Sends a rank's part to rank 0 in pieces, which bounds rank 0's memory. A short piece ends it. */
static nsd_status pass_part(const nsd_comm *comm, unsigned from, const nsd_text *part,
                            trace_file *file)
{
    enum {
        TRACE_TAG = 0x7ace
    };
    static struct {
        size_t length;
        char chars[1 << 18];
    } piece;
    const bool sends = nsd_comm_rank(comm) == from;
    const nsd_message message = {&piece, sizeof piece, sends ? 0 : from, TRACE_TAG, sends};
    size_t done = 0;
    do {
        if (sends) {
            piece.length = nsd_min(sizeof piece.chars, part->length - done);
            memcpy(piece.chars, part->chars + done, piece.length);
        }
        NSD_TRY(nsd_comm_exchange(comm, &message, 1));
        if (!sends)
            append(file, piece.chars, piece.length);
        done += piece.length;
    } while (piece.length == sizeof piece.chars);
    return NSD_OK;
}

static nsd_status collect_parts(const nsd_comm *comm, const nsd_text *own, trace_file *file)
{
    append(file, NSD_TRACE_HEAD, strlen(NSD_TRACE_HEAD));
    append(file, own->chars, own->length);
    for (unsigned from = 1; from < nsd_comm_size(comm); from++)
        NSD_TRY(pass_part(comm, from, own, file));
    append(file, NSD_TRACE_TAIL, strlen(NSD_TRACE_TAIL));
    return file->status;
}

static nsd_status write_parts(const nsd_comm *comm, const char *path, const nsd_text *part)
{
    const unsigned rank = nsd_comm_rank(comm);
    trace_file file = {.status = NSD_OK};
    NSD_TRY(nsd_comm_agree(comm, rank == 0 ? nsd_draft_begin(path, &file.draft) : NSD_OK));
    return nsd_comm_agree(comm, rank == 0
                                    ? nsd_draft_end(&file.draft, collect_parts(comm, part, &file))
                                    : pass_part(comm, rank, part, &file));
}

nsd_status cli_trace_end(const cli_run *run, double origin)
{
    const char *path = cli_value(run, "trace");
    if (!path)
        return NSD_OK;
    nsd_text part = {0};
    uint64_t left_out = 0;
    nsd_status status = nsd_comm_agree(
        run->comm, nsd_trace_end_part(nsd_comm_rank(run->comm), origin, &part, &left_out));
    if (status == NSD_OK)
        status = write_parts(run->comm, path, &part);
    free(part.chars);
    NSD_TRY(status);

    double all_left_out = (double)left_out;
    NSD_TRY(nsd_comm_sum(run->comm, &all_left_out, 1));
    if (all_left_out > 0)
        cli_note(run, "the trace leaves out %.0f spans, as it holds %d a rank: trace a shorter run",
                 all_left_out, NSD_TRACE_MAX_SPANS);
    return NSD_OK;
}
