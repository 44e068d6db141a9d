nearside_test(classify)
nearside_test(rank_placement)
nearside_test(sides)
nearside_test(split)
