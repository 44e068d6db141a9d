/* OpenCL has no query for this, so the source is cut into its top-level definitions, and those that
 * the kernel can reach are searched for built-in names. */
#include "host/tune/inspect.h"

#include "host/runtime/commands.h"
#include "host/runtime/error.h"
#include "host/runtime/text.h"
#include "host/tune/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A name that ends in '_' stands for all that begin with it. */
static const struct {
    const char *name;
    unsigned uses;
} builtins[] = {
    {"get_global_id", NSD_USES_DIMENSIONS},
    {"get_local_id", NSD_USES_DIMENSIONS | NSD_USES_GROUP},
    {"get_group_id", NSD_USES_DIMENSIONS | NSD_USES_GROUP | NSD_USES_GROUP_ID},
    {"get_num_groups", NSD_USES_GROUP | NSD_USES_GROUP_COUNT},
    {"get_local_size", NSD_USES_GROUP},
    {"get_enqueued_local_size", NSD_USES_GROUP},
    {"get_global_size", NSD_USES_GLOBAL_SIZE},
    {"get_global_offset", NSD_USES_GLOBAL_SIZE},
    {"get_global_linear_id", NSD_USES_GLOBAL_SIZE},
    {"__local", NSD_USES_GROUP},
    {"local", NSD_USES_GROUP},
    {"get_local_linear_id", NSD_USES_GROUP},
    {"barrier", NSD_USES_GROUP},
    {"work_group_barrier", NSD_USES_GROUP},
    {"work_group_", NSD_USES_GROUP},
    {"sub_group_", NSD_USES_GROUP},
    {"get_sub_group_", NSD_USES_GROUP},
    {"get_num_sub_groups", NSD_USES_GROUP},
    {"get_enqueued_num_sub_groups", NSD_USES_GROUP},
    {"get_max_sub_group_size", NSD_USES_GROUP},
    {"intel_sub_group_", NSD_USES_GROUP},
    {"volatile", NSD_USES_ORDER},
    {"mem_fence", NSD_USES_ORDER},
    {"read_mem_fence", NSD_USES_ORDER},
    {"write_mem_fence", NSD_USES_ORDER},
    {"atom_", NSD_USES_ORDER},
    {"atomic_", NSD_USES_ORDER},
    {"printf", NSD_USES_ORDER},
    {"asm", NSD_USES_ASSEMBLY},
    {"__asm", NSD_USES_ASSEMBLY},
    {"__asm__", NSD_USES_ASSEMBLY},
    {"__builtin_amdgcn_", NSD_USES_ASSEMBLY},
    {"__builtin_IB_", NSD_USES_ASSEMBLY},
    {"__nvvm_", NSD_USES_ASSEMBLY},
    {"__ockl_", NSD_USES_ASSEMBLY},
    {"__spirv_", NSD_USES_ASSEMBLY},
};

/* POSSIBLE code depends on the preprocessor: it is under an #if, for example. */
typedef enum {
    UNREACHED,
    POSSIBLE,
    CERTAIN
} reach;

typedef struct {
    nsd_token word;
    size_t definition;
    bool conditional;
} kept_token;

/* A function or a macro, or without a name any other top-level text. */
typedef struct {
    const nsd_token *name;
    bool is_kernel, is_macro;
    reach reached;
} definition;

typedef struct {
    kept_token *tokens;
    definition *definitions;
    definition **named; /* sorted by name, and macros first */
    size_t token_count, definition_count, named_count;
    bool includes_others;
    bool pastes_tokens;
    unsigned uses[CERTAIN + 1];
} program;

static nsd_token *keep(program *code, nsd_token word, size_t owner, bool conditional)
{
    kept_token *kept = &code->tokens[code->token_count++];
    *kept = (kept_token){word, owner, conditional};
    return &kept->word;
}

/* Reads the line after a '#', keeps it if it defines a macro, and returns its end. */
static nsd_token read_directive(program *code, nsd_token word, int *conditionals)
{
    const bool defines = nsd_token_is(word, "define");
    *conditionals += (strncmp(word.at, "if", 2) == 0) - nsd_token_is(word, "endif");
    code->includes_others |= nsd_token_is(word, "include");
    const size_t macro = code->definition_count;
    code->definition_count += defines;
    for (word = nsd_token_after(word); word.length && *word.at != '\n';
         word = nsd_token_after(word)) {
        const nsd_token *kept = defines ? keep(code, word, macro, *conditionals > 0) : NULL;
        if (kept && !code->definitions[macro].name)
            code->definitions[macro] = (definition){.name = kept, .is_macro = true};
    }
    return word;
}

/* A function has a type, then a name with the only top-level parentheses besides attributes, then a
 * body. Anything else, such as a function that a macro names, gets no name. */
static void split(program *code, char *text)
{
    struct {
        size_t index, length, calls;
        const nsd_token *previous, *name;
    } open = {.index = code->definition_count++};
    int depth = 0, conditionals = 0;
    for (nsd_token word = nsd_token_from(text); word.length; word = nsd_token_after(word)) {
        if (*word.at == '#')
            word = read_directive(code, nsd_token_after(word), &conditionals);
        if (!word.length || *word.at == '\n')
            continue;
        definition *own = &code->definitions[open.index];
        own->is_kernel |= nsd_token_is(word, "kernel") || nsd_token_is(word, "__kernel");
        if (*word.at == '(' && depth == 0 && open.previous &&
            !nsd_token_is(*open.previous, "__attribute__"))
            open.name = open.calls++ == 0 && open.length > 1 ? open.previous : NULL;
        open.previous = keep(code, word, open.index, conditionals > 0);
        open.length++;
        depth += (*word.at == '(' || *word.at == '{') - (*word.at == ')' || *word.at == '}');
        if (depth == 0 && (*word.at == '}' || *word.at == ';')) {
            own->name = *word.at == '}' ? open.name : NULL;
            memset(&open, 0, sizeof open);
            open.index = code->definition_count++;
        }
    }
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static void note_builtin(program *code, const nsd_token *word, reach level)
{
    for (size_t i = 0; i < NSD_COUNT_OF(builtins); i++) {
        const char *name = builtins[i].name;
        if (*name != *word->at)
            continue;
        const size_t length = strlen(name);
        const bool is_prefix = name[length - 1] == '_';
        if (is_prefix ? strncmp(word->at, name, length) != 0 : !nsd_token_is(*word, name))
            continue;
        /* No macro can forbid a whole family of names, so the compiler cannot rule those out. */
        code->uses[is_prefix ? CERTAIN : level] |=
            builtins[i].uses & ~(unsigned)NSD_USES_DIMENSIONS;
        const nsd_token argument = nsd_token_after(nsd_token_after(*word)),
                        end = nsd_token_after(argument);
        const bool literal = isdigit((unsigned char)*argument.at) && nsd_token_is(end, ")");
        if (!literal || strtoul(argument.at, NULL, 0) > 0)
            code->uses[literal ? level : POSSIBLE] |= builtins[i].uses & NSD_USES_DIMENSIONS;
    }
    code->pastes_tokens |= word->at[0] == '#' && word->at[1] == '#';
    /* A name that goes on after a spliced line is as hidden as a pasted one. */
    const char *end = word->at + word->length;
    code->pastes_tokens |= *end == '\\' && is_name_character(end[-1]) &&
                           is_name_character(end[1 + strspn(end + 1, "\r\n\\")]);
}

static int compare_names(const nsd_token *a, const nsd_token *b)
{
    return a->length != b->length ? (a->length > b->length) - (a->length < b->length)
                                  : memcmp(a->at, b->at, a->length);
}

static int compare_definitions(const void *first, const void *second)
{
    const definition *a = *(definition *const *)first, *b = *(definition *const *)second;
    const int order = compare_names(a->name, b->name);
    return order ? order : b->is_macro - a->is_macro;
}

static bool is_defined_by(const char *options, const nsd_token *name)
{
    for (const char *at = options; (at = strstr(at, "-D"));) {
        at += 2 + strspn(at + 2, " ");
        if (strncmp(at, name->at, name->length) == 0 && !is_name_character(at[name->length]))
            return true;
    }
    return false;
}

/* A function whose name is a macro's may really have any name, so it may be reached. */
static void sort_names(program *code, const char *options)
{
    for (size_t i = 0; i < code->definition_count; i++)
        if (code->definitions[i].name)
            code->named[code->named_count++] = &code->definitions[i];
    qsort(code->named, code->named_count, sizeof(definition *), compare_definitions);
    const nsd_token *macro = NULL;
    for (size_t i = 0; i < code->named_count; i++) {
        definition *each = code->named[i];
        if (each->is_macro)
            macro = each->name;
        else if ((macro && !compare_names(macro, each->name)) || is_defined_by(options, each->name))
            each->reached = POSSIBLE;
    }
}

/* Raises the definitions that `word` names to `level`, and returns whether any rose. */
static bool reach_named(program *code, const nsd_token *word, reach level)
{
    size_t first = 0;
    for (size_t end = code->named_count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_names(code->named[middle]->name, word) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    bool rose = false;
    for (; first < code->named_count && !compare_names(code->named[first]->name, word); first++)
        if (code->named[first]->reached < level) {
            code->named[first]->reached = level;
            rose = true;
        }
    return rose;
}

/* Backwards, because a definition usually comes before its uses. */
static void follow_names(program *code)
{
    for (bool rose = true; rose;) {
        rose = false;
        for (size_t i = code->token_count; i-- > 0;) {
            const kept_token *kept = &code->tokens[i];
            const reach owner = code->definitions[kept->definition].reached;
            const reach level = kept->conditional && owner == CERTAIN ? POSSIBLE : owner;
            if (level == UNREACHED)
                continue;
            note_builtin(code, &kept->word, level);
            rose |= reach_named(code, &kept->word, level);
        }
    }
}

static void find_uses(program *code, const char *name)
{
    const bool found = reach_named(code, &(nsd_token){.at = name, .length = strlen(name)}, CERTAIN);
    for (size_t i = 0; i < code->definition_count; i++) {
        definition *each = &code->definitions[i];
        if (!found || !each->name)
            each->reached = POSSIBLE;
    }
    follow_names(code);
    if (!code->includes_others && !code->pastes_tokens)
        return;
    /* Unseen text and pasted names may refer to anything, but hardly to another kernel. */
    for (size_t i = 0; i < code->definition_count; i++)
        if (!code->definitions[i].reached && !code->definitions[i].is_kernel)
            code->definitions[i].reached = POSSIBLE;
    follow_names(code);
    code->uses[POSSIBLE] |= NSD_USES_DIMENSIONS | NSD_USES_GLOBAL_SIZE | NSD_USES_GROUP |
                            NSD_USES_GROUP_ID | NSD_USES_GROUP_COUNT | NSD_USES_ORDER;
    code->uses[CERTAIN] |= code->includes_others ? NSD_USES_FILES : 0;
}

/* Removes `suspected` from `*uses` if the source compiles with those built-ins forbidden. */
static nsd_status test_by_compiling(nsd_device *device, const char *source, const char *options,
                                    const char *name, unsigned suspected, unsigned *uses)
{
    nsd_text variant = {0};
    for (size_t i = 0; i < NSD_COUNT_OF(builtins); i++) {
        const char *builtin = builtins[i].name;
        if (builtins[i].uses & suspected)
            nsd_text_printf(&variant,
                            suspected == NSD_USES_DIMENSIONS
                                ? "#undef %s\n#define %s(d) %s(sizeof(char[(d) ? -1 : 1]) - 1)\n"
                                : "#undef %s\n#define %s forbidden %s\n",
                            builtin, builtin, builtin);
    }
    nsd_text_append(&variant, source, strlen(source));
    if (variant.failed)
        free(variant.chars);
    NSD_REQUIRE_MEMORY(!variant.failed);
    cl_kernel kernel;
    const nsd_status status = nsd_kernel_build(device, variant.chars, options, name, &kernel);
    nsd_release_kernel(kernel);
    free(variant.chars);
    const unsigned implied =
        suspected == NSD_USES_GROUP ? NSD_USES_GROUP_ID | NSD_USES_GROUP_COUNT : 0;
    if (status == NSD_OK)
        *uses &= ~(suspected | implied);
    return status == NSD_DEVICE_ERROR ? NSD_OK : status;
}

static void erase_other_kernels(const program *code)
{
    for (size_t i = 0; i < code->token_count; i++) {
        const definition *owner = &code->definitions[code->tokens[i].definition];
        if (owner->is_kernel && !owner->reached)
            memset((char *)code->tokens[i].word.at, ' ', code->tokens[i].word.length);
    }
}

/* Asks the compiler about each kind of use that is possible and not certain. */
static nsd_status resolve_possible_uses(nsd_device *device, const program *code, const char *source,
                                        const char *options, const char *name, unsigned *uses)
{
    static const unsigned kinds[] = {NSD_USES_DIMENSIONS, NSD_USES_GLOBAL_SIZE, NSD_USES_GROUP};
    *uses = code->uses[POSSIBLE] | code->uses[CERTAIN];
    for (size_t i = 0; device && i < NSD_COUNT_OF(kinds); i++)
        if (*uses & kinds[i] && !(code->uses[CERTAIN] & kinds[i]))
            NSD_TRY(test_by_compiling(device, source, options, name, kinds[i], uses));
    return NSD_OK;
}

nsd_status nsd_inspect_kernel(nsd_device *device, const char *source, const char *options,
                              const char *name, unsigned *uses)
{
    /* The options may define macros, so they are searched as if they were more source, without
     * what would begin a string or a comment there. */
    nsd_text text = {0};
    nsd_text_printf(&text, "%s\n%s", source, options);
    char *bare_options = text.failed ? NULL : text.chars + strlen(source);
    for (char *at = bare_options; at && (at = strpbrk(at, "\"'/\\"));)
        *at = ' ';
    size_t count = 2;
    for (nsd_token word = nsd_token_from(text.failed ? "" : text.chars); word.length; count++)
        word = nsd_token_after(word);
    program code = {.tokens = calloc(count, sizeof *code.tokens),
                    .definitions = calloc(count, sizeof *code.definitions),
                    .named = calloc(count, sizeof(definition *))};
    nsd_status status = NSD_OK;
    if (!bare_options || !code.tokens || !code.definitions || !code.named) {
        status = NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    } else {
        code.includes_others = strstr(options, "-include") != NULL;
        split(&code, text.chars);
        sort_names(&code, bare_options);
        find_uses(&code, name);
        erase_other_kernels(&code);
        *bare_options = '\0';
        status = resolve_possible_uses(device, &code, text.chars, options, name, uses);
    }
    free(code.tokens);
    free(code.definitions);
    free(code.named);
    free(text.chars);
    return status;
}
