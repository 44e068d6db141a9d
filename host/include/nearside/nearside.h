/* The whole library. <nearside/status.h> states its conventions.
 *
 * This header does not need MPI's. To get nsd_comm_from_mpi() from it, include <mpi.h> first. */
#ifndef NEARSIDE_NEARSIDE_H
#define NEARSIDE_NEARSIDE_H

#include <nearside/cache.h>
#include <nearside/check.h>
#include <nearside/correlator.h>
#include <nearside/device.h>
#include <nearside/dslash.h>
#include <nearside/gauge.h>
#include <nearside/gauge_format.h>
#include <nearside/graph.h>
#include <nearside/heat_bath.h>
#include <nearside/interrupt.h>
#include <nearside/kernel.h>
#include <nearside/lattice.h>
#include <nearside/managed.h>
#include <nearside/measure.h>
#include <nearside/paging.h>
#include <nearside/partition.h>
#include <nearside/propagator.h>
#include <nearside/ranks.h>
#include <nearside/schedule.h>
#include <nearside/select.h>
#include <nearside/sides.h>
#include <nearside/smear.h>
#include <nearside/solve.h>
#include <nearside/status.h>
#include <nearside/version.h>

#if NSD_HAVE_MPI && defined(MPI_VERSION)
#include <nearside/mpi.h>
#endif

#endif
