/* The counter's low word counts the tickets drawn, and its high word the groups that left because
 * they were on a foreign unit. Every other group leaves with a ticket that is too high, so each
 * group can tell whether it is the last. The last clears the counter, or stays if work is left.
 *
 * The hardware counts a work-item that has returned as having reached every barrier. Here such a
 * work-item keeps arriving at the barrier until all have returned. To show that, work-items count
 * their barriers, and those still in the body stamp local memory with the count before each. */
#include "host/schedule/ordinary/ptx_loop.h"

#include <string.h>

/* Writes `text` with each "[plan.MEMBER]" as the address of that member of the plan. */
static void append_with_plan(nsd_text *out, const char *text)
{
#define MEMBER(name) "[plan." #name "]", offsetof(nsd_resident_plan, name)
    static const struct {
        const char *name;
        size_t offset;
    } members[] = {{MEMBER(launched)},  {MEMBER(tickets)},  {MEMBER(batches)},
                   {MEMBER(batch_log)}, {MEMBER(rows_log)}, {MEMBER(x.divisor)},
                   {MEMBER(x.factor)},  {MEMBER(x.shift)},  {MEMBER(y.divisor)},
                   {MEMBER(y.factor)},  {MEMBER(y.shift)},  {MEMBER(groups_z)}};
    for (const char *use; (use = strstr(text, "[plan.")); text = strchr(use, ']') + 1) {
        size_t i = 0;
        while (strncmp(use, members[i].name, strlen(members[i].name)) != 0)
            i++;
        nsd_text_printf(out, "%.*s[nsd_plan+%zu]", (int)(use - text), text, members[i].offset);
    }
    nsd_text_append(out, text, strlen(text));
}

// clang-format off
/* All but the group's first work-item jump to `label`. That one gets the counter's address, in a
 * way that keeps the assembler from preparing its atomics for a whole warp. */
#define FIRST_ITEM_ONLY(label)                                                                     \
    "mov.u32 %nsd_a, %tid.x;\n"                                                                    \
    "mov.u32 %nsd_b, %tid.y;\n"                                                                    \
    "or.b32 %nsd_a, %nsd_a, %nsd_b;\n"                                                             \
    "mov.u32 %nsd_b, %tid.z;\n"                                                                    \
    "or.b32 %nsd_a, %nsd_a, %nsd_b;\n"                                                             \
    "setp.ne.u32 %nsd_test, %nsd_a, 0;\n"                                                          \
    "@%nsd_test bra " label ";\n"                                                                  \
    "ld.param.u64 %nsd_counter, [nsd_counter];\n"                                                  \
    "mad.wide.u32 %nsd_counter, %nsd_a, 8, %nsd_counter;\n"

/* Adds `amount` to the counter. Sets %nsd_done if no ticket was left, and %nsd_last if every other
 * group has left. If both hold, it clears the counter. */
#define COUNT(amount)                                                                              \
    "atom.global.add.u64 %nsd_word, [%nsd_counter], " amount ";\n"                                 \
    "mov.b64 {%nsd_ticket, %nsd_a}, %nsd_word;\n"                                                  \
    "ld.param.u32 %nsd_b, [plan.tickets];\n"                                                       \
    "setp.ge.u32 %nsd_done, %nsd_ticket, %nsd_b;\n"                                                \
    "@%nsd_done add.u32 %nsd_a, %nsd_a, %nsd_ticket;\n"                                            \
    "@%nsd_done sub.u32 %nsd_a, %nsd_a, %nsd_b;\n"                                                 \
    "add.u32 %nsd_a, %nsd_a, 1;\n"                                                                 \
    "ld.param.u32 %nsd_b, [plan.launched];\n"                                                      \
    "setp.eq.u32 %nsd_last, %nsd_a, %nsd_b;\n"                                                     \
    "and.pred %nsd_test, %nsd_last, %nsd_done;\n"                                                  \
    "@%nsd_test st.global.u64 [%nsd_counter], 0;\n"

/* Draws use two slots in turn, so that one barrier a draw is enough. */
#define DRAW COUNT("1") "st.shared.u32 [%nsd_slot], %nsd_ticket;\n"

/* One work-item decides for the group, since a preempted group may resume on another unit. */
static const char join_launch[] =
    ".reg .b32 %nsd_task, %nsd_left, %nsd_slot, %nsd_barriers, %nsd_ticket;\n"
    ".reg .b32 %nsd_a, %nsd_b, %nsd_c;\n"
    ".reg .b64 %nsd_counter, %nsd_word;\n"
    ".reg .pred %nsd_test, %nsd_done, %nsd_last;\n"
    ".shared .align 8 .b32 nsd_drawn[2];\n"
    ".shared .align 4 .b32 nsd_stamp;\n"
    "mov.u32 %nsd_left, 0;\n"
    "mov.u32 %nsd_task, 0;\n"
    "mov.u32 %nsd_barriers, 0;\n"
    "mov.u32 %nsd_slot, nsd_drawn;\n"
    FIRST_ITEM_ONLY("NSD_JOINED")
    "st.shared.u32 [nsd_stamp], 0;\n"
    "st.shared.u32 [%nsd_slot], 0xffffffff;\n"
    "mov.u32 %nsd_a, %smid;\n"
    "shr.u32 %nsd_b, %nsd_a, 5;\n"
    "mov.u64 %nsd_word, nsd_plan;\n"
    "mad.wide.u32 %nsd_word, %nsd_b, 4, %nsd_word;\n"
    "ld.param.u32 %nsd_b, [%nsd_word];\n"
    "shf.r.wrap.b32 %nsd_b, %nsd_b, 0, %nsd_a;\n"
    "and.b32 %nsd_b, %nsd_b, 1;\n"
    "setp.ne.u32 %nsd_test, %nsd_b, 0;\n"
    "@%nsd_test bra NSD_STAY;\n"
    COUNT("0x100000000")
    "@!%nsd_last bra NSD_JOINED;\n"
    "@%nsd_done bra NSD_JOINED;\n"
    "red.global.add.u64 [%nsd_counter], 0xffffffff00000000;\n"
    "NSD_STAY:\n"
    DRAW
    "NSD_JOINED:\n"
    "NSD_WAIT:\n";
_Static_assert(offsetof(nsd_resident_plan, own_units) == 0, "join_launch reads it there");

const char nsd_ptx_body_barrier[] = "add.u32 %nsd_barriers, %nsd_barriers, 1;\n"
                                    "st.shared.u32 [nsd_stamp], %nsd_barriers;\n"
                                    "barrier.sync 0";

static const char wait_for_group[] = "bar.sync 0;\n";

/* A work-item that is still in the body has stamped this barrier, and perhaps the next. One that
 * has begun the next task stamps at least two higher. */
static const char wait_for_returns[] = "add.u32 %nsd_barriers, %nsd_barriers, 1;\n"
                                       "barrier.sync 0;\n"
                                       "ld.volatile.shared.u32 %nsd_a, [nsd_stamp];\n"
                                       "sub.u32 %nsd_a, %nsd_a, %nsd_barriers;\n"
                                       "setp.lt.u32 %nsd_test, %nsd_a, 2;\n"
                                       "@%nsd_test bra NSD_WAIT;\n"
                                       "add.u32 %nsd_barriers, %nsd_barriers, 1;\n";

static const char begin_batch[] = "setp.ne.u32 %nsd_test, %nsd_left, 0;\n"
                                  "@%nsd_test bra.uni NSD_RUN;\n"
                                  "ld.shared.u32 %nsd_ticket, [%nsd_slot];\n"
                                  "xor.b32 %nsd_slot, %nsd_slot, 4;\n"
                                  "ld.param.u32 %nsd_b, [plan.tickets];\n"
                                  "setp.ge.u32 %nsd_test, %nsd_ticket, %nsd_b;\n"
                                  "@%nsd_test ret;\n"
                                  "ld.param.u32 %nsd_a, [plan.batches];\n"
                                  "setp.lt.u32 %nsd_test, %nsd_ticket, %nsd_a;\n"
                                  "min.u32 %nsd_a, %nsd_a, %nsd_ticket;\n"
                                  "ld.param.u32 %nsd_b, [plan.batch_log];\n"
                                  "shl.b32 %nsd_task, %nsd_a, %nsd_b;\n"
                                  "sub.u32 %nsd_a, %nsd_ticket, %nsd_a;\n"
                                  "add.u32 %nsd_task, %nsd_task, %nsd_a;\n"
                                  "shl.b32 %nsd_left, 1, %nsd_b;\n"
                                  "selp.u32 %nsd_left, %nsd_left, 1, %nsd_test;\n";

/* Divides %nsd_a by the groups along `axis`, and puts the remainder in that axis's id. */
#define DIVIDE(axis, quotient)                                                                     \
    "ld.param.u32 %nsd_c, [plan." axis ".factor];\n"                                               \
    "mad.hi.u32 " quotient ", %nsd_a, %nsd_c, %nsd_a;\n"                                           \
    "ld.param.u32 %nsd_c, [plan." axis ".shift];\n"                                                \
    "shr.u32 " quotient ", " quotient ", %nsd_c;\n"                                                \
    "ld.param.u32 %nsd_count_" axis ", [plan." axis ".divisor];\n"                                 \
    "mul.lo.u32 %nsd_c, " quotient ", %nsd_count_" axis ";\n"                                      \
    "sub.u32 %nsd_" axis ", %nsd_a, %nsd_c;\n"

/* A task's lowest bits are its row within a band of rows. The next give x, and the rest the band. */
static const char begin_task[] = "NSD_RUN:\n"
                                 "ld.param.u32 %nsd_b, [plan.rows_log];\n"
                                 "shr.u32 %nsd_a, %nsd_task, %nsd_b;\n"
                                 DIVIDE("x", "%nsd_y")
                                 "sub.u32 %nsd_a, %nsd_y, %nsd_a;\n"
                                 "shl.b32 %nsd_a, %nsd_a, %nsd_b;\n"
                                 "add.u32 %nsd_a, %nsd_a, %nsd_task;\n"
                                 DIVIDE("y", "%nsd_z")
                                 "ld.param.u32 %nsd_count_z, [plan.groups_z];\n";

static const char end_task[] = "\nNSD_RETURNED:\n"
                               "add.u32 %nsd_task, %nsd_task, 1;\n"
                               "sub.u32 %nsd_left, %nsd_left, 1;\n"
                               "setp.ne.u32 %nsd_test, %nsd_left, 0;\n";

static const char draw_again[] = FIRST_ITEM_ONLY("NSD_DRAWN")
                                 DRAW
                                 "NSD_DRAWN:\n"
                                 "bra NSD_WAIT;\n";
// clang-format on

void nsd_ptx_begin_loop(nsd_text *out, bool skips_barriers)
{
    append_with_plan(out, join_launch);
    append_with_plan(out, skips_barriers ? wait_for_returns : wait_for_group);
    append_with_plan(out, begin_batch);
    append_with_plan(out, begin_task);
}

void nsd_ptx_end_loop(nsd_text *out, bool shares)
{
    append_with_plan(out, end_task);
    nsd_text_printf(out, "@%%nsd_test bra.uni %s;\n", shares ? "NSD_DRAWN" : "NSD_RUN");
    append_with_plan(out, draw_again);
}
