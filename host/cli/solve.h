/* The parts of `nearside solve`. */
#ifndef NSD_CLI_SOLVE_H
#define NSD_CLI_SOLVE_H

#include "host/cli/lattice_options.h"

#include <nearside/correlator.h>
#include <nearside/propagator.h>

#include <limits.h>

enum {
    SOLVE_MAX_HISTORY = 200,
    SOLVE_MAX_KAPPAS = 32
};

/* solve_request.c: what the command line asks for. */

typedef struct {
    char *const *configurations;
    unsigned configuration_count;
    bool made_up;               /* no field was given, so the only configuration is a random one */
    cli_lattice_options shared; /* its `rhs` is 0 unless --rhs was given */
    nsd_solver_options solver;  /* with the kappa in hand; without Dslash options or callback */
    nsd_multigrid_options multigrid;
    double kappas[SOLVE_MAX_KAPPAS];
    unsigned kappa_count, kappa_index;
    unsigned source[4];
    unsigned axis;
    const char *save; /* a file, a folder, a pattern or NULL */
    bool save_single, no_verify, resume;
    char results[PATH_MAX]; /* on rank 0, the folder of kept results with its slash; or empty */
} solve_request;

extern const cli_option solve_options[];

/* Touches no file and no device. */
nsd_status solve_read_request(const cli_run *run, solve_request *request);

static inline void solve_choose_kappa(solve_request *request, unsigned kappa_index)
{
    request->kappa_index = kappa_index;
    request->solver.kappa = request->kappas[kappa_index];
}

nsd_status solve_check_source(const solve_request *request, const unsigned extent[4]);

/* The lattice to load configuration `index` on. */
nsd_lattice solve_lattice_for(const solve_request *request, unsigned index);

/* "kappa 0.125, csw 1.2, antiperiodic in t" */
typedef struct {
    char chars[256];
} solve_label;

solve_label solve_operator_label(const solve_request *request);
const char *solve_boundary_name(const solve_request *request);

/* solve_measure.c: the solves on one configuration, at one kappa. */

/* Every `stride`th residual of a solve, and its last. */
typedef struct {
    unsigned count, stride;
    unsigned iteration[SOLVE_MAX_HISTORY];
    double residual[SOLVE_MAX_HISTORY];
} solve_history;

typedef struct {
    char path[PATH_MAX];       /* empty without --save */
    nsd_propagator_file *file; /* NULL unless it is being written */
    nsd_failure failure;
} solve_saving;

typedef struct {
    unsigned index; /* of the configuration */
    nsd_gauge_info gauge;
    nsd_dslash_info dslash;          /* its note is not kept */
    nsd_multigrid_options multigrid; /* zero if it was not used */
    double *correlator;              /* from the source's slice on; for free() */
    nsd_solve_info
        solves[NSD_PROPAGATOR_COLUMNS]; /* those that ran together share their time equally */
    solve_history history;              /* of the longest solve */
    double load_seconds,
        operator_seconds; /* for the gauge field, and for putting it on the device */
    solve_saving saving;
} solve_outcome;

/* One solver serves every kappa, and every configuration that suits it. This starts as zero but for
 * its first two members, and must not move. */
typedef struct {
    cli_run *run;
    const solve_request *request;
    nsd_solver *solver; /* for nsd_solver_destroy() */
    unsigned loaded;    /* the configuration that it has */
    nsd_gauge_info gauge;
    solve_outcome *outcome;
    unsigned column, batch; /* the first column of the current solve, and how many it has */
    solve_history history;  /* of the current solve */
} solve_session;

/* Collective. Start from an outcome that is zero but for its index. */
nsd_status solve_configuration(solve_session *session, solve_outcome *outcome);

/* solve_save.c: --save. Without the option these do nothing. */

nsd_status solve_save_path(const solve_request *request, unsigned index, char path[PATH_MAX]);

/* Passes every propagator's path to cli_check_output(). */
nsd_status solve_check_save_paths(cli_run *run, solve_request *request);

/* Collective. A failure is kept in `saving`, removes the unfinished file and makes the later calls
 * do nothing, so that the solves go on. The outcome needs its index and its gauge field's info. */
void solve_save_begin(const cli_run *run, const solve_request *request, solve_outcome *outcome);
void solve_save_column(solve_saving *saving, unsigned column, const void *x, const void *b);
void solve_save_commit(solve_saving *saving);

/* Releases the file, and removes it unless it was committed. */
void solve_save_abandon(solve_saving *saving);

/* solve_kept.c: results that outlast the command. On other ranks than 0 these do nothing. */

nsd_status solve_choose_results_folder(const cli_run *run, solve_request *request);

/* What tells a configuration from any other, to be taken before it is read. May be NULL. */
json_t *solve_identify_gauge(const solve_request *request, unsigned index);

/* A failure is only a warning. */
void solve_keep(const cli_run *run, const solve_request *request, json_t *gauge,
                const solve_outcome *outcome, json_t *result);

/* A new reference to the kept result, or NULL. */
json_t *solve_find_kept(const solve_request *request, json_t *gauge, unsigned index);

/* Removes the cache folder's results that no run has written or taken for a month. */
void solve_forget_unused(const cli_run *run, const solve_request *request);

/* solve_result.c: the document and the tables. */

nsd_status solve_declare_plots(cli_run *run, const solve_request *request);
nsd_status solve_report(cli_run *run, const solve_request *request, const solve_outcome *outcome);

/* Takes over `result`. */
nsd_status solve_report_kept(cli_run *run, const solve_request *request, unsigned index,
                             json_t *result);
nsd_status solve_report_failure(cli_run *run, const solve_request *request, unsigned index,
                                const char *reason);

#endif
