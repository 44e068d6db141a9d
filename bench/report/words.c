#include "bench/report/words.h"

#include "host/cli/output.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

phrase phrase_of(const char *format, ...)
{
    static const char ellipsis[] = "…";
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(result.chars, sizeof result.chars, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof result.chars)
        return result;
    size_t cut = sizeof result.chars - sizeof ellipsis;
    while (cut > 0 && (result.chars[cut] & 0xc0) == 0x80) /* inside a character */
        cut--;
    memcpy(result.chars + cut, ellipsis, sizeof ellipsis);
    return result;
}

phrase listed(const char *first, const char *second)
{
    return phrase_of("%s%s%s", first, *first && *second ? ", " : "", second);
}

phrase path_text(const char *path)
{
    json_t *string = json_text(path);
    const phrase text = value_text(string);
    json_decref(string);
    return text;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

double as_number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static phrase grouped(long long whole)
{
    if (whole < 1000)
        return phrase_of("%lld", whole);
    return phrase_of("%s,%03lld", grouped(whole / 1000).chars, whole % 1000);
}

phrase digits_text(double number, int digits)
{
    if (number < 0)
        return phrase_of("−%s", digits_text(-number, digits).chars);
    if (isinf(number))
        return phrase_of("∞");
    if (number < 1e12 && (number == floor(number) || number >= pow(10, digits - 1)))
        return grouped(llround(number));
    phrase text = phrase_of("%.*g", digits, number);
    char *mark = strchr(text.chars, 'e');
    if (!mark)
        return text;
    *mark = '\0';
    const long exponent = strtol(mark + 1, NULL, 10);
    return phrase_of("%se%s%ld", text.chars, exponent < 0 ? "−" : "", labs(exponent));
}

phrase number_text(double number)
{
    return digits_text(number, 4);
}

phrase ratio_text(double ratio)
{
    if (ratio < 0.1 || ratio >= 10)
        return phrase_of("%s×", digits_text(ratio, 3).chars);
    return phrase_of("%.*f×", fabs(ratio - 1) < 0.01 ? 3 : 2, ratio);
}

phrase spread_text(double spread)
{
    return phrase_of("±%s%%", digits_text(100 * spread, 2).chars);
}

phrase value_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return (phrase){0};
    if (json_is_string(value))
        return phrase_of("%s", json_string_value(value));
    if (json_is_number(value))
        return digits_text(json_number_value(value), 6);
    if (json_is_boolean(value))
        return phrase_of("%s", json_is_true(value) ? "yes" : "no");
    char *dump = json_dumps(value, JSON_REAL_PRECISION(6));
    const phrase text = phrase_of("%s", dump ? dump : "");
    free(dump);
    return text;
}

static void put_escaped(nsd_text *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            nsd_text_printf(out, "&#%d;", *text);
        else
            nsd_text_append(out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
}

void put(nsd_text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        nsd_text_append(out, format, (size_t)(mark - format));
        const char *letter = mark + 1 + strspn(mark + 1, ".0123456789z");
        format = letter + 1;
        if (*letter == '%')
            nsd_text_append(out, "%", 1);
        else if (*letter == 's')
            put_escaped(out, va_arg(arguments, const char *));
        else if (*letter == 'u')
            nsd_text_printf(out, "%zu", va_arg(arguments, size_t));
        else
            nsd_text_printf(out, phrase_of("%.*s", (int)(format - mark), mark).chars,
                            va_arg(arguments, double));
    }
    va_end(arguments);
    nsd_text_append(out, format, strlen(format));
}
