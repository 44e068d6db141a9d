nearside_test(select)
nearside_test(tuner)
