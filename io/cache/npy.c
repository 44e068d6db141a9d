/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 100), } */
#include "io/cache/npy.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEADER_BYTES = 1 << 20,
    MAX_NESTING = 32
};

typedef struct {
    const char *at;
    bool has_objects;
    uint64_t item_bytes;
} parser;

static bool accept(parser *text, const char *token)
{
    text->at += strspn(text->at, " \t\r\n");
    const bool found = strncmp(text->at, token, strlen(token)) == 0;
    text->at += found ? strlen(token) : 0;
    return found;
}

/* After an item of a list. The last one may be followed by a comma. */
static bool ends_item(parser *text, char close)
{
    return accept(text, ",") || *text->at == close;
}

/* Returns the string's first character, or NULL. */
static const char *take_string(parser *text)
{
    if (!accept(text, "'") && !accept(text, "\""))
        return NULL;
    const char quote = text->at[-1], *start = text->at;
    while (*text->at && *text->at != quote)
        text->at += text->at[0] == '\\' && text->at[1] ? 2 : 1;
    if (!*text->at)
        return NULL;
    text->at++;
    return start;
}

static bool read_number(const char **at, uint64_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    errno = 0;
    *number = strtoull(*at, (char **)at, 10);
    return errno == 0;
}

/* Python 2 wrote an L after each number. */
static bool take_shape(parser *text, uint64_t *shape, unsigned *dimensions)
{
    if (!accept(text, "("))
        return false;
    for (*dimensions = 0; !accept(text, ")"); ++*dimensions) {
        if (*dimensions == NSD_NPY_MAX_DIMENSIONS || !read_number(&text->at, &shape[*dimensions]))
            return false;
        accept(text, "L");
        if (!ends_item(text, ')'))
            return false;
    }
    return true;
}

/* False on overflow. */
static bool multiply(uint64_t *product, const uint64_t *factors, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (__builtin_mul_overflow(*product, factors[i], product))
            return false;
    return true;
}

/* A byte order, a kind and a size, which for text is in characters of 4 bytes. */
static bool take_simple_type(parser *text, uint64_t *bytes)
{
    const char *name = take_string(text);
    if (!name)
        return false;
    name += strchr("<>|=", *name) != NULL;
    const char kind = *name++;
    text->has_objects |= kind == 'O';
    return strchr("biufcmMSaUV", kind) && read_number(&name, bytes) &&
           multiply(bytes, &(uint64_t){kind == 'U' ? 4 : 1}, 1);
}

/* A field's name is a string, or a title and a string. */
static bool take_name(parser *text)
{
    if (!accept(text, "("))
        return take_string(text);
    return take_string(text) && accept(text, ",") && take_string(text) && accept(text, ")");
}

/* A simple type, or a list of fields: (name, type) or (name, type, shape). Padding is a field. */
static bool take_type(parser *text, unsigned depth, uint64_t *bytes) // NOLINT(misc-no-recursion)
{
    if (!accept(text, "["))
        return take_simple_type(text, bytes);
    for (*bytes = 0; !accept(text, "]");) {
        uint64_t field, shape[NSD_NPY_MAX_DIMENSIONS];
        unsigned dimensions = 0;
        if (depth == MAX_NESTING || !accept(text, "(") || !take_name(text) || !accept(text, ",") ||
            !take_type(text, depth + 1, &field) ||
            (accept(text, ",") && !take_shape(text, shape, &dimensions)) || !accept(text, ")") ||
            !multiply(&field, shape, dimensions) || __builtin_add_overflow(*bytes, field, bytes) ||
            !ends_item(text, ']'))
            return false;
    }
    return true;
}

static bool take_descr(parser *text, nsd_npy_header *header)
{
    accept(text, "");
    const char *start = text->at;
    const size_t quote = *start != '[';
    if (header->descr || !take_type(text, 0, &text->item_bytes))
        return false;
    header->descr = strndup(start + quote, (size_t)(text->at - start) - 2 * quote);
    return header->descr;
}

static bool is_key(const char *string, const char *key)
{
    return string && strncmp(string, key, strlen(key)) == 0 && string[strlen(key)] == string[-1];
}

static bool take_dictionary(parser *text, nsd_npy_header *header, nsd_array_info *info)
{
    bool has_order = false, has_shape = false;
    if (!accept(text, "{"))
        return false;
    while (!accept(text, "}")) {
        const char *key = take_string(text);
        bool good = accept(text, ":");
        if (is_key(key, "descr")) {
            good &= take_descr(text, header);
        } else if (is_key(key, "shape")) {
            good &= has_shape = take_shape(text, header->shape, &info->dimensions);
        } else {
            info->fortran_order = accept(text, "True");
            has_order = info->fortran_order || accept(text, "False");
            good &= has_order && is_key(key, "fortran_order");
        }
        if (!good || !ends_item(text, '}'))
            return false;
    }
    return header->descr && has_order && has_shape;
}

/* Devices are little-endian. */
static nsd_element_type type_named(const char *descr)
{
    static const struct {
        const char *name;
        nsd_element_type type;
    } types[] = {{"i1", NSD_INT8},    {"u1", NSD_INT8},    {"i2", NSD_INT16},   {"u2", NSD_INT16},
                 {"i4", NSD_INT32},   {"u4", NSD_INT32},   {"i8", NSD_INT64},   {"u8", NSD_INT64},
                 {"f2", NSD_FLOAT16}, {"f4", NSD_FLOAT32}, {"f8", NSD_FLOAT64}, {"c8", NSD_FLOAT32},
                 {"c16", NSD_FLOAT64}};
    for (size_t i = 0; i < NSD_COUNT_OF(types); i++)
        if (strcmp(descr + strspn(descr, "<|="), types[i].name) == 0)
            return types[i].type;
    return NSD_OTHER_TYPE;
}

static nsd_status interpret(const nsd_file *file, const char *literal, nsd_npy_header *header,
                            nsd_array_info *info)
{
    parser text = {.at = literal};
    const bool parsed = take_dictionary(&text, header, info);
    NSD_REQUIRE(!text.has_objects, NSD_UNSUPPORTED,
                "%s holds pickled Python objects: save it with a numeric dtype", file->path);
    NSD_REQUIRE(parsed, NSD_BAD_DATA, "the .npy header of %s is damaged at its character %td",
                file->path, text.at - literal + 1);
    info->bytes = info->row_bytes = text.item_bytes;
    const uint64_t room = file->bytes - info->offset;
    NSD_REQUIRE(multiply(&info->bytes, header->shape, info->dimensions) && info->bytes <= room,
                NSD_BAD_DATA, "%s is cut short: its %ju bytes of data are too few for its shape",
                file->path, (uintmax_t)room);
    if (info->dimensions == 0 ||
        !multiply(&info->row_bytes, header->shape + 1, info->dimensions - 1))
        info->row_bytes = 0;
    info->descr = header->descr;
    info->type = type_named(header->descr);
    info->shape = header->shape;
    /* With one long axis, both orders are the same. */
    unsigned long_axes = 0;
    for (unsigned i = 0; i < info->dimensions; i++)
        long_axes += header->shape[i] > 1;
    info->fortran_order &= long_axes > 1;
    return NSD_OK;
}

nsd_status nsd_npy_read_header(const nsd_file *file, nsd_npy_header *header, nsd_array_info *info)
{
    uint8_t start[12] = {0};
    NSD_TRY(nsd_file_read(file, 0, nsd_min(sizeof start, file->bytes), start));
    NSD_REQUIRE(memcmp(start, "PK\3\4", 4) != 0, NSD_BAD_DATA,
                "%s is a zip archive, as .npz files are: unzip it, and open one of its .npy files",
                file->path);
    NSD_REQUIRE(memcmp(start, "\x93NUMPY", 6) == 0, NSD_BAD_DATA, "%s is not a .npy file",
                file->path);
    NSD_REQUIRE(start[6] >= 1 && start[6] <= 3, NSD_UNSUPPORTED,
                "%s is a .npy file of version %d, not 1, 2 or 3", file->path, start[6]);
    const size_t first = start[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = first; i > 8; i--)
        length = length << 8 | start[i - 1];
    NSD_REQUIRE(length <= MAX_HEADER_BYTES, NSD_BAD_DATA, "the .npy header of %s is over 1 MiB",
                file->path);
    info->offset = first + length;
    NSD_REQUIRE(info->offset <= file->bytes, NSD_BAD_DATA, "%s is cut short in its header",
                file->path);
    char *literal = calloc(length + 1, 1);
    NSD_REQUIRE_MEMORY(literal);
    nsd_status status = nsd_file_read(file, first, length, literal);
    if (status == NSD_OK)
        status = interpret(file, literal, header, info);
    free(literal);
    return status;
}
