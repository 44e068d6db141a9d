/* The rules for verdicts, which `nearside bench` and the report share. */
#ifndef NSD_REPORT_VERDICT_H
#define NSD_REPORT_VERDICT_H

#include <stdbool.h>

typedef enum {
    NOT_COMPARED,
    WON,
    TIED,
    LOST,
    NOISY,      /* the spread is too wide to call a tie, or to trust a ratio to a reference */
    RATIO_ONLY, /* the baseline is a reference, or the run was quick */
    OUTCOME_COUNT
} outcome;

/* `spread` is relative. A ratio wins exactly when its reciprocal loses. A reference is a baseline
 * that is not meant to be beaten. */
outcome judge(double ratio, double spread, bool against_reference);

/* "" for an outcome that is no verdict. */
const char *outcome_word(outcome result);

/* Whether other programs, which kept `load` of the host's cores busy, disturb timings. */
bool is_busy(double load, double cores);

#endif
