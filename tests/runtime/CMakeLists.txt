nearside_test(device)
nearside_test(program_cache)
