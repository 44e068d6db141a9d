/* The selector: times candidates, picks the fastest, and remembers it for the code, the device and
 * the driver. Choices are kept in NEARSIDE_CACHE; NEARSIDE_RETUNE=1 ignores those kept so far. */
#ifndef NEARSIDE_SELECT_H
#define NEARSIDE_SELECT_H

#include <nearside/ranks.h>

NSD_BEGIN_DECLS

typedef struct {
    size_t size;
    const char *key;    /* all that the choice depends on, such as a name and a problem's size */
    const char *source; /* optional: kernel source, which counts with the headers it includes */
    unsigned count;
    const char *const *names; /* one short line each. The first is the default, and wins ties. */
    /* Measures a candidate once, warm. Each is measured once and the close ones up to five times.
     * NSD_UNSUPPORTED or NSD_OUT_OF_MEMORY rules it out. All ranks measure the same one at once. */
    nsd_status (*time)(void *context, unsigned candidate, double *seconds);
    void *context;
    const nsd_comm *comm; /* ranks that must agree: the slowest one's time counts */
    bool retune;          /* ignore what is remembered */
} nsd_selection;

#define NSD_SELECTION_INIT NSD_DEFAULTS(nsd_selection)

/* Collective. Gives the index of the remembered candidate, or else measures. Choices are kept by
 * name, and for one list of names. A cache that cannot be read or written is no failure. */
nsd_status nsd_select(nsd_device *device, const nsd_selection *selection, unsigned *choice);

NSD_END_DECLS

#endif
