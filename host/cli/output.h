/* Values for the JSON document. */
#ifndef NSD_CLI_OUTPUT_H
#define NSD_CLI_OUTPUT_H

#include <jansson.h>

/* Text from outside, such as a file's name: if it is not UTF-8, its other bytes become '?'. */
json_t *json_text(const char *text);

/* [X, Y, Z, T] */
json_t *json_extent(const unsigned extent[4]);

/* Sets `key` to `value`; where that is not finite, to null, with `reason` under "KEY_reason". */
void json_set_figure(json_t *object, const char *key, double value, const char *reason);

#endif
