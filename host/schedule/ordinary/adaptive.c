#include "host/schedule/ordinary/adaptive.h"
void nsd_adaptive_choose(const nsd_ordinary_launch *launch, nsd_choice *choice)
{
    (void)launch;
    (void)choice;
}
void nsd_adaptive_record(const nsd_trial *trial, double seconds)
{
    (void)trial;
    (void)seconds;
}
void nsd_adaptive_refused(const nsd_trial *trial, bool s)
{
    (void)trial;
    (void)s;
}
bool nsd_adaptive_awaits_times(void)
{
    return false;
}
void nsd_adaptive_save(void)
{
}
