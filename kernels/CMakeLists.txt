add_library(acerlab_headers INTERFACE)
target_include_directories(acerlab_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(acerlab_headers INTERFACE fmt::fmt)

acerlab_layer(acerlab_kernels EXCLUDE "/no_runtime\\.cpp$"
  LIBRARIES acerlab_headers hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
# Build each kernel for AVX-512, AVX2 and a portable fallback on x86, and only for fixed-size vectors elsewhere.
# Sanitizer builds skip AVX-512, which is the slowest to compile and runs the same source as AVX2.
set(targets "HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR")
if(ACERLAB_SANITIZE STREQUAL "thread")
  set(targets "HWY_EMU128|HWY_SCALAR")
  # -O2 inlines this file's calls, so it links to no other file's instrumented copy of an inline function.
  set_source_files_properties(cpu/threads.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=thread;-O2" COMPILE_DEFINITIONS ACERLAB_THREAD_SANITIZER)
elseif(NOT ACERLAB_SANITIZE)
  string(PREPEND targets "HWY_AVX3|")
endif()
target_compile_definitions(acerlab_kernels PUBLIC "HWY_DISABLED_TARGETS=(~(${targets}))")
set_target_properties(acerlab_kernels PROPERTIES UNITY_BUILD OFF)  # each file includes itself once per SIMD target
# This file's scalar loops have only a few iterations, so auto-vectorising them only adds branches.
set_source_files_properties(cpu/shared_network.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
if(ACERLAB_SANITIZE)
  # Out-of-line AddressSanitizer checks save more compile time than they add to the tests' run time, except in the
  # files whose loops train the learners.
  set_source_files_properties(cpu/masked.cpp cpu/product.cpp cpu/program.cpp cpu/unscented.cpp PROPERTIES
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=100000>)
  target_compile_options(acerlab_kernels PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
endif()

if(ACERLAB_NVCC)
  target_compile_options(acerlab_kernels_cuda PRIVATE $<$<BOOL:${ACERLAB_WERROR}>:-Xptxas=--warn-on-spills>)
else()
  add_library(acerlab_no_runtime OBJECT cuda/no_runtime.cpp)
  target_link_libraries(acerlab_no_runtime PRIVATE acerlab_headers)
  acerlab_native_objects(acerlab_kernels acerlab_no_runtime)
endif()
