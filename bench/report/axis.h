/* Axes with round ends and ticks, whatever the values. */
#ifndef NSD_REPORT_AXIS_H
#define NSD_REPORT_AXIS_H

#include "bench/report/words.h"

enum {
    MAX_TICKS = 6 /* as many labels as fit across a phone */
};

/* Start from {0}, include every value, then fit. */
typedef struct {
    size_t value_count;
    double low, high;
    double min_positive; /* 0 while there is none */
    bool logarithmic;
    double ticks[MAX_TICKS];
    size_t tick_count;
} plot_axis;

/* NaN is passed over. */
void axis_include(plot_axis *axis, double value);

/* Highest over lowest, or 0 unless all the values are positive. */
double axis_range(const plot_axis *axis);

/* An axis without a positive value stays linear. */
void axis_fit(plot_axis *axis, bool logarithmic);

/* False for NaN, and on a logarithmic axis for what is not positive. */
bool axis_shows(const plot_axis *axis, double value);

/* The place of a value along the axis, held within 0 to 100. */
double axis_percent(const plot_axis *axis, double value);

/* "2,500", "20k", "64Ki", "1e−9" */
phrase tick_text(const plot_axis *axis, size_t index);

#endif
