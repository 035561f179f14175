# `traffic` runs the kernels on the emulator, and counts their loads and stores. They are compiled for it once more,
# with ThreadSanitizer's hooks but without its library. Only `make kernel-counts` builds it.
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cu)
set_source_files_properties(${files} PROPERTIES LANGUAGE CXX)
add_library(counted_kernels OBJECT EXCLUDE_FROM_ALL ${files})
set_target_properties(counted_kernels PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(counted_kernels PRIVATE acerlab_emulator)
target_compile_options(counted_kernels PRIVATE ${ACERLAB_EMULATED_OPTIONS} -w -fsanitize=thread
  --param=tsan-instrument-func-entry-exit=0 -fno-tree-loop-distribute-patterns)

add_executable(traffic EXCLUDE_FROM_ALL traffic.cpp)
target_compile_options(traffic PRIVATE -O2)
target_link_libraries(traffic PRIVATE counted_kernels acerlab_sim_emulated acerlab_bench acerlab_emulator)
