#include "host/cli/parse.h"

#include "host/runtime/error.h"
#include "host/runtime/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Reads digits, and the spaces around them. */
static bool take_number(const char **text, uint64_t *number)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return errno == 0;
}

static bool take_word(const char **text, const char *word)
{
    const bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static void skip_separator(const char **text)
{
    static const char *const separators[] = {"x", ",", ".", "*", "\xc3\x97"};
    for (size_t i = 0; i < NSD_COUNT_OF(separators); i++)
        if (take_word(text, separators[i]))
            return;
}

static bool read_extent(const char *text, unsigned extent[4])
{
    for (unsigned axis = 0; axis < 4;) {
        uint64_t length = 0, repeats = 1;
        if (axis > 0)
            skip_separator(&text);
        if (!take_number(&text, &length) || length == 0 || length > UINT_MAX)
            return false;
        if (take_word(&text, "^") && !take_number(&text, &repeats))
            return false;
        if (repeats == 0 || repeats > 4 - axis)
            return false;
        while (repeats--)
            extent[axis++] = (unsigned)length;
    }
    return *text == '\0';
}

nsd_status parse_extent(const char *option, const char *text, unsigned extent[4])
{
    NSD_REQUIRE(!text || read_extent(text, extent), NSD_BAD_ARGUMENT,
                "--%s '%s': give four positive numbers as XxYxZxT, such as 8x8x8x16 or 8^3x16",
                option, text);
    return NSD_OK;
}

nsd_status parse_count(const char *option, const char *text, uint64_t min, uint64_t max,
                       uint64_t *count)
{
    if (!text)
        return NSD_OK;
    const char *rest = text;
    NSD_REQUIRE(take_number(&rest, count) && !*rest && *count >= min && *count <= max,
                NSD_BAD_ARGUMENT, "--%s '%s': give a whole number from %ju to %ju", option, text,
                (uintmax_t)min, (uintmax_t)max);
    return NSD_OK;
}

nsd_status parse_size(const char *option, const char *text, uint64_t *bytes)
{
    NSD_REQUIRE(!text || nsd_read_size(text, bytes), NSD_BAD_ARGUMENT,
                "--%s '%s': give a size such as 4096, 4k, 512M or 2GiB", option, text);
    return NSD_OK;
}

/* Only decimal numbers: strtod() alone would take "0x0" and "nan" too. */
static bool take_real(const char **text, double *real)
{
    char digits[64] = "", *end = NULL;
    *text += strspn(*text, " ");
    const size_t length = strspn(*text, "+-.0123456789eEdD");
    if (length == 0 || length >= sizeof digits)
        return false;
    memcpy(digits, *text, length);
    char *fortran_exponent = strpbrk(digits, "dD");
    if (fortran_exponent)
        *fortran_exponent = 'e';
    *real = strtod(digits, &end);
    *text += length;
    *real *= take_word(text, "k") ? 1000 : 1;
    *text += strspn(*text, " ");
    return *end == '\0';
}

static bool read_reals(const char *text, unsigned count, double *reals)
{
    for (unsigned i = 0; i < count; i++) {
        double divisor = 1;
        if (i > 0 && !take_word(&text, ","))
            take_word(&text, "x");
        if (!take_real(&text, &reals[i]) || (take_word(&text, "/") && !take_real(&text, &divisor)))
            return false;
        reals[i] /= divisor;
        if (!isfinite(reals[i]))
            return false;
    }
    return *text == '\0';
}

nsd_status parse_reals(const char *option, const char *text, unsigned count, double *reals)
{
    if (!text || read_reals(text, count, reals))
        return NSD_OK;
    NSD_REQUIRE(count > 1, NSD_BAD_ARGUMENT, "--%s '%s': give a number, such as 0.125 or 1e-10",
                option, text);
    return NSD_FAIL(NSD_BAD_ARGUMENT, "--%s '%s': give %u numbers with commas between them", option,
                    text, count);
}

nsd_status parse_choice(const char *option, const char *text, const char *choices, unsigned *index)
{
    if (!text)
        return NSD_OK;
    const char *choice = choices;
    for (unsigned position = 0; *choice; position++) {
        const size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncasecmp(text, choice, length) == 0) {
            *index = position;
            return NSD_OK;
        }
        choice += length + (choice[length] == '|');
    }
    return NSD_FAIL(NSD_BAD_ARGUMENT, "--%s '%s': choose one of %s", option, text, choices);
}
