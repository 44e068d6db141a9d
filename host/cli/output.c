#include "host/cli/output.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (!ascii)
        return string;
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_extent(const unsigned extent[4])
{
    return json_pack("[i, i, i, i]", (int)extent[0], (int)extent[1], (int)extent[2],
                     (int)extent[3]);
}

void json_set_figure(json_t *object, const char *key, double value, const char *reason)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
    if (isfinite(value))
        return;
    char reason_key[128];
    snprintf(reason_key, sizeof reason_key, "%s_reason", key);
    json_object_set_new(object, reason_key, json_text(reason ? reason : "not a finite number"));
}
