/* A barrier can be skipped only if it is under a condition that varies within the group. A register
 * varies if it is computed from one that does, or if it has several definitions of which one is
 * under such a condition. */
#include "host/schedule/ordinary/ptx_flow.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/ptx_tokens.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STATEMENTS = 20000,
    REGISTER_SLOTS = 1 << 18 /* registers that share a slot only seem to vary more */
};

typedef struct {
    nsd_token guard, opcode; /* the opcode of a label is its name */
    bool is_label, is_branch, is_conditional_code;
    size_t target;
} statement;

typedef struct {
    statement statements[MAX_STATEMENTS];
    size_t count;
    bool varies[REGISTER_SLOTS];
    unsigned char definitions[REGISTER_SLOTS]; /* up to 2 */
} flow;

static size_t slot_of(nsd_token name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = nsd_mix(hash ^ (unsigned char)name.at[i]);
    return hash % REGISTER_SLOTS;
}

static bool is_in(nsd_token word, const char *characters)
{
    return strchr(characters, *word.at) != NULL;
}

/* Calls `visit` with each register that the statement writes, or else with each word that it reads.
 * Returns whether any call did. An instruction writes its first operand, unless that is an address.
 */
static bool any_operand(flow *code, const statement *own, bool written,
                        bool (*visit)(flow *, nsd_token))
{
    bool any = false, is_first = true, in_braces = false;
    for (nsd_token word = nsd_ptx_token_after(own->opcode); !own->is_label && !is_in(word, ";");
         word = nsd_ptx_token_after(word)) {
        in_braces = *word.at == '{' || (in_braces && *word.at != '}');
        is_first &= in_braces || !is_in(word, ",[");
        if (is_first == written && !is_in(word, ",[]{}|+-!") && (*word.at < '0' || *word.at > '9'))
            any |= visit(code, word);
    }
    return any;
}

static bool count_definition(flow *code, nsd_token name)
{
    unsigned char *count = &code->definitions[slot_of(name)];
    *count = *count ? 2 : 1;
    return false;
}

static bool varies(flow *code, nsd_token name)
{
    static const char *const specials[] = {"%tid",   "%lane",        "%warp",
                                           "%clock", "%globaltimer", "%pm"};
    bool found = name.length && code->varies[slot_of(name)];
    for (size_t i = 0; name.length && i < NSD_COUNT_OF(specials); i++)
        found |= nsd_ptx_starts_with(name, specials[i]);
    return found;
}

static bool make_vary(flow *code, nsd_token name)
{
    const bool is_new = !code->varies[slot_of(name)];
    code->varies[slot_of(name)] = true;
    return is_new;
}

static bool make_vary_if_redefined(flow *code, nsd_token name)
{
    return code->definitions[slot_of(name)] > 1 && make_vary(code, name);
}

/* Work-items that read one address of memory that they share get one value. The carry flag is not
 * followed. */
static bool has_varying_result(nsd_token opcode)
{
    static const char *const common[] = {"ld.param", "ld.const", "ld.global", "ld.shared"};
    static const char *const own[] = {"ld.", "atom.", "activemask.", "addc.", "subc.", "madc."};
    bool found = false;
    for (size_t i = 0; i < NSD_COUNT_OF(own); i++)
        found |= nsd_ptx_starts_with(opcode, own[i]);
    for (size_t i = 0; i < NSD_COUNT_OF(common); i++)
        found &= !nsd_ptx_starts_with(opcode, common[i]);
    return found;
}

/* Fails for code that is too long, or has debugging lines, jump tables or qualifiers with colons.
 */
static bool read_statements(flow *code, const char *body, const char *end)
{
    for (nsd_token word = nsd_ptx_token_from(body); word.at < end;
         word = nsd_ptx_token_after(word)) {
        statement own = {0};
        if (is_in(word, "{};"))
            continue;
        if (code->count == MAX_STATEMENTS || nsd_token_is(word, ".loc") ||
            nsd_ptx_starts_with(word, "brx") || is_in(word, ":"))
            return false;
        for (; is_in(word, "@!") && word.length; word = nsd_ptx_token_after(word))
            own.guard = nsd_ptx_token_after(word);
        own.opcode = word = own.guard.length ? nsd_ptx_token_after(word) : word;
        own.is_label = *nsd_ptx_token_after(word).at == ':';
        own.is_branch = nsd_token_is(word, "bra") || nsd_token_is(word, "bra.uni");
        while (!is_in(word, ":;"))
            word = nsd_ptx_token_after(word);
        if (*own.opcode.at == '.')
            continue;
        any_operand(code, &own, true, count_definition);
        code->statements[code->count++] = own;
    }
    return true;
}

/* A return is a branch to the end. A label that stands twice, in two scopes, is not followed. */
static bool find_targets(flow *code)
{
    for (statement *own = code->statements; own < code->statements + code->count; own++) {
        const nsd_token label = nsd_ptx_token_after(own->opcode);
        unsigned found = 0;
        for (size_t i = 0; own->is_branch && i < code->count; i++) {
            const statement *other = &code->statements[i];
            if (other->is_label && other->opcode.length == label.length &&
                memcmp(other->opcode.at, label.at, label.length) == 0 && !found++)
                own->target = i;
        }
        if (own->is_branch && found != 1)
            return false;
        if (nsd_ptx_is_return(own->opcode)) {
            own->is_branch = true;
            own->target = code->count;
        }
    }
    return true;
}

/* Marks the statements that a branch jumps over, and those that their own branches jump over. */
static void mark_conditional_code(flow *code, size_t branch)
{
    size_t first = branch, end = branch + 1;
    for (size_t i = first; i < end; i++) {
        statement *own = &code->statements[i];
        own->is_conditional_code = true;
        if (own->is_branch)
            end = nsd_max(end, own->target);
        if (own->is_branch && own->target < first)
            i = first = own->target;
    }
}

static void find_varying_registers(flow *code)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < code->count; i++) {
            statement *own = &code->statements[i];
            const bool guard_varies = varies(code, own->guard);
            if (own->is_branch && guard_varies && !own->is_conditional_code) {
                mark_conditional_code(code, i);
                grew = true;
            }
            if (guard_varies || has_varying_result(own->opcode) ||
                any_operand(code, own, false, varies))
                grew |= any_operand(code, own, true, make_vary);
            else if (own->is_conditional_code)
                grew |= any_operand(code, own, true, make_vary_if_redefined);
        }
    }
}

static bool has_conditional_barrier(flow *code)
{
    find_varying_registers(code);
    for (const statement *own = code->statements; own < code->statements + code->count; own++)
        if (own->is_conditional_code && nsd_ptx_is_barrier(own->opcode))
            return true;
    return false;
}

bool nsd_ptx_may_skip_barriers(const char *body, const char *end)
{
    flow *code = calloc(1, sizeof *code);
    const bool may = !code || !read_statements(code, body, end) || !find_targets(code) ||
                     has_conditional_barrier(code);
    free(code);
    return may;
}
