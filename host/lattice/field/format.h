/* What a field stores at a site, and where in a tile that is. */
#ifndef NSD_LATTICE_FORMAT_H
#define NSD_LATTICE_FORMAT_H

#include "host/lattice/grid/layout.h"

enum {
    NSD_SPINOR_REALS = 24,
    NSD_HALF_SPINOR_REALS = 12
};

/* Each right-hand side has `records` of `reals` a site: one spinor, say, or four links. In half
 * precision a record of 24 reals has a scale, and the numbers of any other lie within [-1, 1]. */
typedef struct {
    nsd_precision precision;
    unsigned records, reals, rhs;
} nsd_site_format;

static inline nsd_site_format nsd_spinor_format(nsd_precision precision, unsigned rhs)
{
    return (nsd_site_format){precision, 1, NSD_SPINOR_REALS, rhs};
}

/* Half precision computes in floats, and stores a pair of numbers in the bytes of one. */
static inline size_t nsd_real_bytes(nsd_precision precision)
{
    return precision == NSD_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline unsigned nsd_precision_bits(nsd_precision precision)
{
    return precision == NSD_HALF ? 16 : 8 * (unsigned)nsd_real_bytes(precision);
}

/* How many of nsd_real_bytes() a record takes. */
static inline unsigned nsd_stored_reals(nsd_site_format format)
{
    return format.precision == NSD_HALF ? format.reals / 2 + (format.reals == NSD_SPINOR_REALS)
                                        : format.reals;
}

/* These two count all right-hand sides. */
size_t nsd_format_bytes(nsd_site_format format);
size_t nsd_tile_bytes(const nsd_layout *layout, nsd_site_format format);

/* Within a tile, a stored real of the cell in place p and lane l is at byte
 * start + p stride + l size. */
typedef struct {
    size_t start, stride;
} nsd_real_place;

nsd_real_place nsd_place_in_tile(const nsd_layout *layout, nsd_site_format format, unsigned rhs,
                                 unsigned record, unsigned real);

#endif
