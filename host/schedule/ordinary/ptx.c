/* The kernel's body becomes that of the loop in ptx_loop.c: its group's id and count are read from
 * registers, and a return jumps to the next task. */
#include "host/schedule/ordinary/ptx.h"

#include "host/runtime/error.h"
#include "host/schedule/ordinary/ptx_flow.h"
#include "host/schedule/ordinary/ptx_loop.h"
#include "host/schedule/ordinary/ptx_tokens.h"

#include <stdlib.h>
#include <string.h>

/* A top-level function or kernel. Each pointer is at the character named. */
typedef struct {
    const char *start, *parameters_end, *open_brace, *end;
    nsd_token name;
    bool is_entry;
} function;

typedef struct {
    bool calls, has_barriers, has_local_memory;
    bool skips_barriers; /* some of a group may return while others go on to a barrier */
    bool callees_read_ids;
} kernel_facts;

static const struct {
    const char *special, *replacement;
} group_registers[] = {
    {"%ctaid.x", "%nsd_x"},        {"%ctaid.y", "%nsd_y"},        {"%ctaid.z", "%nsd_z"},
    {"%nctaid.x", "%nsd_count_x"}, {"%nctaid.y", "%nsd_count_y"}, {"%nctaid.z", "%nsd_count_z"},
    {"%envreg6", "%nsd_count_x"},  {"%envreg7", "%nsd_count_y"},  {"%envreg8", "%nsd_count_z"},
};

static const char group_declarations[] =
    "\n.reg .b32 %nsd_x, %nsd_y, %nsd_z, %nsd_count_x, %nsd_count_y, %nsd_count_z;\n";

/* A warp's collective would wait for ever for a work-item that has returned and not exited. */
static const char *const refused_prefixes[] = {
    "bar.",     "barrier.", "mbarrier.", "shfl.",    "vote.",    "match.",
    "redux.",   "elect.",   "mma.",      "wmma.",    "wgmma.",   "ldmatrix",
    "stmatrix", "%ctaid",   "%nctaid",   "%cluster", "%ncluster"};

/* Finds the next function with a body, from the token `word` on. */
static bool find_function(nsd_token word, function *found)
{
    *found = (function){0};
    const char *linkage = NULL;
    for (int depth = 0; word.length; word = nsd_ptx_token_after(word)) {
        if (nsd_token_is(word, ".entry") || nsd_token_is(word, ".func"))
            *found = (function){.start = linkage ? linkage : word.at,
                                .name = nsd_ptx_token_after(word),
                                .is_entry = nsd_token_is(word, ".entry")};
        linkage = nsd_token_is(word, ".visible") || nsd_token_is(word, ".weak") ? word.at : NULL;
        if (depth == 0 && nsd_token_is(word, ";"))
            found->start = NULL;
        if (depth == 0 && nsd_token_is(word, ")") && !found->parameters_end)
            found->parameters_end = word.at;
        if (nsd_token_is(word, "{") && depth++ == 0)
            found->open_brace = word.at;
        if (nsd_token_is(word, "}") && --depth == 0 && found->start && found->open_brace) {
            found->end = word.at;
            return true;
        }
    }
    return false;
}

#define FOR_EACH_FUNCTION(each, ptx)                                                               \
    for (function each = {.end = (ptx)-1};                                                         \
         find_function(nsd_ptx_token_from((each).end + 1), &(each));)

static const char *replacement_for(nsd_token word)
{
    for (size_t i = 0; i < NSD_COUNT_OF(group_registers); i++)
        if (nsd_token_is(word, group_registers[i].special))
            return group_registers[i].replacement;
    return NULL;
}

static bool is_refused(nsd_token word, const function *owner)
{
    if (nsd_token_is(word, "exit") || nsd_ptx_is_barrier(word))
        return !owner->is_entry;
    bool refused = false;
    for (size_t i = 0; i < NSD_COUNT_OF(refused_prefixes); i++)
        refused |= nsd_ptx_starts_with(word, refused_prefixes[i]);
    return refused && !replacement_for(word);
}

static nsd_status learn_facts(const function *code, kernel_facts *facts)
{
    bool is_guarded = false;
    for (nsd_token word = nsd_ptx_token_from(code->start); word.at < code->end;
         word = nsd_ptx_token_after(word)) {
        is_guarded = nsd_token_is(word, "@") || (is_guarded && !nsd_token_is(word, ";"));
        NSD_REQUIRE(!is_guarded || !nsd_ptx_is_barrier(word), NSD_UNSUPPORTED,
                    "its code has a predicated barrier");
        NSD_REQUIRE(!is_refused(word, code), NSD_UNSUPPORTED, "%s uses %.*s",
                    code->is_entry ? "its code" : "a function that it calls", (int)word.length,
                    word.at);
        facts->calls |= nsd_token_is(word, "call") || nsd_token_is(word, "call.uni");
        facts->has_barriers |= nsd_ptx_is_barrier(word);
        facts->has_local_memory |= memmem(word.at, word.length, ".shared", 7) != NULL;
        facts->callees_read_ids |= !code->is_entry && replacement_for(word);
    }
    return NSD_OK;
}

static void append_text(nsd_text *out, const char *text)
{
    nsd_text_append(out, text, strlen(text));
}

static void append_range(nsd_text *out, const char *from, const char *to)
{
    nsd_text_append(out, from, (size_t)(to - from));
}

/* Called functions find the group in local memory, where each work-item has put it. */
static void pass_group(nsd_text *out, bool stores)
{
    for (unsigned i = 0; i < 6; i++) {
        const char *name = group_registers[i].replacement;
        if (stores)
            nsd_text_printf(out, "st.shared.u32 [nsd_group+%u], %s;\n", 4 * i, name);
        else
            nsd_text_printf(out, "ld.shared.u32 %s, [nsd_group+%u];\n", name, 4 * i);
    }
}

static void write_body(nsd_text *out, const function *code, const kernel_facts *facts)
{
    const char *copied = code->open_brace + 1;
    for (nsd_token word = nsd_ptx_token_from(copied); word.at < code->end;
         word = nsd_ptx_token_after(word)) {
        const char *start = word.at, *replacement = replacement_for(word);
        if (code->is_entry && nsd_ptx_is_return(word))
            replacement = "bra NSD_RETURNED";
        if (code->is_entry && facts->skips_barriers && nsd_ptx_is_barrier(word)) {
            replacement = nsd_ptx_body_barrier;
            word = nsd_ptx_token_after(word);
        }
        if (!replacement)
            continue;
        append_range(out, copied, start);
        append_text(out, replacement);
        copied = word.at + word.length;
    }
    append_range(out, copied, code->end);
}

static void write_callee(nsd_text *out, const function *callee, const kernel_facts *facts)
{
    append_range(out, callee->start, callee->open_brace + 1);
    append_text(out, group_declarations);
    if (facts->callees_read_ids)
        pass_group(out, false);
    write_body(out, callee, facts);
}

static void write_kernel(nsd_text *out, const function *kernel, const kernel_facts *facts)
{
    const bool has_parameters =
        nsd_ptx_token_after(nsd_ptx_token_after(kernel->name)).at < kernel->parameters_end;
    append_range(out, kernel->start, kernel->parameters_end);
    nsd_text_printf(out,
                    "%s\n.param .u64 .ptr .global .align 8 nsd_counter,\n"
                    ".param .align 4 .b8 nsd_plan[%zu]\n",
                    has_parameters ? "," : "", sizeof(nsd_resident_plan));
    append_range(out, kernel->parameters_end, kernel->open_brace + 1);
    append_text(out, group_declarations);
    nsd_ptx_begin_loop(out, facts->skips_barriers);
    if (facts->callees_read_ids)
        pass_group(out, true);
    write_body(out, kernel, facts);
    nsd_ptx_end_loop(out,
                     facts->has_barriers || facts->has_local_memory || facts->callees_read_ids);
}

static nsd_status learn_kernel(const char *ptx, const char *name, kernel_facts *facts)
{
    const char *target = strstr(ptx, "\n.target sm_");
    NSD_REQUIRE(target, NSD_UNSUPPORTED, "its binary is not PTX");
    NSD_REQUIRE(strtoul(target + strlen("\n.target sm_"), NULL, 10) >= 70, NSD_UNSUPPORTED,
                "it was compiled for a GPU older than Volta");
    bool found = false;
    FOR_EACH_FUNCTION (each, ptx)
        if (each.is_entry && nsd_token_is(each.name, name) && each.parameters_end) {
            found = true;
            NSD_TRY(learn_facts(&each, facts));
            facts->skips_barriers =
                facts->has_barriers &&
                (facts->calls || nsd_ptx_may_skip_barriers(each.open_brace + 1, each.end));
        }
    NSD_REQUIRE(found, NSD_UNSUPPORTED, "its PTX has no such kernel");
    FOR_EACH_FUNCTION (each, ptx)
        if (!each.is_entry && facts->calls)
            NSD_TRY(learn_facts(&each, facts));
    return NSD_OK;
}

nsd_status nsd_ptx_make_resident(const char *ptx, const char *name, nsd_text *rewritten)
{
    kernel_facts facts = {0};
    NSD_TRY(learn_kernel(ptx, name, &facts));
    const char *copied = ptx;
    FOR_EACH_FUNCTION (each, ptx) {
        append_range(rewritten, copied, each.start);
        if (facts.callees_read_ids && copied == ptx)
            append_text(rewritten, ".shared .align 4 .b32 nsd_group[6];\n");
        copied = each.end;
        if (!each.is_entry)
            write_callee(rewritten, &each, &facts);
        else if (nsd_token_is(each.name, name))
            write_kernel(rewritten, &each, &facts);
        else
            copied++;
    }
    /* The driver's notes on attributes and parameters describe the original kernels. */
    const char *metadata = strstr(copied, ".metadata_section");
    append_range(rewritten, copied, metadata ? metadata : copied + strlen(copied));
    NSD_REQUIRE_MEMORY(!rewritten->failed);
    return NSD_OK;
}
