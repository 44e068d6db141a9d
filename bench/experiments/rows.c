/* From measured subjects to the rows of the document. */
#include "bench/experiments/harness.h"
#include "host/cli/output.h"

#include <math.h>
#include <string.h>

const bench_unit bench_gigabytes = {"GB/s", 1e-9, true};
const bench_unit bench_gigaflops = {"GFLOP/s", 1e-9, true};
const bench_unit bench_microseconds = {"us", 1e6, false};
const bench_unit bench_milliseconds = {"ms", 1e3, false};

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *bench_add_derived(bench_session *session, const bench_row *row)
{
    const bool measured = isfinite(row->value);
    const double base = row->baseline_name ? row->baseline_value : NAN;
    json_t *baseline = isfinite(base)
                           ? json_pack("{s:s, s:f}", "name", row->baseline_name, "value", base)
                           : json_null();
    json_t *result =
        json_pack("{s:s?, s:s, s:o, s:s, s:b, s:o, s:o, s:o, s:b}", "experiment",
                  session->experiment, "name", row->name, "value", number_or_null(row->value),
                  "unit", row->unit, "higher_is_better", row->higher_is_better, "spread",
                  number_or_null(measured ? row->spread : NAN), "baseline", baseline, "ratio",
                  number_or_null(row->higher_is_better ? row->value / base : base / row->value),
                  "verified", measured && row->verified && !row->failure);
    if (!measured)
        json_object_set_new(result, "reason",
                            json_text(row->reason ? row->reason : "not a finite number"));
    if (row->failure)
        json_object_set_new(result, "failure", json_text(row->failure));
    if (cli_add_result(session->run, result) == NSD_OK)
        return result;
    session->rows_lost = true;
    return NULL;
}

static double value_of(const bench_subject *subject, bench_unit unit)
{
    if (subject->skipped)
        return NAN;
    return unit.scale * (unit.is_rate ? subject->work / subject->seconds : subject->seconds);
}

/* A row is verified only if both the subject and its baseline are. */
static bench_row start_row(const bench_subject *subject, const bench_subject *baseline)
{
    const bench_subject *other = baseline && !baseline->skipped ? baseline : subject;
    const bench_subject *suspect = subject->wrong ? subject : other;
    return (bench_row){
        .reason = subject->skipped || !baseline ? subject->reason : baseline->reason,
        .verified = subject->verified && other->verified,
        .failure = suspect->wrong ? suspect->reason : NULL,
        .baseline_name = baseline ? baseline->name : NULL,
    };
}

json_t *bench_add_row(bench_session *session, const char *name, bench_unit unit,
                      const bench_subject *subject, const bench_subject *baseline)
{
    bench_row row = start_row(subject, baseline);
    row.name = name;
    row.value = value_of(subject, unit);
    row.unit = unit.name;
    row.higher_is_better = unit.is_rate;
    row.spread = subject->spread;
    row.baseline_value = baseline ? value_of(baseline, unit) : NAN;
    json_t *result = bench_add_derived(session, &row);
    if (baseline && baseline->skipped)
        json_object_set_new(result, "baseline_reason", json_text(baseline->reason));
    if (baseline && !baseline->skipped)
        json_set_figure(json_object_get(result, "baseline"), "spread", baseline->spread, NULL);
    if (subject->skipped)
        return result;
    json_set_figure(result, "seconds", subject->seconds, NULL);
    json_object_set_new(result, "samples", json_integer(subject->samples));
    bench_set_figures(result, subject);
    return result;
}

json_t *bench_add_speedup(bench_session *session, const char *name, const bench_subject *subject,
                          const bench_subject *baseline)
{
    const bench_unit unit = {.scale = 1, .is_rate = true};
    bench_row row = start_row(subject, baseline);
    row.name = name;
    row.value = value_of(subject, unit) / value_of(baseline, unit);
    row.unit = "x";
    row.higher_is_better = true;
    row.spread = hypot(subject->spread, baseline->spread);
    row.baseline_value = 1;
    return bench_add_derived(session, &row);
}

void bench_set_caveat(json_t *row, const char *caveat)
{
    json_object_set_new(row, "caveat", json_string(caveat));
}
