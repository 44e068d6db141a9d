#include "tests/paging/model.h"

#include "host/runtime/buffer.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

const char operations_source[] =
    "#include <nearside/paging/array.clh>\n"
    "typedef struct { ulong index; uint kind, value, answer, factor; } operation;\n"
    "typedef struct { nsd_array words; __global operation *list; } task_context;\n"
    "typedef struct { uint task, done, sum; nsd_cursor cursor; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, ulong task) {\n"
    "    *t = (task_state){task, 0, 0, NSD_NO_CURSOR};\n"
    "}\n"
    "nsd_step walk(const nsd_array *words, task_state *t, operation op) {\n"
    "    const ulong at = op.index + t->done;\n"
    "    __global uint *word = NSD_SEEK(uint, words, &t->cursor, at, op.kind == 6);\n"
    "    if (!word) return NSD_STALLED;\n"
    "    if (op.kind == 6) atomic_inc(word), t->done++;\n"
    "    else for (uint n = min(NSD_SPAN(uint, words, at), op.value - t->done); n--; t->done++)\n"
    "        t->sum += *word++;\n"
    "    return t->done < op.value ? NSD_READY : NSD_DONE;\n"
    "}\n"
    "bool chase(const nsd_array *words, task_state *t, operation op) {\n"
    "    for (; op.value--; op.index = t->sum % NSD_LENGTH(uint, words))\n"
    "        if (!nsd_read_uint(words, op.index, &t->sum)) return false;\n"
    "    return true;\n"
    "}\n"
    "typedef struct { uint a, b, c; } triple;\n"
    "NSD_DEFINE_ELEMENT(triple)\n"
    "bool range(const nsd_array *words, task_state *t, operation op) {\n"
    "    uint v[160];\n"
    "    for (uint i = 0; i < op.value; i++) v[i] = op.kind == 14 ? i + 1 : (op.index + i) * "
    "op.factor;\n"
    "    if (op.kind == 14) return nsd_add_range_uint(words, op.index, op.value, v);\n"
    "    if (op.kind == 15) return nsd_write_range_uint(words, op.index, op.value, v);\n"
    "    if (!nsd_read_range_uint(words, op.index, op.value, v)) return false;\n"
    "    for (uint i = 0; i < op.value; i++) t->sum += v[i] * (i + 1);\n"
    "    return true;\n"
    "}\n"
    "bool at_once(const nsd_array *words, task_state *t, operation op) {\n"
    "    if (op.kind == 1) return nsd_write_uint(words, op.index, op.value);\n"
    "    if (op.kind == 2) return nsd_write_uchar(words, op.index * 4 + 1, op.value);\n"
    "    if (op.kind == 3) return nsd_add_uint(words, op.index, op.value);\n"
    "    if (op.kind == 4) return nsd_add_float(words, op.index, op.value);\n"
    "    if (op.kind == 16) return nsd_min_uint(words, op.index, op.value, 0);\n"
    "    if (op.kind > 12) return range(words, t, op);\n"
    "    triple three;\n"
    "    if (op.kind == 12)\n"
    "        return nsd_read_triple(words, op.index, &three) && (t->sum = three.a, true);\n"
    "    if (op.kind > 9)\n"
    "        return nsd_read_uint(words, op.index, &t->sum) &&\n"
    "               (op.kind == 10 ? t->sum == op.value : nsd_add_uint(words, 0, 1));\n"
    "    if (op.kind == 9) return chase(words, t, op);\n"
    "    if (op.kind == 8 && !NSD_SEEK(uint, words, &t->cursor, op.index, NSD_TO_READ))\n"
    "        return false;\n"
    "    uint other = 0;\n"
    "    const bool both = nsd_read_uint(words, op.index, &t->sum) &\n"
    "                      (op.kind == 0 || nsd_read_uint(words, op.value, &other));\n"
    "    t->sum += other;\n"
    "    return both;\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "    const operation op = c->list[t->task];\n"
    "    const nsd_step said = op.kind == 5 || op.kind == 6 ? walk(&c->words, t, op)\n"
    "                          : at_once(&c->words, t, op)  ? NSD_DONE : NSD_STALLED;\n"
    "    if (said == NSD_DONE) nsd_release(&c->words, &t->cursor), c->list[t->task].answer = "
    "t->sum;\n"
    "    return said;\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void operate(nsd_array_id words, __global operation *list, NSD_PAGING,\n"
    "                      NSD_SCHEDULE) {\n"
    "    const task_context context = {NSD_ARRAY(words), list};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

nsd_status operate(const job_driver *with, operation *operations, size_t count)
{
    nsd_buffer *list;
    assert_ok(nsd_buffer_create_from(with->device, count * sizeof *operations, operations, &list));
    assert_ok(nsd_job_set_buffer(with->job, 1, list));
    const nsd_status status = with->run(with->context, with->job, count);
    if (status == NSD_OK)
        assert_ok(nsd_buffer_read(list, 0, count * sizeof *operations, operations));
    nsd_buffer_destroy(list);
    return status;
}

enum {
    BLOCK_WORDS = RANGE_WORDS /* so that blocks straddle pages */
};

/* In one round each block is only read, only added to, only lowered, or written with values that
 * depend on the word alone. */
static operation draw_operation(uint64_t seed, size_t number, size_t word_count)
{
    const uint64_t random = nsd_mix(nsd_mix(seed) + number);
    const size_t index = (random >> 16) % word_count, block = index / BLOCK_WORDS;
    const size_t left = nsd_min((block + 1) * BLOCK_WORDS, word_count) - index;
    const cl_uint span = (cl_uint)(1 + (random >> 4 & 0xff) % left);
    const cl_uint of_word = (cl_uint)nsd_mix(seed ^ index);
    const uint64_t use = nsd_mix(seed + block) % 5;
    if (use == 3)
        return (operation){
            .kind = OP_WRITE_RANGE, .index = index, .value = span, .factor = (cl_uint)seed | 1};
    if (use == 4)
        return (operation){.kind = OP_MIN, .index = index, .value = (cl_uint)random};
    if (use < 2 && random % 4 == 0)
        return (operation){
            .kind = use ? OP_ADD_RANGE : OP_SUM_RANGE, .index = index, .value = span};
    switch (use * 3 + random % 16 % 3) {
    case 0:
        return (operation){.kind = OP_READ, .index = index};
    case 1:
        return (operation){.kind = OP_SUM_SPAN, .index = index, .value = span};
    case 2:
        return (operation){
            .kind = OP_READ_PAIR, .index = index, .value = (cl_uint)index + span - 1};
    case 3:
    case 4:
        return (operation){.kind = OP_ADD, .index = index, .value = (cl_uint)random};
    case 5:
        return (operation){.kind = OP_COUNT_UP, .index = index, .value = span};
    default:
        return (operation){
            .kind = index % 2 ? OP_WRITE : OP_WRITE_BYTE, .index = index, .value = of_word};
    }
}

static uint32_t apply(const operation *op, uint32_t *words)
{
    uint32_t *word = &words[op->index], sum = 0;
    if (op->kind == OP_READ || op->kind == OP_READ_PAIR)
        return *word + (op->kind == OP_READ ? 0 : words[op->value]);
    if (op->kind == OP_WRITE || op->kind == OP_ADD)
        *word = op->value + (op->kind == OP_ADD ? *word : 0);
    if (op->kind == OP_WRITE_BYTE)
        ((uint8_t *)word)[1] = (uint8_t)op->value;
    for (uint32_t i = 0; op->kind == OP_SUM_SPAN && i < op->value; i++)
        sum += word[i];
    for (uint32_t i = 0; op->kind == OP_COUNT_UP && i < op->value; i++)
        word[i]++;
    for (uint32_t i = 0; op->kind == OP_SUM_RANGE && i < op->value; i++)
        sum += word[i] * (i + 1);
    for (uint32_t i = 0; op->kind == OP_ADD_RANGE && i < op->value; i++)
        word[i] += i + 1;
    for (uint32_t i = 0; op->kind == OP_WRITE_RANGE && i < op->value; i++)
        word[i] = (uint32_t)(op->index + i) * op->factor;
    if (op->kind == OP_MIN && op->value < *word)
        *word = op->value;
    return sum;
}

void operate_at_random(const job_driver *with, uint64_t seed, uint32_t *words, size_t word_count,
                       size_t count)
{
    operation *operations = calloc(count, sizeof *operations);
    assert_that(operations, "out of memory");
    for (size_t i = 0; i < count; i++)
        operations[i] = draw_operation(seed, i, word_count);
    assert_ok(operate(with, operations, count));
    for (const operation *op = operations; op < operations + count; op++) {
        const uint32_t expected = apply(op, words);
        assert_that(op->answer == expected, "seed %ju: operation %u at %ju gave %u, not %u",
                    (uintmax_t)seed, op->kind, (uintmax_t)op->index, op->answer, expected);
    }
    free(operations);
}

uint32_t pattern_at(uint64_t index)
{
    return (uint32_t)nsd_mix(index);
}

uint32_t *pattern_of(size_t bytes)
{
    const size_t count = nsd_divide_up(bytes, sizeof(uint32_t));
    uint32_t *words = calloc(count, sizeof *words);
    assert_that(words, "out of memory");
    for (size_t i = 0; i < count; i++)
        words[i] = pattern_at(i);
    return words;
}
