#include "host/measure/figure.h"

#include <math.h>
#include <stdio.h>

void nsd_figure_name(nsd_figure_slot *slot, const char *name)
{
    snprintf(slot->name, sizeof slot->name, "%s", name);
    nsd_figure_withhold(slot, "the region has not ended");
}

void nsd_figure_set(nsd_figure_slot *slot, double value, const char *source)
{
    snprintf(slot->text, sizeof slot->text, "%s", source);
    slot->shown = (nsd_figure){.name = slot->name, .value = value, .source = slot->text};
}

void nsd_figure_withhold(nsd_figure_slot *slot, const char *reason)
{
    snprintf(slot->text, sizeof slot->text, "%s", reason);
    slot->shown = (nsd_figure){.name = slot->name, .value = NAN, .reason = slot->text};
}
