/* Uses each vendor extra once, so that the host can see whether it compiles and works. */
#include <nearside/runtime/self_test.clh>
#include <nearside/runtime/vendor.clh>

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void self_test(__global nsd_self_test *test)
{
    __global float4 *sent = (__global float4 *)test->sent;
    __global float4 *received = (__global float4 *)test->received;
    test->has_streaming_hints = NSD_STREAMING_HINTS;
#ifdef NSD_PTX
    const uint start = nsd_cycles();
    nsd_store_once_float4(received, nsd_load_once_float4(sent));
    test->unit_id = nsd_unit_id();
    test->unit_id_limit = nsd_unit_id_limit();
    test->cycles = nsd_cycles() - start;
#else
    NSD_PREFETCH(sent);
    NSD_STORE_VECTOR_ONCE(received, *sent);
#endif
}
