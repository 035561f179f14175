add_library(acerlab_headers INTERFACE)
target_include_directories(acerlab_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(acerlab_headers INTERFACE fmt::fmt)

acerlab_layer(acerlab_kernels EXCLUDE "/no_runtime\\.cpp$"
  LIBRARIES acerlab_headers hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
# Build each kernel for AVX-512, AVX2 and a portable fallback on x86, and only for fixed-size vectors elsewhere.
# Sanitizer builds skip AVX-512, which is the slowest to compile and runs the same source as AVX2.
set(targets "HWY_AVX2|HWY_NEON|HWY_SCALAR")
if(ACERLAB_SANITIZE STREQUAL "thread")
  set(targets HWY_SCALAR)
  # -O2 inlines this file's calls, so it links to no other file's instrumented copy of an inline function.
  set_source_files_properties(cpu/threads.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=thread;-O2" COMPILE_DEFINITIONS ACERLAB_THREAD_SANITIZER)
elseif(NOT ACERLAB_SANITIZE)
  string(PREPEND targets "HWY_AVX3|")
endif()
# With g++ 12.3 or clang, Highway would fall back on EMU128, whose maximum over lanes of -inf is a finite number.
target_compile_definitions(acerlab_kernels PUBLIC "HWY_DISABLED_TARGETS=(~(${targets}))" HWY_BROKEN_EMU128=1)
set_target_properties(acerlab_kernels PROPERTIES UNITY_BUILD OFF)  # each file includes itself once per SIMD target
# This file's scalar loops have only a few iterations, so auto-vectorising them only adds branches.
set_source_files_properties(cpu/shared_network.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
# Highway's scalar tanh converts a NaN to an integer, on its way to a result that is NaN whatever the integer is.
set_source_files_properties(cpu/program.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=float-cast-overflow)

if(ACERLAB_NVCC)
  target_compile_options(acerlab_kernels_cuda PRIVATE $<$<BOOL:${ACERLAB_WERROR}>:-Xptxas=--warn-on-spills>)
else()
  add_library(acerlab_no_runtime OBJECT cuda/no_runtime.cpp)
  target_link_libraries(acerlab_no_runtime PRIVATE acerlab_headers)
  acerlab_native_objects(acerlab_kernels acerlab_no_runtime)
endif()
