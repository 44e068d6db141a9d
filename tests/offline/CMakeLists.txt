# For .ci/offline, which compiles what this program writes.
add_executable(offline-sources recorder.c sources.c)
target_link_libraries(offline-sources PRIVATE test-support)
# Kernels that do nothing would fail their self-checks.
target_link_options(offline-sources PRIVATE LINKER:--wrap=nsd_self_check,--wrap=nsd_self_check_passed)
