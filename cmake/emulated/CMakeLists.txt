# Compiles the .cu files of acerlab_cuda_sources (cmake/targets.cmake) as C++ for the CUDA emulator. CMake sets a file's
# language per directory, so that function adds this directory once per target.
set_source_files_properties(${files} PROPERTIES LANGUAGE CXX)
foreach(runtime emulated checked)
  add_library(${target}_${runtime} OBJECT ${files})
  set_target_properties(${target}_${runtime} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${target}_${runtime} PRIVATE acerlab_emulator)
  target_compile_options(${target}_${runtime} PRIVATE ${ACERLAB_EMULATED_OPTIONS})
endforeach()

# The race-checking objects are built only when a program links them.
set_target_properties(${target}_checked PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(${target}_checked PRIVATE ${ACERLAB_CHECKED_OPTIONS}
  $<$<NOT:$<BOOL:${arg_EXACT}>>:${ACERLAB_FUSING_OPTIONS}>)

