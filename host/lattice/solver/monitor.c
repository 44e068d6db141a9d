/* Watches each right-hand side converge: when to update, to restart, to stop and to give up. One
 * that stops waits for the next update, which gives its verdict. Residuals here are relative to the
 * source, and iterations are the right-hand side's own. */
#include "host/lattice/solver/krylov.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>

enum {
    MAX_SETBACKS = 4,
    MIN_STAGE = 10, /* iterations; fewer say nothing of the pace */
    MAX_LOSSES = 2, /* while there is more precision to turn to */
    MAX_PATIENCE = 1000
};

/* A running residual this far above the source has diverged. */
static const double divergence = 1e8;

typedef enum {
    GOES_ON,
    SOLVED,
    CANNOT_START,
    BROKE_DOWN,
    HELD_BY_ROUNDING,
    AT_THE_LIMIT,
    STALLED
} verdict;

typedef struct {
    verdict verdict;
    double target;
    double unit;    /* |r| over this is the residual, as at the last update */
    double running; /* or the true one, just after an update */
    double first;   /* true residual */
    double best;    /* true residual */
    double highest; /* running residual since the last update */
    double checked; /* `lowest` at the last checkpoint */
    double lowest;  /* running residual, and when */
    unsigned lowest_at, started_at;
    unsigned setbacks; /* restarts and false convergences since `best` last improved */
    bool broke_down;   /* the latest setback was a breakdown */
    bool drifts;       /* an update has found the running residual well below the true one */
    unsigned losses;   /* of the search directions, by such a drift */
} track;

typedef struct {
    nsd_krylov *k;
    const nsd_solve_goal *goal;
    nsd_fallback fallback;
    nsd_solve_record *record;
    unsigned rhs;
    track tracks[NSD_MAX_RHS];
} monitor;

/* Where there is a fallback, a pause may last little longer than the progress before it. */
static bool has_stalled(const monitor *m, unsigned j)
{
    const track *t = &m->tracks[j];
    const size_t progress = t->lowest_at - t->started_at;
    const size_t patience[] = {[NSD_NO_FALLBACK] = MAX_PATIENCE,
                               [NSD_ANOTHER_METHOD] = 200 + progress,
                               [NSD_MORE_PRECISION] = 200 + progress};
    return m->k->method->may_stall && m->record->each[j].iterations - t->lowest_at >=
                                          nsd_min(patience[m->fallback], MAX_PATIENCE);
}

/* The pace is checked after each eighth of the limit. */
static bool is_at_checkpoint(const monitor *m, unsigned j)
{
    const unsigned stage = m->goal->max_iterations / 8;
    const unsigned done = m->record->each[j].iterations - m->tracks[j].started_at;
    return stage >= MIN_STAGE && done > 0 && done % stage == 0;
}

/* More precision takes over unless the last stage's pace would need only half of what is left. */
static bool is_too_slow(const monitor *m, unsigned j)
{
    const track *t = &m->tracks[j];
    const unsigned limit = m->goal->max_iterations, left = limit - m->record->each[j].iterations;
    return m->fallback == NSD_MORE_PRECISION && is_at_checkpoint(m, j) &&
           log(t->lowest / t->target) / 8 * limit > log(t->checked / t->lowest) * left / 2;
}

/* Judges by its mean rate so far. */
static bool fails_trial(const monitor *m, unsigned j)
{
    const track *t = &m->tracks[j];
    const unsigned trial = m->goal->trial_iterations;
    const unsigned done = m->record->each[j].iterations - t->started_at;
    return trial && done && done % trial == 0 &&
           done * (log(t->lowest / t->target) + m->goal->later_fall) >
               trial * log(t->first / t->lowest);
}

static verdict verdict_on_length(const monitor *m, unsigned j)
{
    if (m->record->each[j].iterations >= m->goal->max_iterations)
        return AT_THE_LIMIT;
    return has_stalled(m, j) || is_too_slow(m, j) || fails_trial(m, j) ? STALLED : GOES_ON;
}

static void take_true_residual(monitor *m, unsigned j)
{
    const nsd_krylov *k = m->k;
    track *t = &m->tracks[j];
    t->running = t->highest = nsd_relative_residual(k->true_r2[j], k->system.source2[j]);
    t->unit = sqrt(k->r2[j]) / t->running;
    m->record->each[j].true_residual = t->running;
}

static void judge(monitor *m, unsigned j)
{
    track *t = &m->tracks[j];
    if (t->running <= t->target)
        t->verdict = SOLVED;
    else if (t->setbacks >= MAX_SETBACKS)
        t->verdict = t->broke_down ? BROKE_DOWN : HELD_BY_ROUNDING;
    else if (t->losses >= MAX_LOSSES && m->fallback == NSD_MORE_PRECISION)
        t->verdict = HELD_BY_ROUNDING;
    else
        t->verdict = verdict_on_length(m, j);
}

/* Returns whether the right-hand side must restart. */
static bool review(monitor *m, unsigned j, double running2)
{
    track *t = &m->tracks[j];
    const bool diverged = !(t->running < divergence), seemed_solved = t->running <= t->target;
    /* The search directions are useless once the running residual is far below the true one. */
    const bool restarts = diverged || !(m->k->r2[j] < 4 * running2);
    t->drifts |= m->k->r2[j] > 1.1 * running2;
    t->losses += restarts && !diverged;
    take_true_residual(m, j);
    m->record->each[j].reliable_updates++;
    if (t->running < 0.9 * t->best) {
        t->setbacks = 0;
    } else if (restarts || seemed_solved) {
        t->setbacks++;
        t->broke_down = diverged;
    }
    t->best = fmin(t->best, t->running);
    if ((restarts || seemed_solved) && t->running < m->goal->enough)
        t->target = fmax(t->target, t->running);
    judge(m, j);
    return restarts;
}

static nsd_rhs_set finished(const monitor *m)
{
    nsd_rhs_set set = ~nsd_first_rhs(m->rhs);
    for (unsigned j = 0; j < m->rhs; j++)
        if (m->tracks[j].verdict != GOES_ON)
            set |= nsd_one_rhs(j);
    return set;
}

static nsd_status update(monitor *m)
{
    nsd_krylov *k = m->k;
    double running2[NSD_MAX_RHS];
    nsd_rhs_set diverged = 0;
    for (unsigned j = 0; j < m->rhs; j++) {
        running2[j] = k->r2[j];
        if (!(m->tracks[j].running < divergence))
            diverged |= nsd_one_rhs(j);
    }
    NSD_TRY(nsd_krylov_update(k, diverged));
    m->record->all.reliable_updates++;
    for (unsigned j = 0; j < m->rhs; j++)
        if (m->tracks[j].verdict == GOES_ON && review(m, j, running2[j]))
            k->restarts |= nsd_one_rhs(j);
    k->stopped = finished(m);
    k->restarts &= ~k->stopped;
    return ~(k->stopped | k->restarts) ? k->method->refresh(k) : NSD_OK;
}

/* The fall of the running residual that makes an update due. */
static double drop_of(const track *t, nsd_precision precision)
{
    static const double drops[] = {[NSD_DOUBLE] = 1e-6, [NSD_SINGLE] = 1e-2, [NSD_HALF] = 1e-1};
    return t->drifts ? 2 * drops[precision] : drops[precision];
}

/* Notes a step of one right-hand side, and returns whether that now wants an update. The margin
 * makes it rare that one which has stopped must go on. */
static bool follow(monitor *m, unsigned j)
{
    nsd_krylov *k = m->k;
    nsd_solve_info *info = &m->record->each[j];
    track *t = &m->tracks[j];
    if (is_at_checkpoint(m, j))
        t->checked = t->lowest;
    info->iterations++;
    info->method = k->method->id;
    info->precision = k->r->format.precision;
    t->running = sqrt(k->r2[j]) / t->unit;
    t->highest = fmax(t->highest, t->running);
    if (t->running < t->lowest) {
        t->lowest = t->running;
        t->lowest_at = info->iterations;
    }
    if (t->running > 0.9 * t->target && t->running < divergence &&
        verdict_on_length(m, j) == GOES_ON)
        return t->running < drop_of(t, info->precision) * t->highest;
    k->stopped |= nsd_one_rhs(j);
    return false;
}

static void report(const monitor *m)
{
    double worst = 0;
    for (unsigned j = 0; j < m->rhs; j++)
        worst = fmax(worst,
                     m->tracks[j].running < divergence ? m->tracks[j].running : m->tracks[j].best);
    m->goal->progress(m->goal->progress_context, m->record->all.iterations, worst);
}

static nsd_status iterate(monitor *m)
{
    nsd_krylov *k = m->k;
    nsd_solve_info *all = &m->record->all;
    NSD_TRY(nsd_krylov_step(k));
    all->iterations++;
    all->method = k->method->id;
    all->precision = k->r->format.precision;
    bool is_due = false;
    for (unsigned j = 0; j < m->rhs; j++)
        if (!nsd_has_rhs(k->stopped, j))
            is_due |= follow(m, j);
    if (is_due || !~k->stopped)
        NSD_TRY(update(m));
    if (m->goal->progress)
        report(m);
    return nsd_check_interrupt(k->r->decomposition->geometry.comm);
}

/* Keeps the guesses that are better than zero. */
static nsd_status begin(monitor *m)
{
    nsd_krylov *k = m->k;
    const nsd_rhs_set guessed = m->goal->has_guess ? nsd_first_rhs(m->rhs) : 0;
    nsd_rhs_set useful = 0;
    NSD_TRY(nsd_krylov_begin(k, guessed));
    for (unsigned j = 0; j < m->rhs; j++)
        if (nsd_has_rhs(guessed, j) && k->true_r2[j] <= k->system.source2[j])
            useful |= nsd_one_rhs(j);
    return useful == guessed ? NSD_OK : nsd_krylov_begin(k, useful);
}

static void start_track(monitor *m, unsigned j)
{
    track *t = &m->tracks[j];
    /* The margin allows for the whole system's residual, which rounds differently. */
    t->target = 0.95 * m->goal->tolerance[j];
    take_true_residual(m, j);
    t->first = t->checked = t->best = t->lowest = t->running;
    t->started_at = t->lowest_at = m->record->each[j].iterations;
    judge(m, j);
    if (t->verdict == GOES_ON && !isfinite(t->running + m->k->r2[j]))
        t->verdict = CANNOT_START;
}

static nsd_status explain(const monitor *m, unsigned j)
{
    const track *t = &m->tracks[j];
    const char *method = m->k->method->name;
    const unsigned iterations = m->record->each[j].iterations;
    NSD_REQUIRE(
        t->verdict != CANNOT_START, NSD_NOT_CONVERGED,
        "the solver broke down at the start: the clover term is singular, or kappa is huge");
    NSD_REQUIRE(t->verdict != BROKE_DOWN, NSD_NOT_CONVERGED,
                "%s broke down after %u iterations, at a residual of %.2e: M may be singular",
                method, iterations, t->best);
    NSD_REQUIRE(t->verdict != AT_THE_LIMIT, NSD_NOT_CONVERGED,
                "%s reached the limit of %u iterations, at a residual of %.2e", method, iterations,
                t->running);
    NSD_REQUIRE(t->verdict != STALLED, NSD_NOT_CONVERGED,
                "%s made no progress in %u iterations, at a residual of %.2e: try CG", method,
                iterations - t->lowest_at, t->lowest);
    return t->verdict == SOLVED ? NSD_OK : nsd_fail_by_rounding(m->goal->tolerance[j], t->best);
}

nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_krylov_method *method,
                            const nsd_solve_goal *goal, nsd_fallback fallback,
                            nsd_solve_record *record)
{
    monitor m = {k, goal, fallback, record, .rhs = k->system.b->format.rhs};
    NSD_TRY(nsd_krylov_use(k, method));
    NSD_TRY(begin(&m));
    for (unsigned j = 0; j < m.rhs; j++)
        start_track(&m, j);
    k->stopped = finished(&m);
    k->restarts &= ~k->stopped;
    while (~k->stopped)
        NSD_TRY(iterate(&m));
    for (unsigned j = 0; j < m.rhs; j++)
        NSD_TRY(explain(&m, j));
    return NSD_OK;
}
