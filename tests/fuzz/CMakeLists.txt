add_executable(fuzzer fuzzer.cpp ../sim/parsers.cpp)
set_target_properties(fuzzer PROPERTIES ACERLAB_RUNTIME native)
target_link_libraries(fuzzer PRIVATE acerlab_sim)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
