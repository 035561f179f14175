add_compile_options(${ACERLAB_LIGHT_OPTIMISATION})
acerlab_layer(acerlab_bench EXCLUDE "_benchmark\\.cpp$" LIBRARIES acerlab_lab)

if(BUILD_TESTING)
  find_package(benchmark REQUIRED)
  set(cases ../tests/engine/op_cases.cpp ../tests/engine/reference.cpp ../tests/kernels/cases.cpp
    ../tests/kernels/problems.cpp)
  acerlab_program(kernel_benchmarks kernels_benchmark.cpp ${cases} LIBRARIES acerlab_bench benchmark::benchmark)
  # These files only set up the cases, so they need no optimisation. The timed code is in the libraries.
  target_compile_options(kernel_benchmarks_objects PRIVATE -O0)
  if(bench/kernels_benchmark.cpp MATCHES "${ACERLAB_TESTS}")
    add_test(NAME bench.every_kernel_benchmark_runs
      COMMAND kernel_benchmarks --benchmark_filter=^cpu/ --benchmark_min_time=0)
  endif()
endif()
