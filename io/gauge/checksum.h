/* The formats' checksums. Each is a sum or an XOR of one term a site, so any split of the sites
 * among threads and ranks gives the same result. */
#ifndef NSD_IO_GAUGE_CHECKSUM_H
#define NSD_IO_GAUGE_CHECKSUM_H

#include "io/gauge/file.h"

/* Adds `count` sites as the file stores them, the first of which is the file's site `first`. */
void nsd_sums_add_sites(const nsd_gauge_header *header, const unsigned char *stored, uint64_t first,
                        size_t count, nsd_sums *sums);

void nsd_sums_merge(nsd_gauge_format format, nsd_sums part, nsd_sums *sums);

/* Collective. Merges the sums of all ranks. */
nsd_status nsd_sums_reduce(nsd_gauge_format format, const nsd_comm *comm, nsd_sums *sums);

#endif
