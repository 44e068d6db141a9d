#include "io/graph/fields.h"

#include "host/runtime/error.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool nsd_is_one_of(nsd_field field, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == '|')) {
        length = strcspn(words, "|");
        if (length == field.length && strncasecmp(words, field.text, length) == 0)
            return true;
    }
    return false;
}

static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; i < NSD_COUNT_OF(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

bool nsd_is_comment(const char *line)
{
    if (isdigit((unsigned char)*line))
        return false;
    line += strspn(line, " \t\"");
    return (*line == '#' && !is_spreadsheet_error(line)) || *line == '%' ||
           strncmp(line, "//", 2) == 0 || strncmp(line, "```", 3) == 0;
}

char nsd_separator_of(const char *line)
{
    line += strcspn(line, " \t,;|");
    const char first = *line;
    line += strspn(line, " \t");
    if (*line && strchr(",;|", *line))
        return *line;
    return first == '\t' ? '\t' : '\0';
}

char nsd_delimiter_of(const char *line)
{
    for (bool quoted = false; *line && (quoted || !strchr(",;|\t", *line)); line++)
        quoted ^= *line == '"';
    return *line;
}

static bool is_padding(char character)
{
    return character == ' ' || character == '\t' || character == '"' || character == '\'';
}

static const char *field_end(const char *text, char separator)
{
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        if (!quoted && (separator ? *text == separator : *text == ' ' || *text == '\t'))
            break;
    }
    return text;
}

bool nsd_next_field(const char **text, char separator, nsd_field *field)
{
    while (**text) {
        const char *start = *text, *end = field_end(start, separator);
        *text = end + (*end != '\0');
        while (start < end && is_padding(*start))
            start++;
        while (start < end && is_padding(end[-1]))
            end--;
        *field = (nsd_field){start, (size_t)(end - start)};
        if (start < end || separator)
            return true;
    }
    return false;
}

size_t nsd_split_fields(const char *line, char separator, nsd_field fields[NSD_MAX_FIELDS])
{
    size_t count = 0;
    while (count < NSD_MAX_FIELDS && nsd_next_field(&line, separator, &fields[count]))
        count++;
    while (count > 0 && fields[count - 1].length == 0)
        count--;
    return count;
}

static bool append_digit(uint64_t *number, char digit)
{
    if (*number > ((uint64_t)INT64_MAX - (uint64_t)(digit - '0')) / 10)
        return false;
    *number = *number * 10 + (uint64_t)(digit - '0');
    return true;
}

/* `text` is what follows the whole part. Every digit of the id must be written out: "1.2e+05" may
 * be a spreadsheet's rounding of another id, and "1.000" a thousand. */
static bool apply_fraction(const char *text, const char *end, uint64_t *id)
{
    const char *digits = text + (*text == '.'), *after = digits;
    while (after < end && isdigit((unsigned char)*after))
        after++;
    long shift = 0;
    char *rest = (char *)after;
    if (after + 1 < end && tolower((unsigned char)*after) == 'e')
        shift = strtol(after + 1, &rest, 10);
    if (rest != end || shift < 0 || shift > after - digits || (after == end && after - digits == 3))
        return false;
    for (; digits < after; digits++, shift--)
        if (shift > 0 ? !append_digit(id, *digits) : *digits != '0')
            return false;
    return true;
}

bool nsd_field_to_id(nsd_field field, uint64_t *id)
{
    const char *text = field.text, *end = text + field.length;
    text += text < end && *text == '+';
    if (text == end || !isdigit((unsigned char)*text))
        return false;
    for (*id = 0; text < end && isdigit((unsigned char)*text); text++)
        if (!append_digit(id, *text))
            return false;
    return text == end || apply_fraction(text, end, id);
}

bool nsd_field_to_float(nsd_field field, float *number)
{
    if (field.length == 0 || strspn(field.text, "0123456789+-.eE") < field.length)
        return false;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end = NULL;
    if (plain) {
        *number = strtof_l(field.text, &end, plain);
        freelocale(plain);
    }
    return end == field.text + field.length && isfinite(*number);
}

size_t nsd_read_numbers(const char **text, size_t count, uint64_t *numbers)
{
    size_t found = 0;
    nsd_field field;
    uint64_t number;
    for (const char *rest = *text;
         found < count && nsd_next_field(&rest, '\0', &field) && nsd_field_to_id(field, &number);
         *text = rest)
        numbers[found++] = number;
    return found;
}
