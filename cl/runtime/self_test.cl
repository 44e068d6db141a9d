/* Uses each vendor extra once, so that the host can see whether it compiles and works. */
#include <nearside/runtime/vendor.clh>

typedef struct {
    float4 sent;
    float4 received;
    uint has_streaming_hints;
    uint unit_id;
    uint unit_id_limit;
    uint cycles;
} findings;

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void self_test(__global findings *test)
{
    test->has_streaming_hints = NSD_STREAMING_HINTS;
#ifdef NSD_PTX
    const uint start = nsd_cycles();
    nsd_store_once_float4(&test->received, nsd_load_once_float4(&test->sent));
    test->unit_id = nsd_unit_id();
    test->unit_id_limit = nsd_unit_id_limit();
    test->cycles = nsd_cycles() - start;
#else
    NSD_PREFETCH(&test->sent);
    NSD_STORE_VECTOR_ONCE(&test->received, test->sent);
#endif
}
