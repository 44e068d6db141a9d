/* The even-odd Wilson Dslash on a device, in the DeGrand-Rossi basis:
 *
 *   D psi(x) = sum over mu of (1 - g_mu) U_mu(x) psi(x+mu) + (1 + g_mu) U_mu(x-mu)^+ psi(x-mu)
 *
 * Every call here that can fail is collective over the gauge field's ranks. */
#ifndef NEARSIDE_DSLASH_H
#define NEARSIDE_DSLASH_H

#include <nearside/gauge.h>

NSD_BEGIN_DECLS

/* The operator, with its links on the device. */
typedef struct nsd_dslash nsd_dslash;

/* The sites of one parity of a spinor field, or of one for each right-hand side, in the precision
 * and layout of one operator. */
typedef struct nsd_spinor nsd_spinor;

#define NSD_DSLASH_FLOPS_PER_SITE 1320
#define NSD_MAX_RHS 64

/* The factor, 1, -1 or 0, of the links that cross the lattice's end in t. */
typedef enum {
    NSD_PERIODIC = 0,
    NSD_ANTIPERIODIC = 1,
    NSD_DIRICHLET = 2
} nsd_boundary;

typedef enum {
    NSD_PLACE_AUTO = 0,  /* by side where that measures faster */
    NSD_PLACE_OFF = 1,   /* plain buffers */
    NSD_PLACE_SIDES = 2, /* half of t on each NUMA side that the device has; off without sides */
    NSD_PLACE_PARTITIONS = 3 /* a box on each partition of the device, with halos between them */
} nsd_placement;

typedef enum {
    NSD_LAYOUT_AUTO = 0,  /* lanes on a CPU, else tiles */
    NSD_LAYOUT_TILES = 1, /* a site a work-item, in coalesced 16-byte words */
    NSD_LAYOUT_LANES = 2  /* a vector of sites a work-item; never placed by side */
} nsd_layout_kind;

typedef struct {
    size_t size;
    nsd_precision precision;
    /* 18, 12, 8, or 0 for the fastest. Where a short form would cost this field accuracy, the next
     * longer one is used whatever is asked. */
    unsigned link_reals;
    nsd_boundary time_boundary;
    nsd_placement placement;
    unsigned partitions;        /* for NSD_PLACE_PARTITIONS; 0 means 2 */
    unsigned partition_grid[4]; /* how they cut a rank's box; all zero to have it chosen */
    nsd_layout_kind layout;
    /* Links that cross the lattice's end along an axis are multiplied by e^(i twist), besides the
     * time boundary's factor. Any twist makes a link 18 reals. */
    double twist[4];
    /* Right-hand sides: every spinor holds this many fields, which share one pass over the links.
     * Host arrays hold them one after another. 0 means 1. */
    unsigned rhs;
    /* Bit 0 is x, and bit 3 is t. Along these axes a rank that has no other neighbour sends its
     * faces to itself through MPI, so that one device can measure what a halo costs. */
    uint64_t self_exchange;
} nsd_dslash_options;

#define NSD_DSLASH_OPTIONS_INIT NSD_DEFAULTS(nsd_dslash_options)

/* What is really used. */
typedef struct {
    nsd_precision precision;
    unsigned link_reals;
    nsd_placement placement;
    const char *placement_note; /* why sides were asked for and not used; else NULL */
    nsd_layout_kind layout;
    unsigned grid[4];        /* ranks times partitions, along each axis */
    unsigned bytes_per_site; /* the least traffic: 8 links, and 2 spinors a right-hand side */
    uint64_t halo_bytes;     /* that this rank's boxes send in one application */
    unsigned rhs;
} nsd_dslash_info;

/* Copies the links to the device, so `gauge` may be destroyed afterwards. A rank or partition holds
 * fewer than 2^32 sites, counting each right-hand side. */
nsd_status nsd_dslash_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_dslash_options *options, nsd_dslash **dslash);

/* After this its spinors can only be destroyed. */
void nsd_dslash_destroy(nsd_dslash *dslash);

const nsd_dslash_info *nsd_dslash_get_info(const nsd_dslash *dslash);

/* out = D in, or D^+ in. The parities differ. Returns before the device is done. Under MPI a
 * device's failure shows in the next call that waits, so that no rank is left without a halo. */
nsd_status nsd_dslash_apply(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *in, bool dagger);

/* out = x + a D y, or with D^+, in one pass. `out` may be `x`. */
nsd_status nsd_dslash_xpay(nsd_dslash *dslash, nsd_spinor *out, const nsd_spinor *x, double a,
                           const nsd_spinor *y, bool dagger);

/* Waits for all applications. */
nsd_status nsd_dslash_finish(nsd_dslash *dslash);

/* Starts as zero. */
nsd_status nsd_spinor_create(nsd_dslash *dslash, nsd_parity parity, nsd_spinor **spinor);
void nsd_spinor_destroy(nsd_spinor *spinor);

/* Copy the spinor's parity from and to a host array of `precision`, and wait. The array's sites of
 * the other parity are left alone. */
nsd_status nsd_spinor_upload(nsd_spinor *spinor, const void *host, nsd_order order,
                             nsd_precision precision);
nsd_status nsd_spinor_download(const nsd_spinor *spinor, void *host, nsd_order order,
                               nsd_precision precision);

/* Numbers in [-1, 1) that depend only on the seed and the global site. Right-hand side j has those
 * of seed + j. */
nsd_status nsd_spinor_randomize(nsd_spinor *spinor, uint64_t seed);

/* The sum of squares over all ranks, taken on the host in double precision. */
nsd_status nsd_spinor_norm2(const nsd_spinor *spinor, double *norm2);

/* For an `out` that should hold D applied to the random spinor of `seed`: |out - exact| / |exact|,
 * against a plain double-precision host Dslash. A large lattice is sampled, and `sites` (may be
 * NULL) tells how many were compared. NaN if `out` holds anything but finite numbers. */
nsd_status nsd_dslash_check(const nsd_spinor *out, const nsd_gauge *gauge, uint64_t seed,
                            double *error, uint64_t *sites);

NSD_END_DECLS

#endif
