/* A member's page table around a run: mapped pages are lent to the tasks where they lie, and
 * afterwards the table tells what the tasks did. */
#ifndef NSD_MANAGED_SURVEY_H
#define NSD_MANAGED_SURVEY_H

#include "host/managed/range.h"

#include <nearside/status.h>

/* Before and after the run, with the cache seized and without the lock. */
nsd_status nsd_lend_pages(nsd_allocation *allocation);
nsd_status nsd_survey_pages(nsd_allocation *allocation);

/* Then, with the lock: applies the rules to what the survey found. */
nsd_status nsd_note_survey(nsd_allocation *allocation);

#endif
