#include "bench/report/verdict.h"

#include <math.h>

/* Samples of one run can agree far better than two runs do, so a smaller spread counts as this. */
static const double min_spread = 0.01;
static const double noisy_spread = 0.1;

outcome judge(double ratio, double spread, bool against_reference)
{
    if (!(ratio >= 0))
        return NOT_COMPARED;
    if (against_reference)
        return spread > noisy_spread ? NOISY : RATIO_ONLY;
    if (fabs(log(ratio)) > log(1 + fmax(spread, min_spread)))
        return ratio > 1 ? WON : LOST;
    return spread > noisy_spread ? NOISY : TIED;
}

const char *outcome_word(outcome result)
{
    static const char *const words[OUTCOME_COUNT] = {
        [NOT_COMPARED] = "", [WON] = "won",     [TIED] = "tied",
        [LOST] = "lost",     [NOISY] = "noisy", [RATIO_ONLY] = ""};
    return words[result];
}

bool is_busy(double load, double cores)
{
    return load >= fmax(0.5, 0.1 * cores);
}
