# The second half of acerlab_cuda_sources: the same files as plain C++. A file has one language in a CMake
# directory, so this one is entered once for each target.
set_source_files_properties(${files} PROPERTIES LANGUAGE CXX)
add_library(${target}_emulated OBJECT ${files})
set_target_properties(${target}_emulated PROPERTIES UNITY_BUILD OFF)
target_link_libraries(${target}_emulated PRIVATE acerlab_emulator)
target_compile_options(${target}_emulated PRIVATE ${ACERLAB_EMULATED_OPTIONS})
# Thrust binds references to null on purpose, to pick an overload.
set_source_files_properties(${PROJECT_SOURCE_DIR}/kernels/cuda/statistics.cu PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)
