/* The self-check of paging, and the parts of it that other checks use. */
#ifndef NSD_PAGING_CHECK_H
#define NSD_PAGING_CHECK_H

#include "host/paging/pager.h"

nsd_status nsd_check_paging(nsd_device *device, nsd_paging_mode mode);

/* pager.c. As nsd_pager_create(), without the self-check. */
nsd_status nsd_pager_create_unchecked(nsd_device *device, const nsd_pager_options *options,
                                      nsd_pager **pager);

/* As nsd_self_check(), for kernels that page: a pass holds for one mode. */
nsd_status nsd_self_check_paged(nsd_device *device, nsd_paging_mode mode, const char *family,
                                const char *code, nsd_status (*check)(void *context),
                                void *context);

/* A pager of a few small frames, with one writable space that is `memory`. The caller destroys the
 * pager after a failure too. */
nsd_status nsd_tiny_pager_create(nsd_device *device, nsd_paging_mode mode, void *memory,
                                 size_t bytes, nsd_pager **pager, nsd_space **space);

/* The check's kernel takes one array of 3 * `tasks` words, which these fill and verify. */
#define NSD_PAGING_CHECK_SOURCE "#include <nearside/paging/check.cl>"
#define NSD_PAGING_CHECK_KERNEL "check_paging"
void nsd_paging_check_fill(uint32_t *words, size_t tasks);
nsd_status nsd_paging_check_verify(const uint32_t *words, size_t tasks);

#endif
