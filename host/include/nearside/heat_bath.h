/* Quenched gauge fields: a Markov chain for the Wilson action, which is beta times the sum over
 * plaquettes of 1 - Re tr / 3, on a periodic lattice.
 *
 * A step is some sweeps of the Cabibbo-Marinari heat bath, and then some of over-relaxation. Its
 * random numbers depend only on the seed, the step's number and the global site. The chain has no
 * state but its field: with one kind of device and driver, it is the same to the last bit on every
 * grid of ranks, and however its steps are divided among calls and saved in between. */
#ifndef NEARSIDE_HEAT_BATH_H
#define NEARSIDE_HEAT_BATH_H

#include <nearside/gauge.h>

NSD_BEGIN_DECLS

#define NSD_MAX_BETA 1e4
#define NSD_MAX_SWEEPS 255u

typedef struct {
    size_t size;
    double beta; /* required: above 0, and at most NSD_MAX_BETA */
    uint64_t seed;
    uint64_t steps_done; /* that led to the starting field; the next is number steps_done + 1 */
    unsigned steps;      /* to run; 0 means 1 */
    /* The sweeps of a step, each at most NSD_MAX_SWEEPS. Both zero means one and four. */
    unsigned heat_baths, overrelaxations;
    /* Called on every rank after each step, with its number and the field's plaquette to 1e-6. */
    void (*progress)(void *context, uint64_t step, double plaquette);
    void *progress_context;
} nsd_heat_bath_options;

#define NSD_HEAT_BATH_OPTIONS_INIT NSD_DEFAULTS(nsd_heat_bath_options)

/* Collective. Runs the steps on the device from `start`, which must have no zero links, and makes a
 * new field on the same lattice. The sweeps are in single precision. Each step ends by projecting
 * the links onto SU(3), in double precision where the device has it. */
nsd_status nsd_heat_bath(nsd_device *device, const nsd_gauge *start,
                         const nsd_heat_bath_options *options, nsd_gauge **result);

NSD_END_DECLS

#endif
