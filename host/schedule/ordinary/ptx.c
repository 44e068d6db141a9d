/* The kernel's body becomes that of a loop: its group's id and count are read from registers, and
 * a return jumps to the next task.
 *
 * The counter's low word counts the tickets drawn, and its high word the groups that left because
 * they were on a foreign unit. Every other group leaves with a ticket that is too high, so each
 * group can tell whether it is the last. The last clears the counter, or stays if work is left.
 *
 * The hardware counts a work-item that has returned as having reached every barrier. Here such a
 * work-item keeps arriving at the barrier, until a vote shows that all have returned. */
#include "host/schedule/ordinary/ptx.h"

#include "host/runtime/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    size_t length;
} token;

/* A top-level function or kernel. Each pointer is at the character named. */
typedef struct {
    const char *start, *parameters_end, *open_brace, *end;
    token name;
    bool is_entry;
} function;

typedef struct {
    bool calls, has_barriers, has_local_memory;
    bool callees_read_ids;
} kernel_facts;

static const struct {
    const char *special, *replacement;
} group_registers[] = {
    {"%ctaid.x", "%nsd_x"},        {"%ctaid.y", "%nsd_y"},        {"%ctaid.z", "%nsd_z"},
    {"%nctaid.x", "%nsd_count_x"}, {"%nctaid.y", "%nsd_count_y"}, {"%nctaid.z", "%nsd_count_z"},
    {"%envreg6", "%nsd_count_x"},  {"%envreg7", "%nsd_count_y"},  {"%envreg8", "%nsd_count_z"},
};

/* A warp's collective would wait for ever for a work-item that has returned and not exited. */
static const char *const refused_prefixes[] = {
    "bar.",     "barrier.", "mbarrier.", "shfl.",    "vote.",    "match.",
    "redux.",   "elect.",   "mma.",      "wmma.",    "wgmma.",   "ldmatrix",
    "stmatrix", "%ctaid",   "%nctaid",   "%cluster", "%ncluster"};

static bool is(token word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.at, text, word.length) == 0;
}

static bool starts_with(token word, const char *text)
{
    return strncmp(word.at, text, strlen(text)) == 0;
}

/* The token at or after `at`: a word with its dots, a string, or one other character. */
static token token_from(const char *at)
{
    static const char word_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%.";
    for (at += strspn(at, " \t\r\n"); at[0] == '/'; at += strspn(at, " \t\r\n")) {
        const char *end = at[1] == '/' ? strchr(at, '\n') : at[1] == '*' ? strstr(at, "*/") : NULL;
        if (!end)
            break;
        at = end + (*end == '*' ? 2 : 1);
    }
    const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    const size_t length = quote ? (size_t)(quote + 1 - at) : strspn(at, word_characters);
    return (token){at, length ? length : *at != '\0'};
}

static token token_after(token word)
{
    return token_from(word.at + word.length);
}

/* Finds the next function with a body, from the token `word` on. */
static bool find_function(token word, function *found)
{
    *found = (function){0};
    const char *linkage = NULL;
    for (int depth = 0; word.length; word = token_after(word)) {
        if (is(word, ".entry") || is(word, ".func"))
            *found = (function){.start = linkage ? linkage : word.at,
                                .name = token_after(word),
                                .is_entry = is(word, ".entry")};
        linkage = is(word, ".visible") || is(word, ".weak") ? word.at : NULL;
        if (depth == 0 && is(word, ";"))
            found->start = NULL;
        if (depth == 0 && is(word, ")") && !found->parameters_end)
            found->parameters_end = word.at;
        if (is(word, "{") && depth++ == 0)
            found->open_brace = word.at;
        if (is(word, "}") && --depth == 0 && found->start && found->open_brace) {
            found->end = word.at;
            return true;
        }
    }
    return false;
}

#define FOR_EACH_FUNCTION(each, ptx)                                                               \
    for (function each = {.end = (ptx)-1}; find_function(token_from((each).end + 1), &(each));)

static const char *replacement_for(token word)
{
    for (size_t i = 0; i < NSD_COUNT_OF(group_registers); i++)
        if (is(word, group_registers[i].special))
            return group_registers[i].replacement;
    return NULL;
}

/* Whether it begins a barrier as OpenCL's barrier() is compiled. */
static bool is_group_barrier(token word)
{
    return (is(word, "bar.sync") || is(word, "barrier.sync") || is(word, "barrier.sync.aligned")) &&
           is(token_after(word), "0") && is(token_after(token_after(word)), ";");
}

static bool is_refused(token word, const function *owner)
{
    bool refused = !owner->is_entry && is(word, "exit");
    for (size_t i = 0; i < NSD_COUNT_OF(refused_prefixes); i++)
        refused |= starts_with(word, refused_prefixes[i]);
    return refused && !is_group_barrier(word) && !replacement_for(word);
}

static nsd_status learn_facts(const function *code, kernel_facts *facts)
{
    for (token word = token_from(code->start); word.at < code->end; word = token_after(word)) {
        NSD_REQUIRE(!is_refused(word, code), NSD_UNSUPPORTED, "its code uses %.*s",
                    (int)word.length, word.at);
        facts->calls |= is(word, "call") || is(word, "call.uni");
        facts->has_barriers |= is_group_barrier(word);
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

/* Writes `text` with each "[plan.MEMBER]" as the address of that member of the plan. */
static void append_with_plan(nsd_text *out, const char *text)
{
#define MEMBER(name)                                                                               \
    {                                                                                              \
        "[plan." #name "]", offsetof(nsd_resident_plan, name)                                      \
    }
    static const struct {
        const char *name;
        size_t offset;
    } members[] = {MEMBER(launched),   MEMBER(tickets),   MEMBER(batches),   MEMBER(batch_log),
                   MEMBER(stride_log), MEMBER(rows_log),  MEMBER(x.divisor), MEMBER(x.factor),
                   MEMBER(x.shift),    MEMBER(y.divisor), MEMBER(y.factor),  MEMBER(y.shift),
                   MEMBER(groups_z)};
    for (const char *use; (use = strstr(text, "[plan.")); text = strchr(use, ']') + 1) {
        size_t i = 0;
        while (strncmp(use, members[i].name, strlen(members[i].name)) != 0)
            i++;
        append_range(out, text, use);
        nsd_text_printf(out, "[nsd_plan+%zu]", members[i].offset);
    }
    append_text(out, text);
}

static const char declarations[] =
    "\n.reg .b32 %nsd_x, %nsd_y, %nsd_z, %nsd_count_x, %nsd_count_y, %nsd_count_z;\n"
    ".reg .pred %nsd_true, %nsd_any;\n"
    "setp.eq.u32 %nsd_true, 0, 0;\n";

/* Adds `amount` to the counter, and sets %nsd_last if every other group has left. */
#define COUNT(amount)                                                                              \
    "ld.param.u64 %nsd_counter, [nsd_counter];\n"                                                  \
    "atom.global.add.u64 %nsd_word, [%nsd_counter], " amount ";\n"                                 \
    "mov.b64 {%nsd_ticket, %nsd_a}, %nsd_word;\n"                                                  \
    "ld.param.u32 %nsd_b, [plan.tickets];\n"                                                       \
    "setp.ge.u32 %nsd_done, %nsd_ticket, %nsd_b;\n"                                                \
    "@%nsd_done add.u32 %nsd_a, %nsd_a, %nsd_ticket;\n"                                            \
    "@%nsd_done sub.u32 %nsd_a, %nsd_a, %nsd_b;\n"                                                 \
    "add.u32 %nsd_a, %nsd_a, 1;\n"                                                                 \
    "ld.param.u32 %nsd_b, [plan.launched];\n"                                                      \
    "setp.eq.u32 %nsd_last, %nsd_a, %nsd_b;\n"

#define FIND_LEADER                                                                                \
    "mov.u32 %nsd_a, %tid.x;\n"                                                                    \
    "mov.u32 %nsd_b, %tid.y;\n"                                                                    \
    "or.b32 %nsd_a, %nsd_a, %nsd_b;\n"                                                             \
    "mov.u32 %nsd_b, %tid.z;\n"                                                                    \
    "or.b32 %nsd_a, %nsd_a, %nsd_b;\n"                                                             \
    "setp.eq.u32 %nsd_leader, %nsd_a, 0;\n"

/* One work-item decides for the group, since a preempted group may resume on another unit. */
static const char join_launch[] =
    ".reg .b32 %nsd_task, %nsd_left, %nsd_slot, %nsd_ticket, %nsd_a, %nsd_b, %nsd_c;\n"
    ".reg .b64 %nsd_counter, %nsd_word;\n"
    ".reg .pred %nsd_leader, %nsd_done, %nsd_last, %nsd_leaves, %nsd_more;\n"
    ".shared .align 8 .b32 nsd_drawn[2];\n" FIND_LEADER "mov.pred %nsd_leaves, %nsd_leader;\n"
    "@!%nsd_leader bra NSD_JOINED;\n"
    "mov.u32 %nsd_a, %smid;\n"
    "shr.u32 %nsd_b, %nsd_a, 5;\n"
    "mov.u64 %nsd_word, nsd_plan;\n"
    "mad.wide.u32 %nsd_word, %nsd_b, 4, %nsd_word;\n"
    "ld.param.u32 %nsd_b, [%nsd_word+52];\n"
    "shf.r.wrap.b32 %nsd_b, %nsd_b, 0, %nsd_a;\n"
    "and.b32 %nsd_b, %nsd_b, 1;\n"
    "setp.eq.u32 %nsd_leaves, %nsd_b, 0;\n"
    "@!%nsd_leaves bra NSD_JOINED;\n" COUNT(
        "0x100000000") "@!%nsd_last bra NSD_JOINED;\n"
                       "mov.pred %nsd_leaves, %nsd_done;\n"
                       "@%nsd_done st.global.u64 [%nsd_counter], 0;\n"
                       "@!%nsd_done red.global.add.u64 [%nsd_counter], 0xffffffff00000000;\n"
                       "NSD_JOINED:\n"
                       "bar.red.or.pred %nsd_leaves, 0, %nsd_leaves;\n"
                       "@%nsd_leaves ret;\n"
                       "mov.u32 %nsd_left, 0;\n"
                       "mov.u32 %nsd_task, 0;\n"
                       "mov.u32 %nsd_slot, nsd_drawn;\n"
                       "NSD_NEXT:\n"
                       "setp.ne.u32 %nsd_more, %nsd_left, 0;\n";
_Static_assert(offsetof(nsd_resident_plan, own_units) == 52, "join_launch has this offset");

static const char continue_batch[] = "@%nsd_more bra.uni NSD_RUN;\n";

/* Draws use two slots in turn, so that one barrier a draw is enough. */
static const char draw_ticket[] =
    "@%nsd_more bra.uni NSD_DRAWN;\n" FIND_LEADER
    "@!%nsd_leader bra NSD_DRAWN;\n" COUNT("1") "st.shared.u32 [%nsd_slot], %nsd_ticket;\n"
                                                "and.pred %nsd_last, %nsd_last, %nsd_done;\n"
                                                "@%nsd_last st.global.u64 [%nsd_counter], 0;\n"
                                                "NSD_DRAWN:\n";

static const char wait_for_group[] = "bar.sync 0;\n";
static const char wait_for_returns[] = "barrier.red.or.pred %nsd_any, 0, !%nsd_true;\n"
                                       "@%nsd_any bra NSD_DRAWN;\n";

static const char begin_batch[] = "ld.shared.u32 %nsd_ticket, [%nsd_slot];\n"
                                  "xor.b32 %nsd_slot, %nsd_slot, 4;\n"
                                  "ld.param.u32 %nsd_b, [plan.tickets];\n"
                                  "setp.ge.u32 %nsd_done, %nsd_ticket, %nsd_b;\n"
                                  "@%nsd_done ret;\n"
                                  "ld.param.u32 %nsd_a, [plan.batches];\n"
                                  "setp.lt.u32 %nsd_more, %nsd_ticket, %nsd_a;\n"
                                  "ld.param.u32 %nsd_b, [plan.stride_log];\n"
                                  "shr.u32 %nsd_c, %nsd_ticket, %nsd_b;\n"
                                  "@%nsd_more shl.b32 %nsd_a, %nsd_c, %nsd_b;\n"
                                  "ld.param.u32 %nsd_b, [plan.batch_log];\n"
                                  "shl.b32 %nsd_task, %nsd_a, %nsd_b;\n"
                                  "sub.u32 %nsd_a, %nsd_ticket, %nsd_a;\n"
                                  "add.u32 %nsd_task, %nsd_task, %nsd_a;\n"
                                  "shl.b32 %nsd_left, 1, %nsd_b;\n"
                                  "selp.u32 %nsd_left, %nsd_left, 1, %nsd_more;\n";

/* Sets `quotient` and `remainder` of `dividend` over the groups along `axis`. */
#define DIVIDE(axis, quotient, remainder, dividend)                                                \
    "ld.param.u32 %nsd_c, [plan." axis ".factor];\n"                                               \
    "mad.hi.u32 " quotient ", " dividend ", %nsd_c, " dividend ";\n"                               \
    "ld.param.u32 %nsd_c, [plan." axis ".shift];\n"                                                \
    "shr.u32 " quotient ", " quotient ", %nsd_c;\n"                                                \
    "ld.param.u32 %nsd_count_" axis ", [plan." axis ".divisor];\n"                                 \
    "mul.lo.u32 %nsd_c, " quotient ", %nsd_count_" axis ";\n"                                      \
    "sub.u32 " remainder ", " dividend ", %nsd_c;\n"

static const char begin_task[] =
    "NSD_RUN:\n"
    "ld.param.u32 %nsd_b, [plan.rows_log];\n"
    "shr.u32 %nsd_a, %nsd_task, %nsd_b;\n" DIVIDE(
        "x", "%nsd_y", "%nsd_x",
        "%nsd_a") "sub.u32 %nsd_a, %nsd_y, %nsd_a;\n"
                  "shl.b32 %nsd_a, %nsd_a, %nsd_b;\n"
                  "add.u32 %nsd_a, %nsd_a, %nsd_task;\n" DIVIDE(
                      "y", "%nsd_z", "%nsd_y",
                      "%nsd_a") "ld.param.u32 %nsd_count_z, [plan.groups_z];\n";

static const char end_task[] = "\nNSD_RETURNED:\n"
                               "ld.param.u32 %nsd_b, [plan.stride_log];\n"
                               "shl.b32 %nsd_b, 1, %nsd_b;\n"
                               "add.u32 %nsd_task, %nsd_task, %nsd_b;\n"
                               "sub.u32 %nsd_left, %nsd_left, 1;\n"
                               "bra.uni NSD_NEXT;\n";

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

static void write_body(nsd_text *out, const function *code)
{
    const char *copied = code->open_brace + 1;
    for (token word = token_from(copied); word.at < code->end; word = token_after(word)) {
        const char *start = word.at, *replacement = replacement_for(word);
        if (code->is_entry && (is(word, "ret") || is(word, "ret.uni") || is(word, "exit")))
            replacement = "bra NSD_RETURNED";
        if (is_group_barrier(word)) {
            replacement = "barrier.red.or.pred %nsd_any, 0, %nsd_true";
            word = token_after(word);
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
    append_text(out, declarations);
    if (facts->callees_read_ids)
        pass_group(out, false);
    write_body(out, callee);
}

static void write_kernel(nsd_text *out, const function *kernel, const kernel_facts *facts)
{
    const bool has_parameters = token_after(token_after(kernel->name)).at < kernel->parameters_end;
    append_range(out, kernel->start, kernel->parameters_end);
    nsd_text_printf(out,
                    "%s\n.param .u64 .ptr .global .align 8 nsd_counter,\n"
                    ".param .align 4 .b8 nsd_plan[%zu]\n",
                    has_parameters ? "," : "", sizeof(nsd_resident_plan));
    append_range(out, kernel->parameters_end, kernel->open_brace + 1);
    append_text(out, declarations);
    append_with_plan(out, join_launch);
    /* Only a group that shares something must end one task before it begins the next. */
    if (!facts->has_barriers && !facts->has_local_memory && !facts->callees_read_ids)
        append_text(out, continue_batch);
    append_with_plan(out, draw_ticket);
    append_text(out, facts->has_barriers ? wait_for_returns : wait_for_group);
    append_text(out, continue_batch);
    append_with_plan(out, begin_batch);
    append_with_plan(out, begin_task);
    if (facts->callees_read_ids)
        pass_group(out, true);
    write_body(out, kernel);
    append_with_plan(out, end_task);
}

static nsd_status learn_kernel(const char *ptx, const char *name, kernel_facts *facts)
{
    const char *target = strstr(ptx, "\n.target sm_");
    NSD_REQUIRE(target, NSD_UNSUPPORTED, "its binary is not PTX");
    NSD_REQUIRE(strtoul(target + strlen("\n.target sm_"), NULL, 10) >= 70, NSD_UNSUPPORTED,
                "it was compiled for a GPU older than Volta");
    bool found = false;
    FOR_EACH_FUNCTION (each, ptx)
        if (each.is_entry && is(each.name, name) && each.parameters_end) {
            found = true;
            NSD_TRY(learn_facts(&each, facts));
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
        else if (is(each.name, name))
            write_kernel(rewritten, &each, &facts);
        else
            copied++;
    }
    append_text(rewritten, copied);
    NSD_REQUIRE_MEMORY(!rewritten->failed);
    return NSD_OK;
}
