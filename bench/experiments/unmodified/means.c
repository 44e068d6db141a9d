/* Rows that sum up the rows of the unmodified kernels. */
#include "bench/experiments/unmodified/kernels.h"

#include <math.h>

static double number_at(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_at(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

static json_t *add_summary(bench_session *session, const char *name,
                           json_t *const rows[UNMODIFIED_KERNELS], double value, double spread)
{
    bench_row summary = {.name = name,
                         .value = value,
                         .unit = "x",
                         .higher_is_better = true,
                         .spread = spread,
                         .baseline_name = "the launch as given",
                         .baseline_value = 1,
                         .verified = true};
    json_int_t count = 0;
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++) {
        const bool measured = !isnan(number_at(rows[i], "value"));
        count += measured;
        summary.verified &= !measured || json_is_true(json_object_get(rows[i], "verified"));
        if (!summary.reason)
            summary.reason = text_at(rows[i], "reason");
    }
    json_t *row = bench_add_derived(session, &summary);
    json_object_set_new(row, "kernels", json_integer(count));
    if (count > 0 && count < UNMODIFIED_KERNELS)
        bench_set_caveat(row, "some of the kernels were not measured");
    return row;
}

void unmodified_add_mean(bench_session *session, const char *name,
                         json_t *const rows[UNMODIFIED_KERNELS])
{
    double log_sum = 0, spread = 0, count = 0;
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++) {
        if (isnan(number_at(rows[i], "value")))
            continue;
        log_sum += log(number_at(rows[i], "value"));
        spread = hypot(spread, number_at(rows[i], "spread"));
        count++;
    }
    if (bench_wants(session, name))
        add_summary(session, name, rows, exp(log_sum / count), spread / count);
}

void unmodified_add_worst(bench_session *session, const char *name,
                          json_t *const rows[UNMODIFIED_KERNELS])
{
    const json_t *worst = NULL;
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++)
        if (number_at(rows[i], "value") < (worst ? number_at(worst, "value") : INFINITY))
            worst = rows[i];
    if (!bench_wants(session, name))
        return;
    json_t *row =
        add_summary(session, name, rows, number_at(worst, "value"), number_at(worst, "spread"));
    if (!worst)
        return;
    json_object_set(row, "kernel", json_object_get(worst, "kernel"));
    json_object_set_new(row, "detail", json_sprintf("the kernel is %s", text_at(worst, "kernel")));
}
