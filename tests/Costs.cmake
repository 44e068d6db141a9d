# ctest starts the costliest tests first, so that none is left running alone at the end. These are
# rough seconds with no kernels compiled yet; only their order matters.
set(test_costs
  lattice/solver 90  lattice/command 85  lattice/operator 60  lattice/placement 50
  lattice/ranks/2-ranks 48  solve/command 45  schedule/bench 40  solve/samples 35
  install/fetched 30  lattice/samples 25  paging/engine 20  schedule/adaptive 15
  schedule/microkernels 15  schedule/policies 12  schedule/parking 10  lattice/vectors 10
  bench/bandwidth 10  cache/bench 10  cache/arrays 10)

function(nearside_set_cost name)
  list(FIND test_costs ${name} at)
  if(at GREATER_EQUAL 0)
    math(EXPR at "${at} + 1")
    list(GET test_costs ${at} seconds)
    set_tests_properties(${name} PROPERTIES COST ${seconds})
  endif()
endfunction()
