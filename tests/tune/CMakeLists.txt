nearside_test(select)
nearside_test(tuner)
nearside_test(tuned)
