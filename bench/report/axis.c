#include "bench/report/axis.h"

#include <math.h>

/* Keeps clear of overflow and underflow, with room to round outwards. */
static double tamed(double value)
{
    return value == 0 ? 0 : copysign(fmin(fmax(fabs(value), 1e-290), 1e290), value);
}

void axis_include(plot_axis *axis, double value)
{
    if (isnan(value))
        return;
    value = tamed(value);
    axis->low = axis->value_count ? fmin(axis->low, value) : value;
    axis->high = axis->value_count ? fmax(axis->high, value) : value;
    if (value > 0 && (axis->min_positive == 0 || value < axis->min_positive))
        axis->min_positive = value;
    axis->value_count++;
}

double axis_range(const plot_axis *axis)
{
    return axis->low > 0 ? axis->high / axis->low : 0;
}

/* The round numbers: ... 0.5, 1, 2, 5, 10 ..., of which 1 is number 0. */
static double round_number(int index)
{
    static const double leads[] = {1, 2, 5};
    const int decade = (int)floor(index / 3.0);
    return leads[index - 3 * decade] * pow(10, decade);
}

/* The index of the last round number that is not above `value`. */
static int round_index(double value)
{
    int index = 3 * (int)floor(log10(value)) + 3;
    while (round_number(index) > value * (1 + 1e-9))
        index--;
    return index;
}

/* Ticks at the multiples of `step` that enclose low to high, unless they are too many. */
static bool tick_every(plot_axis *axis, double step, double low, double high)
{
    const double first = floor(low / step + 1e-9), last = ceil(high / step - 1e-9);
    if (last - first >= MAX_TICKS)
        return false;
    axis->tick_count = (size_t)(last - first) + 1;
    for (size_t i = 0; i < axis->tick_count; i++)
        axis->ticks[i] = (first + (double)i) * step;
    return true;
}

static void tick_linearly(plot_axis *axis)
{
    /* Values that nearly agree would need long labels, and would make noise look like a trend. */
    const double size = fmax(fabs(axis->low), fabs(axis->high));
    const double margin = fmax(0, 0.04 * size - (axis->high - axis->low)) / 2;
    const double low = axis->low - margin, high = size > 0 ? axis->high + margin : 1;
    int step = round_index((high - low) / MAX_TICKS);
    while (!tick_every(axis, round_number(step), low, high))
        step++;
}

static void tick_logarithmically(plot_axis *axis)
{
    const int first = round_index(axis->min_positive);
    int last = round_index(axis->high);
    last += last == first || round_number(last) < axis->high * (1 - 1e-9);
    if (last - first < MAX_TICKS) {
        for (int index = first; index <= last; index++)
            axis->ticks[axis->tick_count++] = round_number(index);
        return;
    }
    int decades = 1;
    while (!tick_every(axis, decades, log10(axis->min_positive), log10(axis->high)))
        decades++;
    for (size_t i = 0; i < axis->tick_count; i++)
        axis->ticks[i] = pow(10, fmin(fmax(axis->ticks[i], -300), 300));
}

void axis_fit(plot_axis *axis, bool logarithmic)
{
    axis->logarithmic = logarithmic && axis->min_positive > 0;
    if (axis->logarithmic)
        tick_logarithmically(axis);
    else
        tick_linearly(axis);
    axis->low = axis->ticks[0];
    axis->high = axis->ticks[axis->tick_count - 1];
}

bool axis_shows(const plot_axis *axis, double value)
{
    return axis->logarithmic ? value > 0 : !isnan(value);
}

double axis_percent(const plot_axis *axis, double value)
{
    value = fmin(fmax(value, axis->low), axis->high);
    if (axis->logarithmic)
        return 100 * (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low));
    return 100 * (value - axis->low) / (axis->high - axis->low);
}

static phrase binary_text(double tick)
{
    int powers = 0;
    for (; fmod(tick, 1024) == 0; powers++)
        tick /= 1024;
    return phrase_of("%s%ci", number_text(tick).chars, " KMGT"[powers]);
}

phrase tick_text(const plot_axis *axis, size_t index)
{
    const double tick = axis->ticks[index], size = fabs(tick) * (1 + 1e-9);
    const double largest = fmax(fabs(axis->low), fabs(axis->high));
    if (size < 1e3 || largest < 1e4 || largest >= 1e15)
        return number_text(tick);
    if (fmod(tick, 1024) == 0 && fmod(tick, 1000) != 0)
        return binary_text(tick);
    const int thousands = (int)(log10(size) / 3);
    return phrase_of("%s%c", number_text(tick / pow(1000, thousands)).chars, " kMGT"[thousands]);
}
