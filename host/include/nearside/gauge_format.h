/* The formats of gauge files, and what checking a file can find. */
#ifndef NEARSIDE_GAUGE_FORMAT_H
#define NEARSIDE_GAUGE_FORMAT_H

#include <nearside/status.h>

NSD_BEGIN_DECLS

#define NSD_MAX_GAUGE_LABEL 255

typedef enum {
    NSD_FORMAT_NONE = 0, /* the field did not come from a file */
    NSD_FORMAT_ILDG = 1,
    NSD_FORMAT_SCIDAC = 2,
    NSD_FORMAT_NERSC = 3,
    NSD_FORMAT_MILC = 4,
    NSD_FORMAT_OPENQCD = 5
} nsd_gauge_format;

/* How something that a file states about its links compares with the links. */
typedef enum {
    NSD_CHECK_ABSENT = 0,
    NSD_CHECK_OK = 1,
    NSD_CHECK_MISMATCH = 2
} nsd_check;

/* "ildg", "scidac", "nersc", "milc", "openqcd" or "none". */
const char *nsd_gauge_format_name(nsd_gauge_format format);

NSD_END_DECLS

#endif
