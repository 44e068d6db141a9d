#include "host/runtime/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(nsd_text *text, size_t more)
{
    if (text->failed)
        return false;
    if (text->chars && text->length + more < text->capacity)
        return true;
    const size_t capacity = 2 * (text->length + more) + 64;
    char *grown = realloc(text->chars, capacity);
    text->failed = !grown;
    if (!grown)
        return false;
    text->chars = grown;
    text->capacity = capacity;
    return true;
}

void nsd_text_append(nsd_text *text, const char *chars, size_t length)
{
    if (!make_room(text, length))
        return;
    memcpy(text->chars + text->length, chars, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

void nsd_text_printf(nsd_text *text, const char *format, ...)
{
    char *piece = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&piece, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }
    nsd_text_append(text, piece, (size_t)length);
    free(piece);
}

nsd_label nsd_bytes_label(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%.*f %s", unit && amount < 100, amount, units[unit]);
    return label;
}

bool nsd_read_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgtKMGT";
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    text += strspn(text, " ");
    char *rest = NULL;
    double amount = strtod_l(text, &rest, plain);
    freelocale(plain);
    if (rest != text + strspn(text, "0123456789."))
        return false;
    text = rest + strspn(rest, " ");
    const char *prefix = *text ? strchr(prefixes, *text) : NULL;
    if (prefix) {
        amount *= (double)((uint64_t)1 << 10 * ((prefix - prefixes) % 4 + 1));
        text += text[1] == 'i' || text[1] == 'I' ? 2 : 1;
    }
    text += *text == 'b' || *text == 'B';
    if (text[strspn(text, " ")] || amount < 1 || amount >= 0x1p63)
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

nsd_label nsd_extent_label(const unsigned extent[4])
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%ux%ux%ux%u", extent[0], extent[1], extent[2],
             extent[3]);
    return label;
}
