/* A figure with room for its own text. */
#ifndef NSD_MEASURE_FIGURE_H
#define NSD_MEASURE_FIGURE_H

#include <nearside/measure.h>

enum {
    NSD_FIGURE_NAME_BYTES = 112,
    NSD_FIGURE_TEXT_BYTES = 256
};

/* It points into itself, so it must not move after nsd_figure_name(). */
typedef struct {
    nsd_figure shown;
    char name[NSD_FIGURE_NAME_BYTES];
    char text[NSD_FIGURE_TEXT_BYTES];
} nsd_figure_slot;

/* The figure starts as not measured. */
void nsd_figure_name(nsd_figure_slot *slot, const char *name);
void nsd_figure_set(nsd_figure_slot *slot, double value, const char *source);
void nsd_figure_withhold(nsd_figure_slot *slot, const char *reason);

#endif
