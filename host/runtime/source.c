#include "host/runtime/source.h"

#include "host/runtime/error.h"

#include <string.h>

typedef struct {
    nsd_text *text;
    bool includes_others;
} expansion;

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* What follows `#include` on a line, or NULL for any other line. */
static const char *include_operand(const char *line)
{
    line = skip_blanks(line);
    if (*line != '#')
        return NULL;
    line = skip_blanks(line + 1);
    return strncmp(line, "include", strlen("include")) ? NULL
                                                       : skip_blanks(line + strlen("include"));
}

static nsd_status find_embedded(const char *name, const nsd_embedded_file **found)
{
    const size_t length = strcspn(name, ">\"\n");
    const nsd_embedded_file *const tables[] = {nsd_embedded_files, nsd_program_files};
    for (size_t i = 0; i < NSD_COUNT_OF(tables); i++)
        for (*found = tables[i]; *found && (*found)->name; ++*found)
            if (strlen((*found)->name) == length && strncmp((*found)->name, name, length) == 0)
                return NSD_OK;
    return NSD_FAIL(NSD_BAD_ARGUMENT, "there is no device header <nearside/%.*s>", (int)length,
                    name);
}

/* #line directives keep the compiler's messages pointing at the files as they were written. */
static nsd_status expand(expansion *state, const char *name, const char *source)
{
    static const char prefix[] = "nearside/";
    nsd_text_printf(state->text, "#line 1 \"%s\"\n", name);
    for (unsigned number = 1; *source; number++) {
        const size_t length = strcspn(source, "\n");
        const char *operand = include_operand(source);
        if (operand && *operand && strncmp(operand + 1, prefix, strlen(prefix)) == 0) {
            const nsd_embedded_file *file;
            NSD_TRY(find_embedded(operand + 1 + strlen(prefix), &file));
            /* An embedded file's other includes are only for the host's compiler. */
            NSD_TRY(expand(&(expansion){.text = state->text}, file->name, file->text));
            nsd_text_printf(state->text, "#line %u \"%s\"", number + 1, name);
        } else {
            state->includes_others |= operand != NULL;
            nsd_text_append(state->text, source, length);
        }
        nsd_text_append(state->text, "\n", 1);
        source += length + (source[length] == '\n');
    }
    return NSD_OK;
}

nsd_status nsd_expand_source(const char *source, nsd_text *expanded, bool *includes_others)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        source += strlen(byte_order_mark);
    expansion state = {.text = expanded};
    NSD_TRY(expand(&state, "source", source));
    NSD_REQUIRE_MEMORY(!expanded->failed);
    *includes_others = state.includes_others;
    return NSD_OK;
}
