/* From a plot's declaration and the rows of every file to the points of a figure. */
#ifndef NSD_REPORT_GATHER_H
#define NSD_REPORT_GATHER_H

#include "bench/report/chart.h"
#include "bench/report/results.h"

/* Each json_t here is a set of names with their positions: see position_of(). */
typedef struct {
    const json_t *plot;
    const char *experiment;
    const char *x_key, *y_key;
    const char *setting; /* KEY, where x is "context.KEY"; else NULL */
    bool lines;
    bool mixed_units;
    bool panel_per_file; /* a file has several series; otherwise a file is one */
    json_t *panels, *series, *bar_names, *baselines;
    json_t *reasons;     /* why rows gave no point */
    size_t missing;      /* how many did not */
    chart_point *points; /* by panel, then as draw_bars() or draw_lines() wants them */
    size_t count, capacity;
} figure;

/* False if memory ran out. The figure is released either way. */
bool figure_gather(figure *plotted, const result_set *set, const json_t *plot,
                   const char *experiment);
void figure_release(figure *plotted);

#endif
