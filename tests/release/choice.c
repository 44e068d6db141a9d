/* Makes a choice in which the candidate named by the argument is fastest, unless one is saved.
 * Prints the chosen candidate and whether any was timed. */
#include <nearside/nearside.h>

#include <stdio.h>
#include <string.h>

static const char *const names[] = {"first", "second", "third"};
static bool timed;

static nsd_status time_candidate(void *fastest, unsigned candidate, double *seconds)
{
    timed = true;
    *seconds = strcmp(names[candidate], fastest) == 0 ? 1 : 2;
    return NSD_OK;
}

int main(int argc, char **argv)
{
    nsd_device *device = NULL;
    nsd_selection selection = NSD_SELECTION_INIT;
    selection.key = "a user's own choice";
    selection.source = "__kernel void nothing(void) {}";
    selection.count = 3;
    selection.names = names;
    selection.time = time_candidate;
    selection.context = argv[argc - 1];
    unsigned choice = 0;
    const bool chose = nsd_device_open(NULL, &device) == NSD_OK &&
                       nsd_select(device, &selection, &choice) == NSD_OK;
    printf("%s, %s\n", chose ? names[choice] : nsd_last_error(), timed ? "timed" : "recalled");
    nsd_device_close(device);
    return !chose;
}
