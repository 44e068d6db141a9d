/* Copies rows out of a paged array, or adds to them. One task makes all the additions to its piece
 * of a row, in the order of the list, so sums need no atomics and are the same in every run. */
// lint: -DNSD_STATE_BYTES=16
#include <nearside/io/rows.clh>
#include <nearside/paging/array.clh>

typedef struct {
    nsd_array array;
    const __global ulong *keys;
    __global uchar *values;
    nsd_rows_launch launch;
} task_context;

typedef struct {
    uint key, byte, end; /* `byte` and `end` are within the row */
} task_state;

NSD_INLINE void task_begin(const task_context *context, task_state *task, ulong number)
{
    const nsd_rows_launch *launch = &context->launch;
    const uint byte = (uint)(number % launch->pieces) * launch->piece_bytes;
    *task = (task_state){(uint)(number / launch->pieces), byte,
                         min(byte + launch->piece_bytes, launch->row_bytes)};
}

NSD_INLINE ulong row_of(const task_context *context, uint key)
{
    return context->keys[key] >> context->launch.place_bits;
}

NSD_INLINE __global uchar *values_of(const task_context *context, uint key)
{
    const nsd_rows_launch *launch = &context->launch;
    const ulong place =
        launch->packed ? key : context->keys[key] & ((1UL << launch->place_bits) - 1);
    return context->values + launch->values_offset + place * launch->row_bytes;
}

#define FOR_EACH(type, statement)                                                                  \
    for (uint i = 0; i < bytes / sizeof(type); i++) {                                              \
        __global type *element = (__global type *)stored + i,                                      \
                      *value = (__global type *)values + i;                                        \
        statement;                                                                                 \
    }                                                                                              \
    break

NSD_INLINE void operate(uint operation, __global uchar *stored, __global uchar *values, uint bytes)
{
    switch (operation) {
    case NSD_ADD_INT8:
        FOR_EACH(uchar, *element += *value);
    case NSD_ADD_INT16:
        FOR_EACH(ushort, *element += *value);
    case NSD_ADD_INT32:
        FOR_EACH(uint, *element += *value);
    case NSD_ADD_INT64:
        FOR_EACH(ulong, *element += *value);
    case NSD_ADD_FLOAT16:
        FOR_EACH(ushort,
                 *element = nsd_encode_half(nsd_decode_half(*element) + nsd_decode_half(*value)));
    case NSD_ADD_FLOAT32:
        FOR_EACH(float, *element += *value);
#ifdef cl_khr_fp64
    case NSD_ADD_FLOAT64:
        FOR_EACH(double, *element += *value);
#endif
    case NSD_COPY_1:
        FOR_EACH(uchar, *value = *element);
    case NSD_COPY_4:
        FOR_EACH(uint, *value = *element);
    default:
        FOR_EACH(uint4, *value = *element);
    }
}

/* A step does what lies in one page. */
NSD_INLINE nsd_step task_step(const task_context *context, task_state *task)
{
    const nsd_rows_launch *launch = &context->launch;
    const bool adds = launch->operation < NSD_COPY_1;
    const ulong row = row_of(context, task->key), offset = row * launch->row_bytes + task->byte;
    if (adds && task->key > 0 && row_of(context, task->key - 1) == row)
        return NSD_DONE;
    __global uchar *stored = nsd_begin_access(&context->array, offset, 1, adds);
    if (!stored)
        return NSD_STALLED;
    const uint bytes = min(task->end - task->byte, nsd_span(&context->array, offset, 1));
    uint key = task->key;
    do
        operate(launch->operation, stored, values_of(context, key) + task->byte, bytes);
    while (adds && ++key < launch->key_count && row_of(context, key) == row);
    nsd_give_back(&context->array.paging, nsd_page_at(&context->array, offset));
    task->byte += bytes;
    return task->byte < task->end ? NSD_READY : NSD_DONE;
}

#include <nearside/schedule/run.clh>

__kernel void move_rows(nsd_array_id array, const __global ulong *keys, __global uchar *values,
                        const nsd_rows_launch launch, NSD_PAGING, NSD_SCHEDULE)
{
    const task_context context = {NSD_ARRAY(array), keys, values, launch};
    NSD_RUN_TASKS(&context);
}
