# `traffic` counts the kernels' loads and stores through the emulator's hooks. Only `make kernel-counts` builds it.
add_executable(traffic EXCLUDE_FROM_ALL traffic.cpp)
set_target_properties(traffic PROPERTIES ACERLAB_RUNTIME checked)
target_compile_options(traffic PRIVATE -O2)
target_link_libraries(traffic PRIVATE acerlab_bench acerlab_emulator_hooks)
