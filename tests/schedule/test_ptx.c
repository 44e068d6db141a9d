/* The rewriting of PTX as text. layer/confined runs the result, on NVIDIA. */
#include "host/schedule/ordinary/ptx.h"
#include "host/schedule/ordinary/ptx_flow.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nsd_text rewritten;

static nsd_status rewrite(int architecture, const char *callee, const char *body)
{
    char ptx[2048];
    snprintf(
        ptx, sizeof ptx,
        "// .entry wanted(\n.version 9.0\n.target sm_%d\n.const .b8 table[2] = {1, 2};\n"
        ".extern .func (.param .b32 result) vprintf(.param .b64 format);\n"
        ".func helper()\n{\n%s\nret;\n}\n"
        ".visible .entry wanted_too(.param .u32 n)\n{\nshfl.sync.idx.b32 other;\nret;\n}\n"
        ".entry wanted()\n.reqntid 8, 1, 1\n{\n{ %s }\n.pragma \"} ret;\";\n@%%p1 ret;\nret;\n}\n"
        ".metadata_section {\n.metadata 0 {\n\"wanted_too\"\n}\n}\n",
        architecture, callee, body);
    free(rewritten.chars);
    rewritten = (nsd_text){0};
    return nsd_ptx_make_resident(ptx, "wanted", &rewritten);
}

static void the_group_comes_from_the_loop(void **state)
{
    (void)state;
    assert_ok(rewrite(90, "mov.u32 %r9, %ctaid.z;",
                      "mov.u32 %r1, %ctaid.y; mov.b32 %r2, %envreg6; mov.b32 %r3, %envreg3;"
                      "bar.sync \t0; call.uni helper, ();"));
    const char *const expected[] = {"%r1, %nsd_y;",         "%r2, %nsd_count_x;",
                                    "%r3, %envreg3;",       "ld.shared.u32 %nsd_z, [nsd_group+8];",
                                    "barrier.sync 0; call", "@%p1 bra NSD_RETURNED;",
                                    ".pragma \"} ret;\";",  "table[2] = {1, 2};",
                                    "wanted(\n.param .u64", ")\n.reqntid 8, 1, 1\n{"};
    for (size_t i = 0; i < NSD_COUNT_OF(expected); i++)
        assert_contains(rewritten.chars, expected[i]);
    assert_null(strstr(rewritten.chars, "ctaid"));
    assert_null(strstr(rewritten.chars, "wanted_too"));
    assert_null(strstr(rewritten.chars, ".visible"));
}

static bool skips(const char *body)
{
    return nsd_ptx_may_skip_barriers(body, body + strlen(body));
}

#define BY_ITEM "mov.u32 %r1, %tid.x; setp.lt.u32 %p1, %r1, 5;"
#define BY_GROUP "mov.u32 %r2, %ctaid.x; setp.lt.u32 %p2, %r2, 5;"

static void barriers_under_a_varying_condition_are_found(void **state)
{
    (void)state;
    assert_false(skips(BY_GROUP "@%p2 ret; bar.sync 0; ret;"));
    assert_false(skips(BY_ITEM "bar.sync 0; @!%p1 ret; st.global.u32 [%rd1], %r1; ret;"));
    assert_false(skips(BY_ITEM
                       "mov.u32 %r3, 0; L: @%p1 bra A; st.shared.u32 [%r3], %r1; A: bar.sync 0;"
                       "add.u32 %r3, %r3, 1; setp.lt.u32 %p3, %r3, 9; @%p3 bra L; ret;"));
    assert_false(
        skips("ld.shared.u32 %r3, [flag]; setp.eq.u32 %p3, %r3, 0; @%p3 ret; bar.sync 0;"));

    assert_true(skips(BY_ITEM "@!%p1 ret; bar.sync 0; ret;"));
    assert_true(skips(BY_ITEM "@%p1 bra A; bra.uni END; A: bar.sync 0; END: ret;"));
    assert_true(skips(BY_ITEM "L: bar.sync 0; @%p1 bra L; bar.sync 0; ret;"));
    assert_true(skips(BY_ITEM BY_GROUP "@%p1 bra A; @%p2 ret; A: bar.sync 0; ret;"));
    assert_true(skips(BY_ITEM "mov.u32 %r3, 0; @%p1 bra A; mov.u32 %r3, 1;"
                              "A: setp.eq.u32 %p3, %r3, 0; @%p3 ret; bar.sync 0; ret;"));
    assert_true(skips(BY_ITEM "ld.global.v2.u32 {%r3, %r4}, [%r1+8]; setp.eq.u32 %p3, %r4, 0;"
                              "@%p3 ret; bar.sync 0; ret;"));
    assert_true(
        skips("atom.shared.inc.u32 %r3, [n], 9; setp.eq.u32 %p3, %r3, 0; @%p3 ret; bar.sync 0;"));
    assert_true(skips(BY_GROUP "@%p2 bra NOWHERE; bar.sync 0;"));
}

static void what_could_hang_or_mislead_is_refused(void **state)
{
    (void)state;
    assert_fails(rewrite(61, "", ""), NSD_UNSUPPORTED, "older than Volta");
    assert_fails(rewrite(90, "", "vote.sync.any.pred %p1, %p2, -1;"), NSD_UNSUPPORTED, "vote.sync");
    assert_fails(rewrite(90, "", "bar.sync 1, 64;"), NSD_UNSUPPORTED, "bar.sync");
    assert_fails(rewrite(90, "", "@%p2 bar.sync 0;"), NSD_UNSUPPORTED, "predicated barrier");
    assert_fails(rewrite(90, "", "mov.v4.u32 %v, %ctaid;"), NSD_UNSUPPORTED, "%ctaid");
    assert_fails(rewrite(90, "bar.sync 0;", "call helper;"), NSD_UNSUPPORTED, "that it calls");
    assert_ok(rewrite(90, "bar.sync 0;", ""));
    assert_fails(nsd_ptx_make_resident("\177ELF", "wanted", &rewritten), NSD_UNSUPPORTED,
                 "not PTX");
    assert_fails(nsd_ptx_make_resident("\n.target sm_90\n.entry wanted( {", "wanted", &rewritten),
                 NSD_UNSUPPORTED, "no such kernel");
    free(rewritten.chars);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_group_comes_from_the_loop),
        cmocka_unit_test(barriers_under_a_varying_condition_are_found),
        cmocka_unit_test(what_could_hang_or_mislead_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
