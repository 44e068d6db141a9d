/* Spinor fields as the host sees them: callers' arrays, random numbers and norms. The calls that
 * take a field are collective, and wait. */
#ifndef NSD_LATTICE_SPINOR_H
#define NSD_LATTICE_SPINOR_H

#include "host/lattice/field/field.h"

/* A caller's array, which holds 2^-exponent times what the device does. */
typedef struct {
    void *reals;
    nsd_order order;
    nsd_precision precision;
    const int *exponents; /* one a right-hand side, or NULL for 0 */
} nsd_host_array;

nsd_status nsd_copy_spinors(const nsd_field *field, nsd_direction direction, nsd_host_array array);

/* Reads or writes one site of an array that holds `box`. */
void nsd_copy_site(const nsd_host_array *array, const nsd_box *box, nsd_direction direction,
                   const nsd_visit *site, double *reals);

/* As nsd_spinor_randomize(), and the numbers that it gives the site at global coordinates `at`. */
nsd_status nsd_randomize_spinors(nsd_field *field, uint64_t seed);
void nsd_random_site(const nsd_geometry *geometry, uint64_t seed, const unsigned at[NSD_AXES],
                     double reals[NSD_SPINOR_REALS]);

/* As nsd_spinor_norm2(). */
nsd_status nsd_norm2_on_host(const nsd_field *field, double *norm2);

#endif
