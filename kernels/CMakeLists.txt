add_library(acerlab_headers INTERFACE)
target_include_directories(acerlab_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(acerlab_headers INTERFACE fmt::fmt)

acerlab_layer(acerlab_kernels EXCLUDE "/no_runtime\\.cpp$"
  LIBRARIES acerlab_headers hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
# Three x86 builds of each kernel (AVX-512, AVX2, plain), and only targets whose vectors have a fixed size. AVX-512
# would take the sanitizers longest to compile, and runs the same source as AVX2.
set(targets "HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR")
if(ACERLAB_SANITIZE STREQUAL "thread")
  set(targets "HWY_EMU128|HWY_SCALAR")
  # Optimised, it shares no instrumented copy of an inline function with other files.
  set_source_files_properties(cpu/threads.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=thread;-O2" COMPILE_DEFINITIONS ACERLAB_THREAD_SANITIZER)
elseif(NOT ACERLAB_SANITIZE)
  string(PREPEND targets "HWY_AVX3|")
endif()
target_compile_definitions(acerlab_kernels PUBLIC "HWY_DISABLED_TARGETS=(~(${targets}))")
set_target_properties(acerlab_kernels PROPERTIES UNITY_BUILD OFF)  # each file includes itself once a target
# Its scalar loops go over a few nodes or actions, so the compiler's vector versions of them only add tests.
set_source_files_properties(cpu/shared_network.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
if(ACERLAB_SANITIZE)
  # -O1 takes two to three times as long to compile. The other layers do little, and stay unoptimised.
  target_compile_options(acerlab_kernels PRIVATE -Og)
  # Checking each load by a call, not inline, saves the compiler more than it costs the tests.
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
