#include "io/graph/messages.h"

#include "host/runtime/error.h"
#include "io/graph/csr.h"

#include <stdarg.h>
#include <stdio.h>

nsd_label nsd_excerpt(const char *line)
{
    nsd_label excerpt;
    snprintf(excerpt.chars, sizeof excerpt.chars, "%.47s", line);
    for (char *character = excerpt.chars; *character; character++)
        if (*character < ' ' || *character > '~')
            *character = *character == '\t' ? ' ' : '?';
    return excerpt;
}

nsd_status nsd_refuse_line(const nsd_lines *lines, const char *problem, ...)
{
    char explanation[256];
    va_list arguments;
    va_start(arguments, problem);
    vsnprintf(explanation, sizeof explanation, problem, arguments);
    va_end(arguments);
    return NSD_FAIL(NSD_BAD_DATA, "%s, line %ju ('%s'): %s", lines->path, (uintmax_t)lines->number,
                    nsd_excerpt(lines->line).chars, explanation);
}

void nsd_add_warning(nsd_text *warning, const char *format, ...)
{
    char sentence[NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    nsd_text_printf(warning, "%s%s", warning->length ? ". " : "", sentence);
}

bool nsd_is_plausible_size(uint64_t vertices, uint64_t edges)
{
    return vertices > 0 && vertices <= NSD_MAX_VERTICES &&
           (vertices <= 1 << 24 || vertices / 1000 <= edges);
}

nsd_status nsd_check_stated_size(const nsd_lines *lines, uint64_t vertices, uint64_t edges)
{
    if (vertices == 0 || vertices > NSD_MAX_VERTICES)
        return nsd_refuse_line(lines, "a graph has from 1 to %u vertices", NSD_MAX_VERTICES);
    if (!nsd_is_plausible_size(vertices, edges))
        return nsd_refuse_line(lines, "it states over 1000 rows for each entry; if that is right, "
                                      "give the entries alone, as an edge list");
    return NSD_OK;
}

nsd_status nsd_read_weight(const nsd_lines *lines, nsd_field field, float *weight)
{
    if (field.length == 0)
        return nsd_refuse_line(lines, "weights were asked for, and it has none");
    if (!nsd_field_to_float(field, weight))
        return nsd_refuse_line(lines,
                               "a weight is a decimal number, such as 2.5 or -1e3, below 3e38");
    return NSD_OK;
}

nsd_status nsd_read_next_weight(const nsd_lines *lines, const char *text, float *weight)
{
    nsd_field field = {text, 0};
    nsd_next_field(&text, '\0', &field);
    return nsd_read_weight(lines, field, weight);
}
