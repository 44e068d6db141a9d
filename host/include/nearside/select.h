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

/* How far tuning over successive launches has come. */
typedef enum {
    NSD_UNPROFILED = 0,
    NSD_CHECKING = 1, /* launches alternate between the predicted candidate and others */
    NSD_SETTLED = 2
} nsd_tuning_stage;

/* An ordinary kernel, whose work-group size and residency are tuned over successive launches.
 * A kernel that can observe its work-group (through local memory, barriers, or local or group ids
 * and sizes) is not tuned: it runs as one launch, in the work-group that it requires or that the
 * caller gives. Without either it gets a fixed size, or is refused if it appears to assume one. */
typedef struct nsd_tuned nsd_tuned;

typedef struct {
    size_t size;
    const char *build_options; /* for nsd_tuned_create() */
    const nsd_comm *comm; /* ranks that must agree, for which create and launch are collective */
    bool strides; /* it loops over its items by get_global_size(0), so any size covers them */
    bool retune;  /* ignore what earlier processes chose */
} nsd_tuned_options;

#define NSD_TUNED_OPTIONS_INIT NSD_DEFAULTS(nsd_tuned_options)

nsd_status nsd_tuned_create(nsd_device *device, const char *source, const char *name,
                            const nsd_tuned_options *options, nsd_tuned **tuned);

/* The same for an existing kernel of the device's context, which is retained. Choices are saved
 * under `key` and the program's source and options. A kernel whose program the caller made
 * from a binary runs only through nsd_tuned_launch_range() and in a stated work-group. */
nsd_status nsd_tuned_wrap(nsd_device *device, cl_kernel kernel, const char *key,
                          const nsd_tuned_options *options, nsd_tuned **tuned);
void nsd_tuned_destroy(nsd_tuned *tuned);

/* For clSetKernelArg(); not retained for the caller. */
cl_kernel nsd_tuned_kernel(const nsd_tuned *tuned);

/* Runs each of `items`, which may be any number, once. Waits only while it is still measuring.
 * Refuses a kernel that uses more than one dimension, or one that can observe its work-group and
 * has no reqd_work_group_size. */
nsd_status nsd_tuned_launch(nsd_tuned *tuned, size_t items);

/* The same in 1 to 3 dimensions. A `group` that is not NULL is used as it is. */
nsd_status nsd_tuned_launch_range(nsd_tuned *tuned, unsigned dimensions, const size_t *items,
                                  const size_t *group);

/* For the size of the latest launch: "256" is a group size, "128@16" has 16 resident warps, and
 * "16x8" is a work-group that was not tuned. NULL until it is settled. */
const char *nsd_tuned_choice(const nsd_tuned *tuned);

NSD_END_DECLS

#endif
