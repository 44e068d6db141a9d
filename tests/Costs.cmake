# ctest starts the costliest tests first, so that none is left running alone at the end. These are
# rough seconds with no kernels compiled yet; only their order matters.
set(test_costs
  release/ef9abb9/benchmarks 90  release/ef9abb9/programs 50  release/ef9abb9/abi 30
  lattice/command 70  lattice/solver 60  lattice/operator 40  shim/devices 30  solve/command 30
  oclgrind/kernels 30  solve/samples 25  shim/failures 25  lattice/tuning 30
  lattice/forms 20  lattice/placement 20
  lattice/ranks/2-ranks 20  install/fetched 20  schedule/bench 15  lattice/samples 12
  check/command 20  lattice/self_check 20  solve/samples/no_fp64 20  check/broken_kernels 10
  examples/hadron_masses 30  python/module 30  multigrid/light 20  multigrid/levels 20
  paging/engine 10  examples/dslash 10  examples/solve 10  examples/schedule 10)

function(nearside_set_cost name)
  list(FIND test_costs ${name} at)
  if(at GREATER_EQUAL 0)
    math(EXPR at "${at} + 1")
    list(GET test_costs ${at} seconds)
    set_tests_properties(${name} PROPERTIES COST ${seconds})
  endif()
endfunction()
